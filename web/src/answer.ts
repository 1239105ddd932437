// The top of the page: what the GC cost, and who caused it.
import { type Phase, phases } from "./data";
import { bar, card, type Child, fill, h, swatch } from "./dom";
import * as format from "./format";
import { promotion, remark, type Row, wordsOf } from "./rows";
import type { PlaceLink } from "./source";
import { sum, type Totals } from "./totals";
import type { Panel, View } from "./view";

const SHOWN_LINES = 6;

function phaseBar(totals: Totals): Child[] {
  const least = (phase: Phase) =>
    phase === "sync" || phase === "other" ? 0.0005 * totals.cpu_ns : 0;
  const shown = phases.filter((phase) => totals.phases_ns[phase] > least(phase));
  const whole = totals.cpu_ns && Math.max(totals.cpu_ns, totals.gc_ns);
  const share = (ns: number) => format.shareOf(ns, whole);
  const parts = shown.map((phase) => {
    const width = 100 * share(totals.phases_ns[phase]);
    return h("span", { style: `width:${width}%;background:var(--${phase})` });
  });
  const legend = shown.map((phase) => {
    const figure = h("b", {}, format.percent(share(totals.phases_ns[phase])));
    return h("span", {}, swatch(`var(--${phase})`), `${phase} `, figure);
  });
  return [h("div.phases", {}, ...parts), h("div.legend", {}, ...legend)];
}

export function statistic(name: string, value: Child, detail: string): HTMLElement {
  return h("div", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), h("small", {}, detail)));
}

function statistics({ totals, isWhole, hasWords }: View): HTMLElement {
  const { words, pause_ns: pause } = totals;
  const ofWords = (part: number) => format.percent(format.shareOf(part, words));
  const compactions = totals.compactions ? `, ${format.count(totals.compactions)} compacting` : "";
  return h(
    "dl.statistics",
    {},
    statistic(
      "Allocated",
      hasWords ? `${format.rounded(words)} words` : "–",
      hasWords ? format.bytes(words * format.WORD_BYTES) : "not measured: no collection",
    ),
    statistic(
      "Promoted",
      totals.minor_collections ? ofWords(totals.promoted_words) : "–",
      words ? `${ofWords(totals.direct_words)} direct to major` : "",
    ),
    statistic(
      "Heap peak",
      format.bytes((totals.heap_peak_words || NaN) * format.WORD_BYTES),
      isWhole ? "of the major heap" : "since the start",
    ),
    statistic(
      "Collections",
      `${format.count(totals.minor_collections)} minor`,
      format.plural(totals.major_cycles, "major cycle") + compactions,
    ),
    statistic(
      "Median pause",
      format.duration(pause?.median ?? NaN),
      pause ? `p99 ${format.duration(pause.p99)}` : "",
    ),
    statistic(
      "Longest pause",
      format.duration(pause?.longest ?? NaN),
      totals.stopped_ns
        ? `paused ${format.percent(format.shareOf(totals.stopped_ns, totals.process_wall_ns))} of wall`
        : "",
    ),
  );
}

export function costPanel(): Panel {
  const element = h("section.card", { id: "cost", "aria-label": "What the GC cost" });
  function show(view: View) {
    const { totals, isWhole } = view;
    const hasRun = totals.gc_ns > 0 || totals.stopped_ns > 0 || totals.minor_collections > 0;
    const share = hasRun ? format.percent(format.shareOf(totals.gc_ns, totals.cpu_ns)) : "No GC";
    const finalisers =
      totals.finaliser_ns > 0.001 * totals.cpu_ns
        ? `; finalisers took another ${format.duration(totals.finaliser_ns)}`
        : "";
    const caption = hasRun ? "of CPU time went to the GC" : "The collector did not run";
    const times = `${format.duration(totals.gc_ns)} of ${format.duration(totals.cpu_ns)}`;
    fill(
      element,
      h(
        "div.headline",
        {},
        h("strong", {}, share),
        h("p", {}, caption, h("small", {}, times, !isWhole && " in this range", finalisers)),
      ),
      ...phaseBar(totals),
      statistics(view),
    );
  }
  return { element, show };
}

function culprit(row: Row, view: View, scale: number, link: PlaceLink): HTMLElement {
  const share = (ns: number) => format.percent(format.shareOf(ns, view.gcWhole));
  const fate = promotion(row, view.totals);
  const error = Math.sqrt(row.gcVariance);
  const words = wordsOf(row);
  return h(
    "li",
    {},
    h("span.share", {}, h("b", {}, share(row.gc)), h("small", {}, error > 0 && `±${share(error)}`)),
    h(
      "span.who",
      {},
      h("span", {}, h("code", { title: row.name }, row.name), h("em", {}, remark(row))),
      h("span", {}, bar(row.gc / scale), link(row)),
    ),
    h(
      "span.what",
      {},
      h("b", {}, words > 0 && `${row.isEstimate ? "~" : ""}${format.rounded(words)} words`),
      h(
        "small",
        {},
        fate.endsWith("%") ? `${fate} promoted` : fate === "direct" && "direct to major",
      ),
    ),
  );
}

function remainder(view: View, rows: Row[]): string {
  const share = (ns: number) => format.percent(format.shareOf(ns, view.gcWhole));
  const others = rows.slice(SHOWN_LINES);
  const unblamed = view.gcWhole - sum(rows, (row) => row.gc);
  const parts = [
    others.length > 0 &&
      `${share(sum(others, (row) => row.gc))} on ${format.plural(others.length, "other line")}`,
    !view.report.focus && unblamed >= 0.0005 * view.gcWhole && `${share(unblamed)} unblamed`,
  ];
  return view.gcWhole ? parts.filter(Boolean).join(" · ") : "With no GC time, lines go by words.";
}

export function culpritPanel(link: PlaceLink): Panel {
  const [basis, list, rest] = [h("span.aside"), h("ol.culprits"), h("p.aside")];
  function show(view: View) {
    const rows = [...view.rows("callers")].sort((a, b) => b.gc - a.gc || wordsOf(b) - wordsOf(a));
    const samples = sum(rows, (row) => row.samples);
    fill(basis, `share of GC time, estimated from ${format.plural(samples, "sample")}`);
    fill(list, ...rows.slice(0, SHOWN_LINES).map((row) => culprit(row, view, rows[0].gc, link)));
    fill(rest, remainder(view, rows));
  }
  return { element: card("culprits", "Who causes it", [basis], list, rest), show };
}
