// What the page works out, against `gcblame report` for the same range. Needs no browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { CallTree } from "../src/call_tree";
import { decode, phases } from "../src/data";
import * as format from "../src/format";
import { type Row, wordsOf } from "../src/rows";
import { sum } from "../src/totals";
import { View } from "../src/view";
import { type JsonReport, type JsonRow, pathOf, reportJson } from "./fixtures";

/** The whole, then every range between its quarters. */
async function viewsOf(name: string): Promise<View[]> {
  const page = readFileSync(pathOf(`${name}.html`), "utf8");
  const report = await decode(/id="data">([^<]*)/.exec(page)?.[1] ?? "");
  assert.ok(report.kind === "report" && report.slices.length >= 4);
  const tree = new CallTree(report);
  const edges = [0, 1, 2, 3, 4].map((quarter) => Math.round((quarter * report.slices.length) / 4));
  return edges.flatMap((first) =>
    edges
      .filter((end) => end > first)
      .reverse()
      .map((end) => new View(report, tree, { first, end })),
  );
}

const rangeFlags = (view: View) => [
  "--from",
  format.seconds(view.fromNs),
  "--to",
  format.seconds(view.toNs),
];
const ns = (seconds: number | null) => (seconds === null ? undefined : Math.round(seconds * 1e9));

function near(actual: number, expected: number, tolerance: number, what: string): void {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${what}: ${actual}, not ${expected}`);
}

function rowFor(rows: Row[], expected: JsonRow): Row | undefined {
  return rows.find((row) => row.name === expected.function && row.line === (expected.line ?? 0));
}

function checkCounts(view: View, { cpu_s, gc, totals, lines }: JsonReport): void {
  const ours = view.totals;
  assert.deepEqual(
    [
      ours.cpu_ns,
      ours.minor_collections,
      ours.major_cycles,
      ours.minor_words,
      ours.direct_words,
      ours.promoted_words,
    ],
    [
      ns(cpu_s),
      gc.minor_collections,
      gc.major_cycles,
      totals.minor_words,
      totals.direct_major_words,
      totals.promoted_words,
    ],
  );
  for (const phase of phases) assert.equal(ours.phases_ns[phase], ns(gc.phases_s[phase]));
  assert.deepEqual(
    [ours.pause_ns?.median, ours.pause_ns?.p99, ours.pause_ns?.longest],
    [gc.pause_s.p50, gc.pause_s.p99, gc.pause_s.max].map(ns),
  );
  for (const line of lines) {
    const row = rowFor(view.rows("lines"), line);
    if (!line.words_error && !row?.isEstimate)
      assert.equal(row ? wordsOf(row) : 0, line.words, line.function);
    assert.equal(view.measures("live") ? (row?.live ?? 0) : null, line.live_words, line.function);
  }
}

for (const [name, ...flags] of [
  ["phases"],
  ["stat"],
  ["two"],
  ["focus", "--focus", "Phases.late"],
]) {
  void test(`counted figures are the same in every range: ${name}`, async () => {
    for (const view of await viewsOf(name))
      checkCounts(view, reportJson(flags.length ? "phases" : name, ...flags, ...rangeFlags(view)));
  });
}

void test("over the whole recording, estimates are the same too", async () => {
  const [view] = await viewsOf("phases");
  const { callers, functions } = reportJson("phases");
  assert.equal(view.rows("callers").length, callers.length);
  for (const caller of callers) {
    const row = rowFor(view.rows("callers"), caller);
    assert.equal(row && wordsOf(row), caller.words);
    near((row?.gc ?? NaN) / view.gcWhole, caller.share_of_gc ?? NaN, 1e-5, caller.function);
  }
  for (const { name, total_share_of_gc: share } of functions) {
    const inFlame = view.tree.matching(view.estimates.gc, (each) => each === name);
    near(inFlame / view.gcWhole, share, 1e-4, name);
  }
});

void test("in a range, blame is the report's within its sampling error", async () => {
  const misses: number[] = [];
  for (const view of (await viewsOf("phases")).filter((each) => each.totals.samples > 300)) {
    const { callers, functions } = reportJson("phases", ...rangeFlags(view));
    const ours = (caller: JsonRow) =>
      (rowFor(view.rows("callers"), caller)?.gc ?? 0) / view.gcWhole;
    const theirs = (caller: JsonRow) => caller.share_of_gc ?? NaN;
    misses.push(Math.abs(ours(callers[0]) - theirs(callers[0])));
    // The report fits the cost of roots afresh. Nothing of `churn` survives, so it pays for roots
    // alone, and shows their price. What is left after roots differs only by sampling.
    const churn = callers.find((caller) => caller.function === "Phases.churn");
    assert.ok(churn);
    const afterRoots = (share: typeof ours, caller: JsonRow) => {
      const perWord = share(churn) / churn.minor_words;
      const roots = perWord * sum(callers, (each) => each.minor_words);
      return {
        rest: 1 - roots,
        share: (share(caller) - perWord * caller.minor_words) / (1 - roots),
      };
    };
    for (const caller of callers.filter((each) => each.share_of_gc)) {
      const expected = afterRoots(theirs, caller);
      near(
        afterRoots(ours, caller).share,
        expected.share,
        (3 * (caller.share_of_gc_error ?? 0)) / expected.rest + 3 / view.totals.samples,
        `${caller.function} in ${rangeFlags(view).join(" ")}`,
      );
    }
    const expected = functions.find(({ name }) => name === "Phases.phase")?.total_words ?? NaN;
    const row = view.rows("functions").find(({ name }) => name === "Phases.phase");
    near(row?.totalWords ?? NaN, expected, 0.05 * expected, "words with callees");
  }
  const median = misses.sort((a, b) => a - b)[Math.floor(misses.length / 2)];
  near(median, 0, 0.04, "the usual difference on the top line");
});

void test("CPU samples are the same in every range", async () => {
  const views = (await viewsOf("cpu")).filter((view) => view.measures("cpu"));
  assert.ok(views.length > 0);
  for (const view of views) {
    for (const expected of reportJson("cpu", ...rangeFlags(view)).functions) {
      const row = view.rows("functions").find(({ name }) => name === expected.name);
      const share = (cpu = 0) => cpu / view.totals.sampled_cpu;
      near(share(row?.cpu), expected.share_of_cpu ?? NaN, 1e-6, expected.name);
      near(share(row?.totalCpu), expected.total_share_of_cpu, 1e-6, expected.name);
    }
  }
});

void test("a tie is rounded as printf rounds it", () => {
  const spelled = [12_500, 13_500, 1250, 1750, 999_500].map(format.rounded);
  assert.deepEqual(spelled, ["12k", "14k", "1.2k", "1.8k", "1.0M"]);
});
