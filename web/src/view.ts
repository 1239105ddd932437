// The figures of the selected range, each worked out when it is first asked for.
import type { CallTree } from "./call_tree";
import type { Grouping, Metric, Report, Slice } from "./data";
import { censusesOf, estimate, type Estimates } from "./estimate";
import { rangeFunctions, rangeRows, type Row, wholeRows } from "./rows";
import { hasReadWords, type Totals, totalsOf } from "./totals";

/** From slice `first` up to, but not including, slice `end`. */
export interface Range {
  first: number;
  end: number;
}

/** A part of the page. */
export interface Panel {
  element: HTMLElement;
  show(view: View): void;
}

export class View {
  readonly slices: Slice[];
  readonly isWhole: boolean;
  readonly totals: Totals;
  readonly estimates: Estimates;
  /** What a share of GC time is a share of. */
  readonly gcWhole: number;
  private readonly madeRows: Partial<Record<Grouping, Row[]>> = {};

  constructor(
    readonly report: Report,
    readonly tree: CallTree,
    readonly range: Range,
  ) {
    this.slices = report.slices.slice(range.first, range.end);
    this.isWhole = this.slices.length === report.slices.length;
    this.totals = totalsOf(this.slices);
    this.estimates = estimate(report, this.slices);
    this.gcWhole = Math.max(
      this.totals.gc_ns,
      this.estimates.gc.reduce((total, ns) => total + ns, 0),
    );
  }

  get fromNs(): number {
    return this.slices[0].from_ns;
  }

  get toNs(): number {
    return this.slices[this.slices.length - 1].to_ns;
  }

  /** False if the counters of words were not read in this range. */
  get hasWords(): boolean {
    const { has_lines: hasLines, is_whole: isWhole } = this.report;
    return (isWhole && this.isWhole) || hasLines || hasReadWords(this.totals);
  }

  measures(metric: Metric): boolean {
    if (metric === "cpu") return this.totals.cpu_samples > 0;
    return this.report.has_lines && (metric !== "live" || censusesOf(this.slices).length > 0);
  }

  rows(grouping: Grouping): Row[] {
    return (this.madeRows[grouping] ??= this.makeRows(grouping));
  }

  private makeRows(grouping: Grouping): Row[] {
    const { report, slices, estimates } = this;
    if (this.isWhole) return wholeRows(report, grouping);
    if (grouping === "functions")
      return rangeFunctions(report, this.rows("lines"), estimates, this.tree);
    return rangeRows(report, slices, estimates, grouping === "lines" ? "line" : "caller");
  }
}
