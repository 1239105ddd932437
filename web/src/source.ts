// Source files, with each line's costs in the margin.
import { choose, chosen } from "./address";
import type { Margin, Place, Report, SourceFile } from "./data";
import { button, card, fill, h, reveal } from "./dom";
import * as format from "./format";
import { highlight } from "./highlight";
import { largest } from "./lists";
import type { Column } from "./table";
import type { Panel, View } from "./view";

/** "index.ml:42", which opens the source if the page has it. */
export type PlaceLink = (place: Place) => HTMLElement;

export const lineColumn = <Item extends Place>(link: PlaceLink): Column<Item> => ({
  title: "Line",
  style: "place",
  key: ({ file, line }) => `${file} ${String(line).padStart(9)}`,
  cell: link,
});

/** As in gcblame annotate. */
const margin: [string, (line: Margin) => string | false][] = [
  ["GC time", (line) => line.gc > 0 && format.percent(line.gc) + format.doubt(line, "gc")],
  ["Words", (line) => line.ownWords > 0 && format.words(line.ownWords, line.ownWordsError)],
  ["Library", (line) => line.libraryWords >= 0.5 && `~${format.rounded(line.libraryWords)}`],
  ["Promoted", (line) => line.promotion],
  [
    "Live",
    (line) => line.live >= 0.5 && `~${format.rounded(line.live)}${format.doubt(line, "live")}`,
  ],
];

function listing(text: string[], costly: Margin[]): HTMLElement[] {
  const most = largest(costly, (line) => line.gc);
  const byNumber = new Map(costly.map((line) => [line.line, line]));
  const titles = [...margin.map(([title]) => title), "", ""].map((title) => h("span", {}, title));
  const body = highlight(text).map((code, index) => {
    const line = byNumber.get(index + 1);
    return h(
      line?.gc || line?.words ? "div.line.costly" : "div.line",
      line?.gc ? { style: `--heat:${Math.sqrt(line.gc / most).toFixed(2)}` } : {},
      ...margin.map(([, cell]) => h("span", {}, line && cell(line))),
      h("span.number", {}, String(index + 1)),
      h("code", {}, ...code),
    );
  });
  return [h("div.line.titles", {}, ...titles), ...body];
}

class Source implements Panel {
  readonly element: HTMLElement;
  readonly keys: Panel["keys"] = ["file", "line"];
  private readonly files = h("div.files", { role: "group", "aria-label": "Files" });
  private readonly code = h("div.listing", {
    tabindex: "0",
    role: "group",
    "aria-label": "Source",
  });
  private readonly name = h("code.open");
  private readonly warning = h("div.notes");
  private readonly back = button("Back (Esc)", () => this.leave());
  private readonly sources: Map<string, SourceFile>;
  /** The link that led here. */
  private opener?: HTMLElement;
  private shownPlace?: string;

  constructor(private readonly report: Report) {
    this.sources = new Map(report.sources.map((source) => [source.file, source]));
    const advice = report.hasSourceRoot
      ? "No source file of this profile is under the --source-root that was given."
      : "This page holds no source. To add it, run gcblame html --source-root FOLDER.";
    const body = this.sources.size
      ? h("div.source", {}, this.files, this.code)
      : h("p.aside", {}, advice);
    this.back.hidden = true;
    const controls = [this.name, h("span.spacer"), this.back];
    this.element = card("source", "Source", controls, this.warning, body);
    this.element.onkeydown = ({ key }) => key === "Escape" && this.leave();
  }

  readonly link: PlaceLink = ({ file, line }) => {
    const text = format.placeText(file, line);
    const open = () => {
      choose({ file, line: String(line) });
      this.opener = element;
      this.back.hidden = false;
      reveal(this.element, this.code);
    };
    // The end of a path says most, so CSS cuts its start.
    const label = h("bdi", {}, text);
    const element: HTMLElement = this.sources.has(file)
      ? button(label, open, "place")
      : h("span.place", {}, label);
    element.title = text;
    return element;
  };

  private leave(): true {
    (this.opener?.isConnected ? this.opener : this.code).focus();
    this.back.hidden = true;
    return true;
  }

  private listFiles(view: View, open: SourceFile): void {
    const hadFocus = this.files.contains(document.activeElement);
    const ranked = this.report.sources.map((source) => ({
      file: source.file,
      gc: view.engine.margins(source).gc || 0,
    }));
    const entries = ranked
      .sort((a, b) => b.gc - a.gc)
      .map(({ file, gc }) => {
        const name = h("span.place", {}, h("bdi", {}, file));
        const entry = button(name, () => choose({ file, line: "" }), "file");
        entry.append(h("b", {}, gc > 0 && format.percent(gc)));
        entry.title = file;
        entry.setAttribute("aria-current", String(file === open.file));
        return entry;
      });
    fill(this.files, ...entries);
    const current = this.files.querySelector<HTMLElement>("[aria-current=true]");
    if (hadFocus) current?.focus();
    else if (current) this.files.scrollTop = current.offsetTop - this.files.clientHeight / 3;
  }

  /** Without a line, a file opens at its most costly one. */
  show(view: View): void {
    if (!this.sources.size) return;
    const { code } = this;
    const source = this.sources.get(chosen("file")) ?? this.report.sources[0];
    this.listFiles(view, source);
    fill(this.name, source.file);
    fill(
      this.warning,
      source.warning && h("p.note.warning", {}, h("b", {}, "Warning: "), source.warning),
    );

    const { lines } = view.engine.margins(source);
    const { scrollTop } = code;
    const [listed, body] = [listing(source.lines, lines), h("div")];
    for (const element of listed) body.append(element);
    fill(code, body);
    const number = Number(chosen("line"));
    const costliest = lines.sort((a, b) => b.gc - a.gc || b.words - a.words).at(0);
    const target = listed.at(number > 0 ? number : (costliest?.line ?? 0));
    if (number > 0) target?.classList.add("chosen");
    const place = format.placeText(source.file, number);
    code.scrollTop =
      place === this.shownPlace ? scrollTop : (target?.offsetTop ?? 0) - code.clientHeight / 3;
    this.shownPlace = place;
  }
}

export const sourcePanel = (report: Report): Panel & { link: PlaceLink } => new Source(report);
