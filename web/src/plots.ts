// Draws the timeline's tracks.
import uPlot from "uplot";
import { type Pause, phases, type Slice } from "./data";
import { cssValue } from "./dom";
import { sum } from "./lists";
import type { Layer, Track } from "./tracks";

const AXIS_HEIGHT = 26;
const color = (name: string) => cssValue(`--${name}`);

type Series = [uPlot.Series, (number | null)[]];

function seriesOf(track: Track, slices: Slice[]): Series[] {
  const isStack = track.shape === "stack";
  const paths =
    isStack || track.shape === "areas"
      ? uPlot.paths.stepped?.({ align: 1, alignGaps: 1 })
      : () => null;
  const series = (top: Layer, layers: Layer[], style: uPlot.Series): Series => [
    { stroke: color(top.color), points: { show: false }, paths, ...style },
    [...slices, slices[slices.length - 1]].map((slice) => {
      const known = layers.map((layer) => layer.value(slice)).filter(Number.isFinite);
      return known.length ? sum(known, (value) => value) : null;
    }),
  ];
  const all = track.layers.map((layer, index) =>
    isStack
      ? series(layer, track.layers.slice(0, index + 1), { fill: color(layer.color), width: 0 })
      : series(layer, [layer], { fill: `${color(layer.color)}38`, width: 1.5 }),
  );
  if (isStack) all.reverse();
  return track.line ? [...all, series(track.line, [track.line], { width: 1.2 })] : all;
}

/** A pause is counted where it ends, so its dot is there: a drag round the dot selects it. */
export const dotNs = (pause: Pause, slice: Slice): number =>
  Math.min(Math.max(pause.startNs + pause.wallNs, slice.fromNs), slice.toNs - 1);

function drawPauses(plot: uPlot, slices: Slice[]): void {
  const { ctx } = plot;
  const colors = Object.fromEntries(phases.map((phase) => [phase, color(phase)]));
  const isDense = sum(slices, (slice) => slice.pauses.length) > 300;
  const [pixel, floor] = [devicePixelRatio, plot.valToPos(0, "y", true)];
  for (const slice of slices) {
    for (const pause of slice.pauses) {
      const x = plot.valToPos(dotNs(pause, slice), "x", true);
      const y = plot.valToPos(pause.wallNs, "y", true);
      const start = Math.max(plot.valToPos(pause.startNs, "x", true), plot.bbox.left);
      const width = Math.max(x - start, pixel);
      ctx.fillStyle = colors[pause.phase];
      ctx.globalAlpha = isDense ? 0.12 : 0.3;
      ctx.fillRect(x + pixel / 2 - width, y, width, floor - y);
      ctx.globalAlpha = 1;
      ctx.beginPath();
      ctx.arc(x, y, (isDense && width < 4 * pixel ? 1.4 : 2.6) * pixel, 0, 2 * Math.PI);
      ctx.fill();
    }
  }
}

function drawLanes(plot: uPlot, slices: Slice[], track: Track): void {
  const { ctx, bbox } = plot;
  const height = bbox.height / track.layers.length;
  const x = (ns: number) => Math.round(plot.valToPos(ns, "x", true));
  track.layers.forEach((layer, lane) => {
    ctx.fillStyle = color(layer.color);
    for (const slice of slices.filter((slice) => layer.value(slice) >= 0)) {
      const [left, top] = [x(slice.fromNs), Math.round(bbox.top + lane * height)];
      ctx.globalAlpha = 0.1 + 0.9 * layer.value(slice);
      ctx.fillRect(left, top, x(slice.toNs) - left, Math.round(height - 2 * devicePixelRatio));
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
    size: 68,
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

export function plotTrack(
  track: Track,
  slices: Slice[],
  target: HTMLElement,
  isLast: boolean,
  onDrag: (plot: uPlot) => void,
): uPlot {
  const edges = [...slices.map((slice) => slice.fromNs), slices[slices.length - 1].toNs];
  const series = seriesOf(track, slices);
  const options: uPlot.Options = {
    width: target.clientWidth,
    height: track.height + (isLast ? AXIS_HEIGHT : 0),
    padding: [8, 14, isLast ? 0 : 6, 0],
    legend: { show: false },
    cursor: {
      y: false,
      points: { show: false },
      drag: { setScale: false, dist: 3 },
      sync: { key: "time" },
    },
    scales: {
      x: { time: false, range: [edges[0], edges[slices.length]] },
      y: { range: (_, __, most) => [0, track.shape === "lanes" ? 1 : most || 1] },
    },
    axes: axesOf(track, isLast),
    series: [{}, ...series.map(([style]) => style)],
    hooks: {
      setSelect: [onDrag],
      draw: [
        (plot) => {
          plot.ctx.save();
          if (track.shape === "pauses") drawPauses(plot, slices);
          if (track.shape === "lanes") drawLanes(plot, slices, track);
          plot.ctx.restore();
        },
      ],
    },
  };
  return new uPlot(options, [edges, ...series.map(([, values]) => values)], target);
}
