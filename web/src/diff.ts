// The comparison's page: totals, the lines that changed, and the differential flame graph.
import { chosenAmong, follow } from "./address";
import { statistic } from "./answer";
import { choices, searchBox } from "./controls";
import type { ChangedLine, Comparison, Diff, Metric } from "./data";
import { type ChangedFrame, changeGraph, type Width } from "./diff_tree";
import { card, fill, h, swatch } from "./dom";
import { Flame } from "./flame";
import * as format from "./format";
import { linked, mount, notes } from "./shell";
import { lineColumn } from "./source";
import { type Column, SortedTable } from "./table";

function figure(title: string, key: keyof ChangedLine["values"]): Column<ChangedLine> {
  return { title, key: (line) => line.values[key], cell: (line) => line.cells[key] || "exact" };
}

const columns: Column<ChangedLine>[] = [
  {
    title: "Change",
    key: ({ values }) => Math.abs(values.after - values.before),
    cell: ({ values, cells }) =>
      h(values.after > values.before ? "b.more" : "b.less", {}, cells.change),
  },
  figure("±", "error"),
  figure("Before", "before"),
  figure("After", "after"),
  {
    title: "Function",
    style: "name",
    key: (line) => line.name,
    cell: (line) => h("span", {}, h("code", {}, line.name), h("em", {}, line.remark)),
  },
  lineColumn(({ file, line }) => h("span.place", {}, h("bdi", {}, format.placeText(file, line)))),
];

function heading({ before, after, selection }: Diff): HTMLElement {
  const line = (label: string, name: string, detail = "") =>
    h("p.command", {}, h("b", {}, label), h("code", {}, name), " ", h("small", {}, detail));
  return h(
    "div.heading.compared",
    {},
    h("h1", {}, "What changed"),
    line("Before", before.file, before.command),
    line("After", after.file, after.command),
    selection && line("With", selection),
  );
}

function totalsCard({ totals }: Diff): HTMLElement {
  const figures = totals.map(({ name, before, after, change, verdict }) =>
    statistic(name, `${before} → ${after}`, [change, verdict].filter(Boolean).join(", ")),
  );
  return card("totals", "Whole program", [], h("dl.statistics.wide", {}, ...figures));
}

function lineCard(diff: Diff, metrics: Metric[], comparison: () => Comparison): HTMLElement {
  const [table, title, footnotes] = [new SortedTable<ChangedLine>(15), h("h3"), h("div")];
  const names = metrics.map((metric): [string, string] => [
    metric,
    format.metricName(metric, diff.after.cpuEvent),
  ]);
  const controls = [
    choices("metric", "Metric", names),
    choices("rows", "Rows", [
      ["callers", "Your lines"],
      ["lines", "Allocating lines"],
    ]),
  ];
  follow(["metric", "rows"], () => {
    const sheet = comparison().sheets[chosenAmong("rows", ["callers", "lines"])];
    fill(title, sheet.heading);
    table.element.hidden = !sheet.lines.length;
    table.show(columns, sheet.lines);
    fill(footnotes, ...sheet.notes.map((text) => h("p.aside", {}, text)));
  });
  return card("table", "Lines", controls, title, table.element, footnotes);
}

function flameCard(flame: Flame<ChangedFrame>): HTMLElement {
  const key = (name: string, label: string) => h("span", {}, swatch(`var(--frame-${name})`), label);
  const legend = h(
    "div.legend",
    {},
    key("more", "more"),
    key("less", "less"),
    key("other", "no change that samples can show"),
    h("span", {}, "What went away has width only under Before."),
  );
  const controls = [
    choices("widths", "Widths", [
      ["after", "After"],
      ["before", "Before"],
    ]),
    h("span.spacer"),
    flame.reset,
    searchBox("search", "Search functions"),
  ];
  return card(
    "flame",
    "Flame graph",
    controls,
    flame.canvas,
    h("div.foot", {}, flame.status, legend),
  );
}

export function showDiff(diff: Diff): void {
  const order: Metric[] = ["words", "gc", "promoted", "live", "cpu"];
  const metrics = order.filter((each) => diff.metrics[each]);
  const comparison = () => diff.metrics[chosenAmong("metric", metrics)] as Comparison;
  const flame = new Flame<ChangedFrame>("zoom");
  const sentences = [
    ...diff.before.notes.map((text) => `Before: ${text}`),
    ...diff.after.notes.map((text) => `After: ${text}`),
    ...(metrics.length ? [] : ["To compare lines too, make both profiles with gcblame record."]),
  ];
  mount("What changed", diff.version, null, [
    heading(diff),
    linked("Totals", totalsCard(diff)),
    h("div.notes", {}, ...notes(sentences)),
    metrics.length > 0 && linked("Lines", lineCard(diff, metrics, comparison)),
    metrics.length > 0 && linked("Flame graph", flameCard(flame)),
  ]);
  if (!metrics.length) return;
  follow(["metric", "widths", "zoom"], () => {
    const metric = chosenAmong("metric", metrics);
    const amount = (value: number) => format.amount(value, metric, diff.after.cpuEvent);
    flame.show(
      changeGraph(
        comparison(),
        diff.strings,
        chosenAmong<Width>("widths", ["after", "before"]),
        amount,
      ),
    );
  });
  follow(["search"], () => flame.highlight());
}
