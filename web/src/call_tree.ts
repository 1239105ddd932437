// The engine's nodes as frames of a flame graph, made only as they are looked at.
import { nodeKinds, type Tree } from "./data";
import type { Frame } from "./flame";
import { sum } from "./lists";

/** Your own code is warm, with a hue for each module; the rest recedes. */
export function colorOf(name: string, kind: (typeof nodeKinds)[number]): string {
  if (kind !== "own") return `var(--frame-${kind})`;
  let hash = 0;
  for (const letter of name.split(".")[0]) hash = (hash * 31 + letter.charCodeAt(0)) % 1009;
  return `hsl(${10 + (hash % 36)} var(--frame-tone))`;
}

/** A frame is the parts that have one name. */
interface Part {
  node: number;
  value: number;
}

/** Every `own` here has a cost for each node, without its callees. */
export class CallTree {
  private readonly firstChild: Uint32Array;
  private readonly nextSibling: Uint32Array;

  constructor(private readonly tree: Tree) {
    const { parent } = tree;
    this.firstChild = new Uint32Array(parent.length);
    this.nextSibling = new Uint32Array(parent.length);
    for (let node = parent.length - 1; node > 0; node--) {
      this.nextSibling[node] = this.firstChild[parent[node]];
      this.firstChild[parent[node]] = node;
    }
  }

  private totals(own: Float64Array): Float64Array {
    const [totals, { parent }] = [own.slice(), this.tree];
    for (let node = totals.length - 1; node > 0; node--) totals[parent[node]] += totals[node];
    return totals;
  }

  /** `next` gives the parts of the frames one row further. */
  private frame(node: number, parts: Part[], next: (parts: Part[]) => Part[]): Frame {
    const name = this.tree.names[this.tree.name[node]];
    const children = () => {
      const byName = new Map<number, Part[]>();
      for (const part of next(parts)) {
        const key = this.tree.name[part.node];
        if (!byName.get(key)?.push(part)) byName.set(key, [part]);
      }
      const frames = [...byName.values()].map((same) => this.frame(same[0].node, same, next));
      return frames.sort((a, b) => b.value - a.value);
    };
    let made: Frame[] | undefined;
    return {
      name,
      value: sum(parts, (part) => part.value),
      color: colorOf(name, nodeKinds[this.tree.kind[node]]),
      children: () => (made ??= children()),
    };
  }

  private down(totals: Float64Array) {
    return (parts: Part[]): Part[] => {
      const callees = [];
      for (const part of parts)
        for (let node = this.firstChild[part.node]; node; node = this.nextSibling[node])
          if (totals[node] > 0) callees.push({ node, value: totals[node] });
      return callees;
    };
  }

  private readonly up = (parts: Part[]): Part[] =>
    parts
      .map(({ node, value }) => ({ node: this.tree.parent[node], value }))
      .filter(({ node }) => node);

  /** Where stacks first enter a matching function, so that recursion counts once. */
  private entries(totals: Float64Array, matches: (name: string) => boolean): Part[] {
    const { names, name, parent } = this.tree;
    const isMatch = names.map(matches);
    const isUnder = new Uint8Array(parent.length);
    const parts = [];
    for (let node = 1; node < parent.length; node++) {
      isUnder[node] = isUnder[parent[node]] || +isMatch[name[node]];
      if (isUnder[node] > isUnder[parent[node]] && totals[node] > 0)
        parts.push({ node, value: totals[node] });
    }
    return parts;
  }

  callersFirst(own: Float64Array): Frame {
    const totals = this.totals(own);
    return this.frame(0, [{ node: 0, value: totals[0] }], this.down(totals));
  }

  calleesFirst(own: Float64Array): Frame {
    const leaves: Part[] = [];
    own.forEach((value, node) => value > 0 && leaves.push({ node, value }));
    const root = [{ node: 0, value: sum(leaves, (leaf) => leaf.value) }];
    return this.frame(0, root, (parts) => (parts === root ? leaves : this.up(parts)));
  }

  /** All calls of one function as one frame: twice, to go on to its callers and to its callees. */
  around(own: Float64Array, wanted: string): { callers: Frame; callees: Frame } {
    const totals = this.totals(own);
    const parts = this.entries(totals, (name) => name === wanted);
    const node = parts[0]?.node ?? 0;
    return {
      callers: this.frame(node, parts, this.up),
      callees: this.frame(node, parts, this.down(totals)),
    };
  }

  /** The cost of the stacks that have a matching function. */
  matching(own: Float64Array, matches: (name: string) => boolean): number {
    return sum(this.entries(this.totals(own), matches), (part) => part.value);
  }
}
