// Source files, with each line's costs in the margin.
import type { Report } from "./data";
import { button, card, fill, h } from "./dom";
import * as format from "./format";
import { highlight } from "./highlight";
import { addRow, promotion, remark, type Row, wordsOf } from "./rows";
import { largest, sum } from "./totals";
import type { Panel, View } from "./view";

/** "index.ml:42", which opens the source if the page has it. */
export type PlaceLink = (place: { file: string; line: number }) => HTMLElement;

/** Your own lines pay for the library code that they call. */
function rowsByFile(view: View): Map<string, Row[]> {
  const own = view.rows("callers").filter((row) => !row.isLibrary);
  const library = view
    .rows("lines")
    .filter((row) => row.isLibrary && !row.name.startsWith("Stdlib."));
  const files = new Map<string, Row[]>(view.report.sources.map(({ file }) => [file, []]));
  for (const row of [...own, ...library]) files.get(row.file)?.push(row);
  return files;
}

function byLine(rows: Row[]): Map<number, Row> {
  const lines = new Map<number, Row>();
  for (const row of [...rows].sort((a, b) => b.gc - a.gc || wordsOf(b) - wordsOf(a))) {
    const total = lines.get(row.line);
    if (total) addRow(total, row);
    else lines.set(row.line, { ...row });
  }
  return lines;
}

function listing(view: View, text: string[], lines: Map<number, Row>): HTMLElement[] {
  const most = largest([...lines.values()], (row) => row.gc);
  const titles = ["GC time", "Words", "Promoted", "", ""].map((title) => h("span", {}, title));
  const body = highlight(text).map((code, index) => {
    const row = lines.get(index + 1);
    const words = row ? wordsOf(row) : 0;
    return h(
      row?.gc || words ? "div.line.costly" : "div.line",
      row?.gc ? { style: `--heat:${Math.sqrt(row.gc / most).toFixed(2)}` } : {},
      h("span", {}, !!row?.gc && format.percent(format.shareOf(row.gc, view.gcWhole))),
      h("span", {}, words > 0 && (row?.isEstimate ? "~" : "") + format.rounded(words)),
      h("span", {}, row && promotion(row, view.totals)),
      h("span.number", {}, String(index + 1)),
      h("code", {}, ...code, row && h("em", {}, remark(row))),
    );
  });
  return [h("div.line.titles", {}, ...titles), ...body];
}

class Source implements Panel {
  readonly element: HTMLElement;
  private readonly files = h("div.files", { role: "group", "aria-label": "Files" });
  private readonly code = h("div.listing", {
    tabindex: "0",
    role: "group",
    "aria-label": "Source",
  });
  private readonly warning = h("span.aside");
  private readonly texts: Map<string, string[]>;
  private view?: View;
  private file?: string;

  constructor(report: Report) {
    this.texts = new Map(report.sources.map(({ file, lines }) => [file, lines]));
    const advice = report.has_source_root
      ? "No source file of this profile is under the --source-root that was given."
      : "This page holds no source. To add it, run gcblame html --source-root FOLDER.";
    const body = this.texts.size
      ? h("div.source", {}, this.files, this.code)
      : h("p.aside", {}, advice);
    this.element = card("source", "Source", [this.warning], body);
  }

  readonly link: PlaceLink = ({ file, line }) => {
    const text = format.placeText(file, line);
    const open = () => {
      this.open(file, line);
      this.element.scrollIntoView();
      this.code.focus({ preventScroll: true });
    };
    // The end of a path says most, so CSS cuts its start.
    const label = h("bdi", {}, text);
    const element = this.texts.has(file)
      ? button(label, open, "place")
      : h("span.place", {}, label);
    element.title = text;
    return element;
  };

  show(view: View): void {
    this.view = view;
    if (this.texts.size) this.open(this.file ?? view.report.sources[0].file);
  }

  /** Without a line, a file opens at its most costly one. */
  private open(file: string, line?: number): void {
    const { view, code } = this;
    if (!view) return;
    const files = rowsByFile(view);
    const ranked = [...files].map(([name, rows]) => ({ name, gc: sum(rows, (row) => row.gc) }));
    const entries = ranked
      .sort((a, b) => b.gc - a.gc)
      .map(({ name, gc }) => {
        const share = h("b", {}, gc > 0 && format.percent(format.shareOf(gc, view.gcWhole)));
        const entry = button(
          h("span.place", {}, h("bdi", {}, name)),
          () => this.choose(name),
          "file",
        );
        entry.append(share);
        entry.title = name;
        entry.setAttribute("aria-current", String(name === file));
        return entry;
      });
    fill(this.files, ...entries);

    const [text, lines] = [this.texts.get(file) ?? [], byLine(files.get(file) ?? [])];
    const isStale = [...lines.keys()].some((number) => number > text.length);
    fill(this.warning, isStale && "this file is shorter than the one that was compiled");
    const { scrollTop } = code;
    const listed = listing(view, text, lines);
    fill(code, h("div", {}, listed[0]));
    for (const element of listed.slice(1)) code.firstChild?.appendChild(element);
    const target = listed.at(line ?? [...lines.keys()].at(0) ?? 0);
    if (line) target?.classList.add("chosen");
    const stays = file === this.file && !line;
    code.scrollTop = stays ? scrollTop : (target?.offsetTop ?? 0) - code.clientHeight / 3;
    this.file = file;
  }

  private choose(file: string): void {
    this.open(file);
    this.files.querySelector<HTMLElement>("[aria-current=true]")?.focus();
  }
}

export const sourcePanel = (report: Report): Panel & { link: PlaceLink } => new Source(report);
