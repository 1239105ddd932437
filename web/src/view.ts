// The figures of the selected range, each asked of the engine when it is first needed.
import type { Key } from "./address";
import type { Grouping, Metric, Overview, Report, Row, TreeCosts } from "./data";
import type { Engine } from "./engine";

/** A part of the page. It is shown again for each new range, and when one of its keys changes. */
export interface Panel {
  element: HTMLElement;
  keys?: Key[];
  show(view: View): void;
}

/** Only the latest view can answer, as the engine holds one range at a time. */
export class View {
  private readonly knownRows: Partial<Record<Grouping, Row[]>> = {};
  private readonly knownCosts: Partial<Record<Metric, TreeCosts>> = {};

  constructor(
    readonly report: Report,
    readonly engine: Engine,
    readonly overview: Overview,
    /** It is all that the page was made of. */
    readonly isWhole: boolean,
  ) {}

  measures(metric: Metric): boolean {
    return this.overview.metrics.includes(metric);
  }

  /** All of them. There can be tens of thousands: ask the engine if the first few will do. */
  rows(grouping: Grouping): Row[] {
    return (this.knownRows[grouping] ??= this.engine.rows(grouping, 2 ** 31).first);
  }

  costs(metric: Metric): TreeCosts {
    return (this.knownCosts[metric] ??= this.engine.costs(metric));
  }
}
