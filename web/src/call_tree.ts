// The report's nodes as frames of a flame graph, made only as they are looked at.
import { nodeKinds, type Report } from "./data";
import type { Frame } from "./flame";
import { sum } from "./totals";

/** Your own code is warm, with a hue for each module; the rest recedes. */
function colorOf(name: string, kind: (typeof nodeKinds)[number]): string {
  if (kind !== "own") return `var(--frame-${kind})`;
  let hash = 0;
  for (const letter of name.split(".")[0]) hash = (hash * 31 + letter.charCodeAt(0)) % 1009;
  return `hsl(${10 + (hash % 36)} var(--frame-tone))`;
}

/** Part of an inverted frame: a cost, and how far up its stack the frame is. */
interface Climb {
  node: number;
  value: number;
}

export class CallTree {
  private readonly parents: number[];
  private readonly firstChild: Int32Array;
  private readonly nextSibling: Int32Array;

  constructor(private readonly report: Report) {
    this.parents = report.nodes.back.map((back, node) => node - back);
    this.firstChild = new Int32Array(this.parents.length);
    this.nextSibling = new Int32Array(this.parents.length);
    for (let node = this.parents.length - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[this.parents[node]];
      this.firstChild[this.parents[node]] = node;
    }
  }

  /** All `values` here are by entry. */
  private own(values: Float64Array): Float64Array {
    const own = new Float64Array(this.parents.length);
    this.report.entries.node.forEach((node, entry) => (own[node] += values[entry]));
    return own;
  }

  private totals(values: Float64Array): Float64Array {
    const totals = this.own(values);
    for (let node = totals.length - 1; node > 0; node--) totals[this.parents[node]] += totals[node];
    return totals;
  }

  private frame(node: number, value: number, children: () => Frame[]): Frame {
    const { nodes, strings } = this.report;
    const name = strings[nodes.name[node]];
    let made: Frame[] | undefined;
    return {
      name,
      value,
      color: colorOf(name, nodeKinds[nodes.kind[node]]),
      children: () => (made ??= children().sort((a, b) => b.value - a.value)),
    };
  }

  callersFirst(values: Float64Array): Frame {
    const totals = this.totals(values);
    const frameOf = (node: number): Frame =>
      this.frame(node, totals[node], () => {
        const frames = [];
        for (let child = this.firstChild[node]; child; child = this.nextSibling[child])
          if (totals[child] > 0) frames.push(frameOf(child));
        return frames;
      });
    return frameOf(0);
  }

  calleesFirst(values: Float64Array): Frame {
    const frameOf = (node: number, climbs: Climb[]): Frame => {
      const value = sum(climbs, (climb) => climb.value);
      return this.frame(node, value, () => {
        const byName = new Map<number, { node: number; climbs: Climb[] }>();
        for (const climb of climbs.filter((climb) => climb.node)) {
          const name = this.report.nodes.name[climb.node];
          const group = byName.get(name) ?? { node: climb.node, climbs: [] };
          byName.set(name, group);
          group.climbs.push({ node: this.parents[climb.node], value: climb.value });
        }
        return [...byName.values()].map((group) => frameOf(group.node, group.climbs));
      });
    };
    const climbs: Climb[] = [];
    this.own(values).forEach((value, node) => value > 0 && climbs.push({ node, value }));
    return frameOf(0, climbs);
  }

  /** The cost of the stacks that have a matching function, each counted once. */
  matching(values: Float64Array, matches: (name: string) => boolean): number {
    const isMatch = this.report.strings.map(matches);
    const isUnder = new Uint8Array(this.parents.length);
    for (let node = 1; node < isUnder.length; node++)
      isUnder[node] = isUnder[this.parents[node]] || +isMatch[this.report.nodes.name[node]];
    return this.own(values).reduce((total, value, node) => total + value * isUnder[node], 0);
  }

  /** By name: the cost of the stacks that pass through that function and end in another. */
  calleeCosts(values: Float64Array): Float64Array {
    const names = this.report.nodes.name;
    const [own, totals] = [this.own(values), this.totals(values)];
    const costs = new Float64Array(this.report.strings.length);
    const openCalls = new Int32Array(costs.length);
    for (let node = this.firstChild[0]; node; ) {
      costs[names[node]] += (openCalls[names[node]]++ ? 0 : totals[node]) - own[node];
      let next = this.firstChild[node];
      for (; !next && node; node = this.parents[node]) {
        openCalls[names[node]]--;
        next = this.nextSibling[node];
      }
      node = next;
    }
    return costs.map((cost) => (cost < 0.5 ? 0 : cost));
  }
}
