// Who keeps memory alive in a heap snapshot: a tree to open, and the same as a flame graph.
import { colorOf } from "./call_tree";
import type { HolderFrame, Holders } from "./data";
import { bar, button, card, fill, h } from "./dom";
import { Flame, type Frame } from "./flame";
import * as format from "./format";
import type { PlaceLink } from "./source";
import type { Panel, View } from "./view";

const SHOWN_HOLDERS = 10;

/** Its bytes include those of all that it holds. */
interface Holder extends Frame, HolderFrame {
  held: Holder[];
}

function treeOf({ frames }: Holders): Holder {
  const all = { name: "all", file: "", line: 0, parent: 0, heapBytes: 0, offHeapBytes: 0 };
  const holders = [{ ...all, marking: NaN, grownBytes: NaN }, ...frames].map((frame): Holder => {
    const held: Holder[] = [];
    const color = colorOf(frame.name, frame.parent ? "library" : frame.file ? "own" : "other");
    return { ...frame, value: 0, color, held, children: () => held };
  });
  for (const holder of [...holders].reverse()) {
    holder.value = holder.heapBytes + holder.offHeapBytes;
    holder.held.reverse().sort((a, b) => b.value - a.value);
    if (holder === holders[0] || !holder.value) continue;
    const parent = holders[holder.parent];
    parent.heapBytes += holder.heapBytes;
    parent.offHeapBytes += holder.offHeapBytes;
    parent.held.push(holder);
  }
  return holders[0];
}

const size = (bytes: number) => (bytes > 0 ? format.bytes(bytes) : "");

function branch(holder: Holder, whole: number, depth: number, link: PlaceLink): HTMLElement {
  const { grownBytes: grown } = holder;
  const cells = [
    h("span", {}, size(holder.heapBytes)),
    h("span", {}, size(holder.offHeapBytes)),
    h("span", {}, holder.marking >= 0 && format.percent(holder.marking)),
    bar(holder.value / whole),
    h(
      "span.holder",
      { style: `--depth:${depth}` },
      h("code", { title: holder.name }, holder.name),
      grown > 0 && h("b.more", {}, `grew by ${format.bytes(grown)}`),
      !!holder.file && link(holder),
    ),
  ];
  if (!holder.held.length) return h("div.held", {}, ...cells);
  const element = h("details", {}, h("summary.held", {}, ...cells));
  element.ontoggle = () => {
    if (element.childElementCount === 1)
      element.append(...holder.held.map((held) => branch(held, whole, depth + 1, link)));
  };
  // The way to where the size is starts open.
  element.open = holder.value > whole / 4;
  return element;
}

function rows(root: Holder, link: PlaceLink): HTMLElement[] {
  const titles = ["Holds", "Off-heap", "Marking", "", ""].map((title) => h("span", {}, title));
  const branches = (holders: Holder[]) => holders.map((each) => branch(each, root.value, 0, link));
  const more = button(`Show all ${format.count(root.held.length)} holders`, () => {
    const rest = branches(root.held.slice(SHOWN_HOLDERS));
    more.parentElement?.focus({ preventScroll: true });
    more.replaceWith(...rest);
  });
  return [
    h("div.held.titles", {}, ...titles),
    ...branches(root.held.slice(0, SHOWN_HOLDERS)),
    ...(root.held.length > SHOWN_HOLDERS ? [more] : []),
  ];
}

function caption(holders: Holders): string {
  const earlier =
    holders.earlierNs >= 0 ? `; growth since ${format.seconds(holders.earlierNs)} s` : "";
  const resident = format.bytes(holders.residentBytes);
  return `pid ${holders.pid} at ${format.seconds(holders.atNs)} s${earlier}. Resident ${resident}: ${holders.parts}`;
}

export function holderPanel(link: PlaceLink): Panel {
  const flame = new Flame<Holder>("held");
  const [moment, tree] = [h("span.aside"), h("div.holders", { tabindex: "-1" })];
  let shown: View | undefined;
  function show(view: View) {
    const holders = view.engine.holders();
    const root = treeOf(holders ?? ({ frames: [] as HolderFrame[] } as Holders));
    if (view !== shown) {
      fill(moment, holders && caption(holders));
      fill(tree, ...(holders ? rows(root, link) : []));
    }
    shown = view;
    flame.show({
      root,
      excuse: "No snapshot was taken in this range.",
      describe: (holder) => [
        ["Holds", format.bytes(holder.heapBytes)],
        ["Off-heap", format.bytes(holder.offHeapBytes)],
      ],
    });
  }
  const controls = [moment, h("span.spacer"), flame.reset];
  const element = card(
    "holders",
    "Who holds the memory",
    controls,
    tree,
    flame.canvas,
    flame.status,
  );
  return { element, keys: ["held"], show };
}
