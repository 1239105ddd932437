// Charts over time, on which a drag selects the range that the rest of the page shows.
import uPlot from "uplot";
import { phases, type Slice } from "./data";
import { card, type Child, cssValue, fill, h, hideTip, onResize, showTip, swatch } from "./dom";
import * as format from "./format";
import { sum } from "./totals";
import { type Track, tracksOf } from "./tracks";
import type { Panel, Range, View } from "./view";

const AXIS_HEIGHT = 26;
const color = (name: string) => cssValue(`--${name}`);

function seriesOf(track: Track, slices: Slice[]): [uPlot.Series, (number | null)[]][] {
  const isStack = track.shape === "stack";
  const series = track.layers.map((layer, index): [uPlot.Series, (number | null)[]] => {
    const layers = track.layers.slice(isStack ? 0 : index, index + 1);
    const values = [...slices, slices[slices.length - 1]]
      .map((slice) => sum(layers, (below) => below.value(slice)))
      .map((value) => (Number.isFinite(value) ? value : null));
    const style: uPlot.Series = {
      stroke: color(layer.color),
      fill: color(layer.color) + (isStack ? "" : "38"),
      width: isStack ? 0 : 1.5,
      points: { show: false },
      paths: isStack || track.shape === "areas" ? uPlot.paths.stepped?.({ align: 1 }) : () => null,
    };
    return [style, values];
  });
  return isStack ? series.reverse() : series;
}

function drawPauses(plot: uPlot, slices: Slice[]): void {
  const { ctx } = plot;
  const colors = phases.map(color);
  const isDense = sum(slices, (slice) => slice.pauses.wall_ns.length) > 300;
  const [pixel, floor] = [devicePixelRatio, plot.valToPos(0, "y", true)];
  for (const { pauses } of slices) {
    pauses.wall_ns.forEach((ns, row) => {
      const x = plot.valToPos(pauses.start_us[row] * 1000, "x", true);
      const y = plot.valToPos(ns, "y", true);
      ctx.fillStyle = colors[pauses.phase[row]];
      ctx.globalAlpha = isDense ? 0.12 : 0.5;
      ctx.fillRect(x - pixel / 2, y, pixel, floor - y);
      ctx.globalAlpha = 1;
      ctx.beginPath();
      ctx.arc(x, y, (isDense ? 1.4 : 2.6) * pixel, 0, 2 * Math.PI);
      ctx.fill();
    });
  }
}

function drawLanes(plot: uPlot, slices: Slice[], track: Track): void {
  const { ctx, bbox } = plot;
  const height = bbox.height / track.layers.length;
  const x = (ns: number) => Math.round(plot.valToPos(ns, "x", true));
  track.layers.forEach((layer, lane) => {
    ctx.fillStyle = color(layer.color);
    for (const slice of slices.filter((slice) => layer.value(slice) >= 0)) {
      const [left, top] = [x(slice.from_ns), Math.round(bbox.top + lane * height)];
      ctx.globalAlpha = 0.1 + 0.9 * layer.value(slice);
      ctx.fillRect(left, top, x(slice.to_ns) - left, Math.round(height - 2 * devicePixelRatio));
    }
  });
  ctx.globalAlpha = 1;
}

function axesOf(track: Track, isLast: boolean): uPlot.Axis[] {
  const common = {
    stroke: color("muted"),
    font: `11px ${cssValue("--sans")}`,
    ticks: { show: false },
    grid: { stroke: color("grid"), width: 1 },
  };
  const time: uPlot.Axis = {
    ...common,
    size: isLast ? AXIS_HEIGHT : 0,
    space: 90,
    incrs: [6, 7, 8, 9, 10, 11, 12, 13, 14, 15].flatMap((power) =>
      [1, 2, 5].map((n) => n * 10 ** power),
    ),
    values: (_, ticks) => ticks.map((ns) => (isLast ? `${ns / 1e9} s` : "")),
  };
  const amount: uPlot.Axis = {
    ...common,
    size: 72,
    space: 22,
    values: (_, ticks) => ticks.map(track.format),
  };
  const lanes: uPlot.Axis = {
    ...amount,
    grid: { show: false },
    splits: () => track.layers.map((_, lane) => 1 - (lane + 0.45) / track.layers.length),
    values: () => track.layers.map((_, lane) => String(lane)),
  };
  return [time, track.shape === "lanes" ? lanes : amount];
}

class Timeline implements Panel {
  readonly element: HTMLElement;
  private readonly slices: Slice[];
  private readonly edges: number[];
  private readonly tracks: Track[];
  private readonly body = h("div.tracks");
  private readonly command = h("p.aside");
  private readonly from = h("select", { "aria-label": "Start of the range" });
  private readonly to = h("select", { "aria-label": "End of the range" });
  private plots: uPlot[] = [];
  private range: Range;

  constructor(
    whole: View,
    private readonly select: (range: Range) => void,
  ) {
    this.slices = whole.slices;
    this.range = whole.range;
    this.edges = [...whole.slices.map((slice) => slice.from_ns), whole.toNs];
    this.tracks = tracksOf(whole.report, whole.totals);
    const options = (edges: number[]) => edges.map((ns) => new Option(`${format.seconds(ns)} s`));
    fill(this.from, ...options(this.edges.slice(0, -1)));
    fill(this.to, ...options(this.edges.slice(1)));
    this.from.onchange = () => {
      const first = this.from.selectedIndex;
      select({ first, end: Math.max(this.range.end, first + 1) });
    };
    this.to.onchange = () => {
      const end = this.to.selectedIndex + 1;
      select({ first: Math.min(this.range.first, end - 1), end });
    };
    const advice = h("span.aside", {}, "drag across it to filter the whole page");
    const bounds = h("span.bounds", {}, this.from, "to", this.to);
    this.element = card("timeline", "Timeline", [advice, bounds], this.body, this.command);
    onResize(this.body, () => this.draw());
    addEventListener("themechange", () => this.plots.length && this.draw());
  }

  show(view: View): void {
    this.range = view.range;
    this.from.selectedIndex = view.range.first;
    this.to.selectedIndex = view.range.end - 1;
    const flags = `--from ${format.seconds(view.fromNs)} --to ${format.seconds(view.toNs)}`;
    const command = h(
      "code",
      {},
      `gcblame report ${flags}`,
      view.report.focus && ` --focus ${view.report.focus}`,
    );
    const note =
      " has the same counts. It weighs samples afresh, so its estimates can differ a little.";
    fill(this.command, ...(view.isWhole ? [] : [command, note]));
    if (!this.plots.length) this.draw();
    const [start, end] = [this.edges[0], this.edges[this.slices.length]];
    const position = (ns: number) => `${(100 * (ns - start)) / (end - start)}%`;
    this.body.classList.toggle("has-range", !view.isWhole);
    this.body.style.setProperty("--from", position(view.fromNs));
    this.body.style.setProperty("--to", position(view.toNs));
  }

  private sliceAt(plot: uPlot, left: number): number {
    const ns = plot.posToVal(left, "x");
    const index = this.slices.findIndex((slice) => ns < slice.to_ns);
    return index < 0 ? this.slices.length - 1 : index;
  }

  private selectDragged(plot: uPlot): void {
    const { left, width } = plot.select;
    if (!width) return;
    for (const each of this.plots) each.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    this.select({ first: this.sliceAt(plot, left), end: this.sliceAt(plot, left + width) + 1 });
  }

  private describe(plot: uPlot, track: Track, event: MouseEvent): void {
    const slice = this.slices[this.sliceAt(plot, event.offsetX)];
    const rows = track.layers.map((layer): [Child, string] => [
      h("span", {}, swatch(`var(--${layer.color})`), layer.name),
      track.format(layer.value(slice)),
    ]);
    const title = `${format.seconds(slice.from_ns)} s to ${format.seconds(slice.to_ns)} s`;
    showTip(event.clientX, event.clientY, title, rows);
  }

  private plot(track: Track, target: HTMLElement, width: number, isLast: boolean): uPlot {
    const series = seriesOf(track, this.slices);
    const options: uPlot.Options = {
      width,
      height: track.height + (isLast ? AXIS_HEIGHT : 0),
      padding: [8, 22, isLast ? 0 : 6, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        drag: { setScale: false, dist: 3 },
        sync: { key: "time" },
      },
      scales: {
        x: { time: false, range: [this.edges[0], this.edges[this.slices.length]] },
        y: { range: (_, __, most) => [0, track.shape === "lanes" ? 1 : most || 1] },
      },
      axes: axesOf(track, isLast),
      series: [{}, ...series.map(([style]) => style)],
      hooks: {
        setSelect: [(plot) => this.selectDragged(plot)],
        draw: [
          (plot) => {
            plot.ctx.save();
            if (track.shape === "pauses") drawPauses(plot, this.slices);
            if (track.shape === "lanes") drawLanes(plot, this.slices, track);
            plot.ctx.restore();
          },
        ],
      },
    };
    const plot = new uPlot(options, [this.edges, ...series.map(([, values]) => values)], target);
    plot.over.onmousemove = (event) => this.describe(plot, track, event);
    plot.over.onmouseleave = hideTip;
    plot.over.ondblclick = () => this.select({ first: 0, end: this.slices.length });
    return plot;
  }

  private draw(): void {
    for (const plot of this.plots) plot.destroy();
    const targets = this.tracks.map((track) =>
      h("div", { role: "img", "aria-label": `${track.title} over time` }),
    );
    const rows = this.tracks.flatMap((track, index) => [
      h("div.track", {}, h("b", {}, track.title), h("small", {}, track.caption)),
      targets[index],
    ]);
    fill(this.body, ...rows);
    const width = targets[0].clientWidth;
    this.plots = this.tracks.map((track, index) =>
      this.plot(track, targets[index], width, index === this.tracks.length - 1),
    );
  }
}

export const timelinePanel = (whole: View, select: (range: Range) => void): Panel =>
  new Timeline(whole, select);
