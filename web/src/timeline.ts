// Charts over time, on which a drag selects the range that the rest of the page shows.
import type uPlot from "uplot";
import { choose } from "./address";
import type { Pause, Slice } from "./data";
import { card, type Child, fill, h, hideTip, onResize, showTip, swatch } from "./dom";
import * as format from "./format";
import { dotNs, plotTrack } from "./plots";
import { type Track, tracksOf } from "./tracks";
import type { Panel, View } from "./view";

const NEAR_PIXELS = 8;

const keyed = (color: string, name: string) => h("span", {}, swatch(`var(--${color})`), name);

const layersOf = (track: Track) => [...(track.line ? [track.line] : []), ...track.layers];

const legend = (track: Track) =>
  h("div.legend", {}, ...layersOf(track).map((layer) => keyed(layer.color, layer.name)));

/** The pause whose dot is under the pointer, or else the longest that was going on then. */
function pauseAt(plot: uPlot, slices: Slice[], x: number, y: number): Pause | undefined {
  const ns = plot.posToVal(x, "x");
  let [near, ongoing, least]: [Pause?, Pause?, number?] = [];
  for (const slice of slices) {
    for (const pause of slice.pauses) {
      const end = dotNs(pause, slice);
      const distance = Math.hypot(
        plot.valToPos(end, "x") - x,
        plot.valToPos(pause.wallNs, "y") - y,
      );
      if (distance < (least ?? NEAR_PIXELS)) [near, least] = [pause, distance];
      if (pause.startNs <= ns && ns <= end && pause.wallNs > (ongoing?.wallNs ?? 0))
        ongoing = pause;
    }
  }
  return near ?? ongoing;
}

class Timeline implements Panel {
  readonly element: HTMLElement;
  private readonly slices: Slice[];
  private readonly tracks: Track[];
  private readonly body = h("div.tracks");
  private readonly command = h("p.aside");
  private readonly from = h("select", { "aria-label": "Start of the range" });
  private readonly to = h("select", { "aria-label": "End of the range" });
  private plots: uPlot[] = [];

  constructor(whole: View) {
    const { from, to } = this;
    this.slices = whole.engine.slices;
    this.tracks = tracksOf(whole.overview, this.slices);
    const options = (edge: "fromNs" | "toNs") =>
      this.slices.map((slice) => {
        const option = new Option(`${format.seconds(slice[edge])} s`);
        option.disabled = slice.isBlank;
        return option;
      });
    fill(from, ...options("fromNs"));
    fill(to, ...options("toNs"));
    from.onchange = () =>
      this.select(from.selectedIndex, Math.max(from.selectedIndex, to.selectedIndex));
    to.onchange = () =>
      this.select(Math.min(from.selectedIndex, to.selectedIndex), to.selectedIndex);
    const advice = h("span.aside", {}, "drag across it to filter the whole page");
    const bounds = h("span.bounds", {}, from, "to", to);
    this.element = card("timeline", "Timeline", [advice, bounds], this.body, this.command);
    onResize(this.body, () => this.draw());
    addEventListener("themechange", () => this.plots.length && this.draw());
  }

  show({ overview, report, isWhole }: View): void {
    const [start, end] = [this.slices[0].fromNs, this.slices[this.slices.length - 1].toNs];
    const [fromNs, toNs] = [Math.max(overview.fromNs, start), Math.min(overview.toNs || end, end)];
    this.from.selectedIndex = this.sliceOf(fromNs);
    this.to.selectedIndex = this.sliceOf(toNs - 1);
    const flag = (name: string, ns: number) => ns > 0 && ` --${name} ${format.exactSeconds(ns)}`;
    const flags = [flag("from", overview.fromNs), flag("to", overview.toNs)];
    fill(this.command, "The same figures: ", h("code", {}, report.reportCommand, ...flags));
    if (!this.plots.length) this.draw();
    const position = (ns: number) => `${(100 * (ns - start)) / (end - start)}%`;
    this.body.classList.toggle("has-range", !isWhole);
    this.body.style.setProperty("--from", position(fromNs));
    this.body.style.setProperty("--to", position(toNs));
  }

  private select(first: number, last: number): void {
    const { slices } = this;
    if (slices.slice(first, last + 1).every((slice) => slice.isBlank)) return;
    choose({
      from: first > 0 ? format.seconds(slices[first].fromNs) : "",
      to: last < slices.length - 1 ? format.seconds(slices[last].toNs) : "",
    });
  }

  private sliceOf(ns: number): number {
    const index = this.slices.findIndex((slice) => ns < slice.toNs);
    return index < 0 ? this.slices.length - 1 : index;
  }

  private selectDragged(plot: uPlot): void {
    const { left, width } = plot.select;
    if (!width) return;
    for (const each of this.plots) each.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    const sliceAt = (x: number) => this.sliceOf(plot.posToVal(x, "x"));
    this.select(sliceAt(left), sliceAt(left + width));
  }

  private describe(plot: uPlot, track: Track, event: MouseEvent): void {
    const { clientX, clientY } = event;
    const box = plot.over.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const pause = track.shape === "pauses" && pauseAt(plot, this.slices, x, y);
    if (pause) {
      const title = `A pause of ${format.duration(pause.wallNs)}`;
      return showTip(clientX, clientY, title, [
        ["began at", `${format.seconds(pause.startNs)} s`],
        [keyed(pause.phase, "mostly"), pause.phase],
      ]);
    }
    const slice = this.slices[this.sliceOf(plot.posToVal(x, "x"))];
    const rows = layersOf(track).map((layer): [Child, string] => [
      keyed(layer.color, layer.name),
      track.format(layer.value(slice)),
    ]);
    showTip(
      clientX,
      clientY,
      format.range(slice),
      slice.isBlank ? [["no profiled process ran", ""]] : rows,
    );
  }

  private draw(): void {
    for (const plot of this.plots) plot.destroy();
    const targets = this.tracks.map((track) =>
      h("div", { role: "img", "aria-label": `${track.title} over time` }),
    );
    const rows = this.tracks.flatMap((track, index) => [
      h("div.track", {}, h("b", {}, track.title), h("small", {}, track.caption)),
      h(
        "div",
        {},
        targets[index],
        track.layers.length > 1 && track.shape !== "lanes" && legend(track),
      ),
    ]);
    fill(this.body, ...rows);
    this.plots = this.tracks.map((track, index) => {
      const isLast = index === this.tracks.length - 1;
      const plot = plotTrack(track, this.slices, targets[index], isLast, (dragged) =>
        this.selectDragged(dragged),
      );
      plot.over.onmousemove = (event) => this.describe(plot, track, event);
      plot.over.onmouseleave = hideTip;
      plot.over.ondblclick = () => choose({ from: "", to: "" });
      return plot;
    });
  }
}

export const timelinePanel = (whole: View): Panel => new Timeline(whole);
