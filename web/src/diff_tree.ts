// Two call trees as one flame graph, coloured by what changed.
import type { Comparison } from "./data";
import type { Frame, Graph } from "./flame";
import * as format from "./format";
import { sum } from "./lists";

export type Width = "after" | "before";
type Amount = (value: number) => string;
type Change = Record<Width, number>;

export interface ChangedFrame extends Frame, Change {
  error: number;
  isReal: boolean;
  /** Of the function's own words, under all of its callers. */
  exact?: Change;
  callees: ChangedFrame[];
}

const signed = (value: number, amount: Amount) => (value < 0 ? "-" : "+") + amount(Math.abs(value));

/** The larger the part that changed, the stronger the colour. */
function colorOf(change: Change | undefined): string {
  if (!change) return "var(--frame-other)";
  const { before, after } = change;
  const strength = 35 + (65 * Math.abs(after - before)) / Math.max(before, after);
  const end = after > before ? "more" : "less";
  return `color-mix(in srgb, var(--frame-${end}) ${strength.toFixed(0)}%, var(--frame-other))`;
}

/** What the samples show; or else what was counted, if the frame is mostly the function itself. */
function knownChange(frame: ChangedFrame): Change | undefined {
  if (frame.isReal) return frame;
  return sum(frame.callees, (callee) => callee.value) < frame.value / 2 ? frame.exact : undefined;
}

function treeOf({ nodes, exact }: Comparison, strings: string[], width: Width): ChangedFrame {
  const exactChanges = new Map(
    exact.name.map((name, row) => [
      strings[name],
      { before: exact.before[row], after: exact.after[row] },
    ]),
  );
  const frameOf = (name: string, change: Change, error: number, isReal: boolean): ChangedFrame => {
    const callees: ChangedFrame[] = [];
    const children = () => callees.filter((frame) => frame.value).sort((a, b) => b.value - a.value);
    return {
      name,
      ...change,
      error,
      isReal,
      exact: exactChanges.get(name),
      value: change[width],
      get color() {
        return colorOf(knownChange(this));
      },
      callees,
      children,
    };
  };
  const roots = nodes.depth.flatMap((depth, row) => (depth ? [] : [row]));
  const total = (side: Width) => sum(roots, (row) => nodes[side][row]);
  const path = [frameOf("all", { before: total("before"), after: total("after") }, NaN, false)];
  nodes.depth.forEach((depth, row) => {
    const change = { before: nodes.before[row], after: nodes.after[row] };
    path[depth + 1] = frameOf(
      strings[nodes.name[row]],
      change,
      nodes.error[row],
      !!nodes.isReal[row],
    );
    path[depth].callees.push(path[depth + 1]);
  });
  return path[0];
}

function describe(frame: ChangedFrame, amount: Amount): [string, string][] {
  const { before, after, error, isReal, exact } = frame;
  const rows: [string, string][] = [
    ["Before", amount(before)],
    ["After", amount(after)],
  ];
  if (isReal) rows.push(["Change", `${signed(after - before, amount)} ± ${amount(error)}`]);
  else if (!exact && error >= 0) rows.push(["Change", "none that samples can show"]);
  if (exact) {
    const difference = exact.after - exact.before;
    const share = exact.before ? signed(difference / exact.before, format.percent) : "new";
    rows.push([
      "Its own, under all callers",
      `${signed(difference, format.count)} exactly (${share})`,
    ]);
  }
  return rows;
}

export function changeGraph(
  comparison: Comparison,
  strings: string[],
  width: Width,
  amount: Amount,
): Graph<ChangedFrame> {
  const root = treeOf(comparison, strings, width);
  return {
    root,
    excuse: "This profile has none of it on any stack.",
    describe: (frame) => describe(frame, amount),
    describeMatches(matches) {
      const found: ChangedFrame[] = [];
      const pending = [...root.callees];
      for (let frame = pending.pop(); frame; frame = pending.pop())
        if (matches(frame.name)) found.push(frame);
        else pending.push(...frame.callees);
      if (!found.length) return ["No function here matches."];
      const total = (side: Width) => amount(sum(found, (frame) => frame[side]));
      return [`Under the functions that match: ${total("before")} before, ${total("after")} after`];
    },
  };
}
