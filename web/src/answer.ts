// The top of the page: what is wrong, what the GC cost, and who caused it.
import { type Overview, type Phase, phases, type Row, type Rows } from "./data";
import { bar, card, type Child, fill, h, swatch } from "./dom";
import * as format from "./format";
import { sum } from "./lists";
import type { PlaceLink } from "./source";
import type { Panel, View } from "./view";

const SHOWN_LINES = 6;

export function findingPanel(link: PlaceLink): Panel {
  const element = h("ol.findings", { "aria-label": "Findings" });
  function show({ overview, report }: View) {
    const items = overview.findings.map((finding) => {
      const [cause, ...remedy] = finding.text.split("\n");
      const hasSource = report.sources.some(({ file }) => file === finding.file);
      const text = h("p", {}, h("b", {}, cause), " ", h("span", {}, remedy.join(" ")));
      return h("li", {}, text, hasSource && link(finding));
    });
    fill(element, ...items);
  }
  return { element, show };
}

function phaseBar({ phases: shares }: Overview): Child[] {
  const least = (phase: Phase) => (phase === "sync" || phase === "other" ? 0.0005 : 1e-12);
  const shown = phases.filter((phase) => shares[phase] >= least(phase));
  const parts = shown.map((phase) =>
    h("span", { style: `width:${100 * shares[phase]}%;background:var(--${phase})` }),
  );
  const legend = shown.map((phase) =>
    h(
      "span",
      {},
      swatch(`var(--${phase})`),
      `${phase} `,
      h("b", {}, format.percent(shares[phase])),
    ),
  );
  return [h("div.phases", {}, ...parts), h("div.legend", {}, ...legend)];
}

export function statistic(name: string, value: Child, detail: string): HTMLElement {
  return h("div", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), h("small", {}, detail)));
}

function statistics(totals: Overview): HTMLElement {
  const { words } = totals;
  const hasWords = !Number.isNaN(words);
  const ofWords = (part: number) => format.percent(format.shareOf(part, words));
  const compactions = totals.compactions
    ? `, ${format.plural(totals.compactions, "compaction")}`
    : "";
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
      totals.minorCollections ? ofWords(totals.promotedWords) : "–",
      words ? `${ofWords(totals.directWords)} direct to major` : "",
    ),
    statistic(
      "Heap peak",
      format.bytes(totals.heapPeakBytes),
      totals.isWholeRecording ? "of the major heap" : "since the start",
    ),
    statistic(
      "Collections",
      `${format.count(totals.minorCollections)} minor`,
      format.plural(totals.majorCycles, "major cycle") + compactions,
    ),
    statistic(
      "Median pause",
      format.duration(totals.medianPauseNs),
      totals.p99PauseNs >= 0 ? `p99 ${format.duration(totals.p99PauseNs)}` : "",
    ),
    statistic(
      "Longest pause",
      totals.stoppedNs && !totals.longestPauseNs
        ? "ends later"
        : format.duration(totals.longestPauseNs),
      totals.stoppedNs ? `paused ${format.percent(totals.shareOfWall)} of wall` : "",
    ),
  );
}

export function costPanel(): Panel {
  const element = h("section.card", { id: "cost", "aria-label": "What the GC cost" });
  function show({ overview: totals, isWhole }: View) {
    const hasRun = totals.gcNs > 0 || totals.stoppedNs > 0 || totals.minorCollections > 0;
    const finalisers =
      totals.finaliserNs > 0.001 * totals.cpuNs &&
      `; finalisers took another ${format.duration(totals.finaliserNs)}`;
    const caption = hasRun ? "of CPU time went to the GC" : "The collector did not run";
    const times = `${format.duration(totals.gcNs)} of ${format.duration(totals.cpuNs)}`;
    fill(
      element,
      h(
        "div.headline",
        {},
        h("strong", {}, hasRun ? format.percent(totals.shareOfCpu) : "No GC"),
        h("p", {}, caption, h("small", {}, times, !isWhole && " in this range", finalisers)),
      ),
      ...phaseBar(totals),
      statistics(totals),
      !!totals.memory && h("p.memory", {}, totals.memory),
    );
  }
  return { element, show };
}

/** A footnote, if a figure in `shown` is marked as unsure. */
export function explainDoubt(footnote: HTMLElement, shown: HTMLElement, view: View): void {
  const text = `A figure with ? rests on too few samples. ${view.overview.moreSamples}`;
  fill(footnote, /[\d%kMGT]\?/.test(shown.textContent ?? "") && text);
}

function culprit(row: Row, view: View, scale: number, link: PlaceLink): HTMLElement {
  const { promotion, remark } = view.engine.labels("callers", row);
  const words = `${row.wordsError ? "~" : ""}${format.rounded(row.words)}${format.doubt(row, "words")}`;
  return h(
    "li",
    {},
    h(
      "span.share",
      {},
      h("b", {}, format.percent(row.gc) + format.doubt(row, "gc")),
      h("small", {}, row.gcError > 0 && `±${format.percent(row.gcError)}`),
    ),
    h(
      "span.who",
      {},
      h("span", {}, h("code", { title: row.name }, row.name), h("em", {}, remark)),
      h("span", {}, bar(row.gc / scale), link(row)),
    ),
    h(
      "span.what",
      {},
      h("b", {}, row.words >= 0.5 && `${words} words`),
      h(
        "small",
        {},
        promotion.includes("%")
          ? view.overview.minorCollections > 0 && `${promotion} promoted`
          : promotion === "direct" && "direct to major",
      ),
    ),
  );
}

function remainder({ overview }: View, { count, first }: Rows): string {
  const others = count - first.length;
  const rest = overview.blamedShare - sum(first, (row) => row.gc);
  const share = format.percent(rest < 1e-12 ? 0 : rest);
  const parts = [
    others > 0 && `${share} on ${format.plural(others, "other line")}`,
    overview.unblamedShare >= 0.0005 && `${format.percent(overview.unblamedShare)} unblamed`,
  ];
  return overview.gcNs ? parts.filter(Boolean).join(" · ") : "With no GC time, lines go by words.";
}

export function culpritPanel(link: PlaceLink): Panel {
  const [basis, list, rest, doubts] = [
    h("span.aside"),
    h("ol.culprits"),
    h("p.aside"),
    h("p.aside"),
  ];
  function show(view: View) {
    const rows = view.engine.rows("callers", SHOWN_LINES);
    const samples = format.plural(view.overview.samples, "sample");
    fill(basis, `share of GC time, estimated from ${samples}`);
    fill(list, ...rows.first.map((row) => culprit(row, view, rows.first[0].gc, link)));
    fill(rest, remainder(view, rows));
    explainDoubt(doubts, list, view);
  }
  return { element: card("culprits", "Who causes it", [basis], list, rest, doubts), show };
}
