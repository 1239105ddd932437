// A flame graph with zoom, search and a keyboard cursor. Only frames wide enough to see are handed
// to the library, so a tree of any size draws in the same time.
import flamegraph, { type Box } from "d3-flame-graph";
import { select } from "d3-selection";
import { choose, chosen, type Key } from "./address";
import { searched } from "./controls";
import { button, type Child, fill, h, hideTip, onResize, showTip } from "./dom";

export interface Frame {
  name: string;
  value: number;
  color: string;
  /** Widest first, and the same objects at each call. */
  children(): Frame[];
}

export interface Graph<F extends Frame> {
  root: F;
  describe(frame: F): [string, string][];
  /** What the functions that match have between them. */
  describeMatches?: (matches: (name: string) => boolean) => Child[];
  /** Shown if the root has no width. */
  excuse: string;
}

interface Shown {
  name: string;
  value: number;
  frame: Frame;
  parent: Shown | null;
  children: Shown[];
  depth: number;
  isAboveZoom: boolean;
}

const ROW_HEIGHT = 20;
const MIN_WIDTH = 3;
const MIN_LABEL_WIDTH = 35;
const LETTER_WIDTH = 6.7;
const MAX_DEPTH = 400;

/** The end of a name says most, so modules go first where it does not fit. */
function labelOf(name: string, width: number): string {
  const outerModule = /^[A-Z][\w']*\.(?=\w)/;
  while (name.length * LETTER_WIDTH + 10 > width && outerModule.test(name))
    name = name.replace(outerModule, "");
  return name;
}

const pathTo = (shown: Shown): Frame[] =>
  shown.parent ? [...pathTo(shown.parent), shown.frame] : [shown.frame];

export class Flame<F extends Frame> {
  readonly reset = button("Reset zoom", () => {
    this.zoom([]);
    this.canvas.focus({ preventScroll: true });
  });
  readonly canvas = h("div.flame", {
    tabindex: "0",
    role: "application",
    "aria-label": "Flame graph. Arrow keys move, Enter zooms, Escape zooms out.",
  });
  readonly status = h("p.status", { "aria-live": "polite" });

  private graph?: Graph<F>;
  private cursor?: Shown;

  /** The address holds, under `zoomKey`, the names from below the root to the frame that fills the
   * width. Whoever shows a graph shows it again when they change. */
  constructor(private readonly zoomKey: Key) {
    this.canvas.onkeydown = (event) => this.press(event);
    this.canvas.onfocus = () => this.canvas.matches(":focus-visible") && this.moveTo(this.cursor);
    onResize(this.canvas, () => this.draw());
  }

  /** Keeps as much of the zoom as the new tree has. */
  show(graph: Graph<F>): void {
    this.graph = graph;
    this.draw();
  }

  private zoom(path: Frame[]): void {
    const names = path.slice(1).map((frame) => frame.name);
    choose({ [this.zoomKey]: names.join("\n") });
    this.canvas.scrollTop = (path.length - 4) * ROW_HEIGHT;
  }

  private boxes() {
    return select(this.canvas).selectAll<SVGGElement, Box<Shown>>("g");
  }

  highlight(): void {
    const describe = this.graph?.describeMatches;
    const term = describe ? searched("search") : "";
    const matches = (name: string) => !!term && name.toLowerCase().includes(term);
    this.canvas.classList.toggle("searching", !!term);
    this.boxes().classed("match", ({ data }) => !!data.parent && matches(data.name));
    fill(this.status, ...(term && describe ? describe(matches) : []));
  }

  private moveTo(cursor: Shown | undefined): void {
    if (!cursor || !this.graph) return;
    this.cursor = cursor;
    const boxes = this.boxes().classed("cursor", ({ data }) => data === cursor);
    boxes.filter(".cursor").node()?.scrollIntoView({ block: "nearest" });
    const figures = this.graph.describe(cursor.frame as F).map((pair) => pair.join(" "));
    fill(this.status, h("code", {}, cursor.name), ` · ${figures.join(" · ")}`);
  }

  private press(event: KeyboardEvent): void {
    const { cursor } = this;
    if (!cursor) return;
    const siblings = cursor.parent?.children ?? [];
    const actions: Partial<Record<string, () => void>> = {
      ArrowUp: () => this.moveTo(cursor.parent ?? undefined),
      ArrowDown: () => this.moveTo(cursor.children[0]),
      ArrowLeft: () => this.moveTo(siblings[siblings.indexOf(cursor) - 1]),
      ArrowRight: () => this.moveTo(siblings[siblings.indexOf(cursor) + 1]),
      Enter: () => this.zoom(pathTo(cursor)),
      Escape: () => this.zoom([]),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    this.moveTo(this.cursor);
  }

  /** Returns the root and the number of rows, and puts the cursor on the zoomed frame. */
  private arrange(root: Frame, width: number): [Shown, number] {
    const path = [root];
    for (const name of chosen(this.zoomKey).split("\n")) {
      const child = path[path.length - 1].children().find((frame) => frame.name === name);
      if (!child) break;
      path.push(child);
    }
    const target = path[path.length - 1];
    const minValue = (target.value * MIN_WIDTH) / width;
    let rows = 0;
    const visit = (frame: Frame, parent: Shown | null, depth: number): Shown => {
      const isAboveZoom = depth < path.length - 1;
      const value = isAboveZoom ? target.value : frame.value;
      const shown: Shown = {
        name: frame.name,
        value,
        frame,
        parent,
        children: [],
        depth,
        isAboveZoom,
      };
      const children = isAboveZoom ? [path[depth + 1]] : frame.children();
      if (depth < path.length + MAX_DEPTH)
        shown.children = children
          .filter((child) => child.value >= minValue)
          .map((child) => visit(child, shown, depth + 1));
      if (frame === target) this.cursor = shown;
      rows = Math.max(rows, depth + 1);
      return shown;
    };
    this.reset.disabled = path.length === 1;
    return [visit(root, null, 0), rows];
  }

  private draw(): void {
    const { graph, canvas } = this;
    hideTip();
    if (!canvas.clientWidth) return;
    if (!graph?.root.value) {
      fill(canvas, h("p.empty", {}, graph?.excuse));
      fill(this.status);
      this.reset.disabled = true;
      this.cursor = undefined;
      return;
    }
    const [width, scrollTop] = [canvas.clientWidth, canvas.scrollTop];
    const [root, rows] = this.arrange(graph.root, width);
    const tooltip = Object.assign(() => undefined, {
      show: (event: MouseEvent, { data }: Box<Shown>) =>
        showTip(event.clientX, event.clientY, data.name, graph.describe(data.frame as F)),
      hide: hideTip,
    });
    const chart = flamegraph<Shown>()
      .width(width)
      .height(rows * ROW_HEIGHT)
      .cellHeight(ROW_HEIGHT)
      .inverted(true)
      .transitionDuration(0)
      .tooltip(tooltip)
      .setColorMapper(({ data }) => data.frame.color)
      .onClick(({ data }) => this.zoom(pathTo(data)));
    const holder = h("div");
    chart(select(holder).datum(root));
    fill(canvas, holder);
    // The library would grow every frame from nothing, which is slow, and wrong while it lasts.
    const widthOf = ({ x0, x1 }: Box<Shown>) => (x1 - x0) * width;
    const boxes = this.boxes()
      .classed("fade", ({ data }) => data.isAboveZoom)
      .classed("narrow", (box) => widthOf(box) < MIN_LABEL_WIDTH);
    boxes.select("rect").interrupt().attr("width", widthOf);
    boxes
      .select("div")
      .interrupt()
      .text((box) => labelOf(box.data.name, widthOf(box)));
    canvas.scrollTop = scrollTop;
    this.highlight();
  }
}
