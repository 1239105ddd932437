// The comparison's page: totals, the differential flame graph, and the lines that changed.
import { statistic } from "./answer";
import type { Comparison, Diff, Metric, Side } from "./data";
import { chosenAmong, follow } from "./address";
import { choices, searchBox } from "./controls";
import { card, fill, h, swatch } from "./dom";
import { Flame, type Frame, type Graph } from "./flame";
import * as format from "./format";
import { linked, mount, notes } from "./shell";
import { type Column, SortedTable } from "./table";
import { sum } from "./lists";

type Width = "after" | "before";
type Amount = (value: number) => string;

interface Change {
  before: number;
  after: number;
  error: number;
}

interface ChangedFrame extends Frame, Change {
  isReal: boolean;
  callees: ChangedFrame[];
}

const signed = (value: number, amount: Amount) => (value < 0 ? "−" : "+") + amount(Math.abs(value));

function ratioText(before: number, after: number): string {
  if (before === after) return "same";
  if (Math.abs(after - before) < 0.0005 * before) return "almost the same";
  if (!before || !after) return before ? "gone" : "new";
  return after >= 2 * before
    ? `×${(after / before).toFixed(1)}`
    : signed(after / before - 1, format.percent);
}

/** The larger the part of a frame that changed, the stronger its colour. Noise is grey. */
function colorOf({ before, after }: Change, isReal: boolean): string {
  if (!isReal) return "var(--frame-other)";
  const strength = 35 + (65 * Math.abs(after - before)) / Math.max(before, after);
  const end = after > before ? "more" : "less";
  return `color-mix(in srgb, var(--frame-${end}) ${strength.toFixed(0)}%, var(--frame-other))`;
}

function treeOf({ nodes }: Comparison, strings: string[], width: Width): ChangedFrame {
  const frameOf = (name: string, change: Change, isReal: boolean): ChangedFrame => {
    const callees: ChangedFrame[] = [];
    const children = () => callees.filter((frame) => frame.value).sort((a, b) => b.value - a.value);
    return {
      name,
      ...change,
      value: change[width],
      color: colorOf(change, isReal),
      isReal,
      callees,
      children,
    };
  };
  const roots = nodes.depth.flatMap((depth, row) => (depth ? [] : [row]));
  const total = (side: Width) => sum(roots, (row) => nodes[side][row]);
  const path = [
    frameOf("all", { before: total("before"), after: total("after"), error: NaN }, false),
  ];
  nodes.depth.forEach((depth, row) => {
    const change = { before: nodes.before[row], after: nodes.after[row], error: nodes.error[row] };
    path[depth + 1] = frameOf(strings[nodes.name[row]], change, !!nodes.is_real[row]);
    path[depth].callees.push(path[depth + 1]);
  });
  return path[0];
}

function graphOf(root: ChangedFrame, amount: Amount): Graph<ChangedFrame> {
  return {
    root,
    excuse: "This profile has none of it on any stack.",
    describe({ before, after, error, isReal }) {
      const change = `${signed(after - before, amount)} ± ${amount(error)}`;
      const rows: [string, string][] = [
        ["Before", amount(before)],
        ["After", amount(after)],
      ];
      if (!Number.isNaN(error)) rows.push(["Change", isReal ? change : "within the noise"]);
      return rows;
    },
    describeMatches(matches) {
      const found: ChangedFrame[] = [];
      const pending = [...root.callees];
      for (let frame = pending.pop(); frame; frame = pending.pop())
        if (matches(frame.name)) found.push(frame);
        else pending.push(...frame.callees);
      const total = (side: Width) => amount(sum(found, (frame) => frame[side]));
      return [
        found.length
          ? `Under the functions that match: ${total("before")} before, ${total("after")} after`
          : "No function here matches.",
      ];
    },
  };
}

function lineColumns({ lines }: Comparison, strings: string[], amount: Amount): Column<number>[] {
  const change = (row: number) => lines.after[row] - lines.before[row];
  const place = (row: number) => format.placeText(strings[lines.file[row]], lines.line[row]);
  const name = (row: number) => strings[lines.name[row]];
  const figure = (title: string, values: number[]): Column<number> => ({
    title,
    key: (row) => values[row],
    cell: (row) => amount(values[row]),
  });
  return [
    {
      title: "Change",
      key: (row) => Math.abs(change(row)),
      cell: (row) => h(change(row) > 0 ? "b.more" : "b.less", {}, signed(change(row), amount)),
    },
    {
      ...figure("±", lines.error),
      cell: (row) => (lines.error[row] ? amount(lines.error[row]) : "exact"),
    },
    figure("Before", lines.before),
    figure("After", lines.after),
    { title: "Function", style: "name", key: name, cell: (row) => h("code", {}, name(row)) },
    {
      title: "Line",
      style: "place",
      key: place,
      cell: (row) => h("span.place", {}, h("bdi", {}, place(row))),
    },
  ];
}

function totalsCard({ before, after }: Diff): HTMLElement {
  const compare = (name: string, of: (side: Side) => number, text: Amount, change = ratioText) => {
    const [a, b] = [of(before), of(after)];
    return statistic(name, `${text(a)} → ${text(b)}`, Number.isNaN(a + b) ? "" : change(a, b));
  };
  const figures = [
    compare("Words", (side) => side.words, format.rounded),
    compare("Promoted words", (side) => side.promoted_words, format.rounded),
    compare(
      "GC share of CPU",
      (side) => format.shareOf(side.gc_ns, side.cpu_ns),
      format.percent,
      (a, b) => signed(100 * (b - a), (points) => `${points.toFixed(1)} points`),
    ),
    compare("GC time", (side) => side.gc_ns, format.duration),
    compare("CPU time", (side) => side.cpu_ns, format.duration),
  ];
  const caution = h("span.aside", {}, "words repeat from run to run; times do not");
  return card("totals", "Before and after", [caution], h("dl.statistics.wide", {}, ...figures));
}

export function showDiff(diff: Diff): void {
  const order: Metric[] = ["words", "gc", "promoted", "live", "cpu"];
  const metrics = order.filter((each) => diff.metrics[each]);
  const [flame, table, counted] = [
    new Flame<ChangedFrame>("zoom"),
    new SortedTable<number>(15),
    h("span.aside"),
  ];
  function draw() {
    const [metric, width] = [
      chosenAmong("metric", metrics),
      chosenAmong<Width>("widths", ["after", "before"]),
    ];
    const comparison = diff.metrics[metric];
    if (!comparison) return;
    const amount = (value: number) => format.amount(value, metric, diff.after.cpuEvent);
    flame.show(graphOf(treeOf(comparison, diff.strings, width), amount));
    const rows = [...comparison.lines.name.keys()];
    table.show(lineColumns(comparison, diff.strings, amount), rows);
    const shown =
      rows.length < comparison.changed_lines ? `; these are the largest ${rows.length}` : "";
    fill(counted, `${format.plural(comparison.changed_lines, "line")}, by more than noise${shown}`);
  }

  const names = metrics.map((each): [Metric, string] => [
    each,
    format.metricName(each, diff.after.cpuEvent),
  ]);
  const switcher = choices("metric", "Flame graph metric", names);
  const widths = choices("widths", "Widths", [
    ["after", "After"],
    ["before", "Before"],
  ]);
  const key = (name: string, label: string) => h("span", {}, swatch(`var(--frame-${name})`), label);
  const legend = h(
    "div.legend",
    {},
    key("more", "more"),
    key("less", "less"),
    key("other", "within the noise"),
    h("span", {}, "What went away has width only under Before."),
  );
  const controls = [
    switcher,
    widths,
    h("span.spacer"),
    flame.reset,
    searchBox("search", "Search functions"),
  ];
  const command = (label: string, side: Side) =>
    h("p.command", {}, h("b", {}, label), h("code", {}, side.command));
  const limits = (label: string, side: Side) =>
    notes(side.limits.map((text) => `${label}: ${text}`));
  const graph = card(
    "flame",
    "Flame graph",
    controls,
    flame.canvas,
    h("div.foot", {}, flame.status, legend),
  );
  mount("What changed", diff.version, null, [
    h(
      "div.heading.compared",
      {},
      h("h1", {}, "What changed"),
      command("Before", diff.before),
      command("After", diff.after),
    ),
    linked("Totals", totalsCard(diff)),
    ...limits("Before", diff.before),
    ...limits("After", diff.after),
    ...(metrics.length
      ? [
          linked("Flame graph", graph),
          linked("Lines", card("table", "Lines that changed", [counted], table.element)),
        ]
      : notes(["A flame graph needs lines in both profiles: use gcblame record."])),
  ]);
  follow(["metric", "widths", "zoom"], draw);
  follow(["search"], () => flame.highlight());
}
