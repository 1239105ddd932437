// What each row of the timeline shows.
import { type Overview, phases, type Slice } from "./data";
import * as format from "./format";
import { largest } from "./lists";

export interface Layer {
  name: string;
  /** The name of a CSS variable. */
  color: string;
  /** NaN leaves the slice blank. */
  value: (slice: Slice) => number;
}

export interface Track {
  title: string;
  caption: string;
  height: number;
  /** Areas are drawn back to front; lanes go from 0 to 1, top to bottom. */
  shape: "stack" | "areas" | "pauses" | "lanes";
  layers: Layer[];
  /** Drawn over the layers. */
  line?: Layer;
  format: (value: number) => string;
}

function phaseTrack(whole: Overview): Track {
  return {
    title: "GC share",
    caption: "of CPU time",
    height: 96,
    shape: "stack",
    layers: phases
      .filter((phase) => whole.phases[phase])
      .map((phase) => ({ name: phase, color: phase, value: (slice) => slice.phases[phase] })),
    format: format.percent,
  };
}

function allocationTrack(whole: Overview): Track {
  return {
    title: "Allocation",
    caption: whole.hasLines ? "and promotion" : "between collections",
    height: 64,
    shape: "areas",
    layers: [
      { name: "allocated", color: "allocated", value: (slice) => slice.allocatedPerS },
      { name: "promoted", color: "mark", value: (slice) => slice.promotedPerS },
    ],
    format: (value) => (Number.isNaN(value) ? "not measured" : `${format.bytes(value)}/s`),
  };
}

function heapTrack(whole: Overview): Track {
  return {
    title: "Major heap",
    caption: whole.processes > 1 ? "largest process" : "size",
    height: 64,
    shape: "areas",
    layers: [{ name: "major heap", color: "live", value: (slice) => slice.heapBytes }],
    format: format.bytes,
  };
}

function memoryTrack(whole: Overview, slices: Slice[]): Track {
  const part = (name: string, color: string, of: (memory: Slice["memory"]) => number): Layer => ({
    name,
    color,
    value: ({ memory }) => (memory.resident >= 0 ? of(memory) : NaN),
  });
  const live = ({ live, heap }: Slice["memory"]) => Math.min(live, heap);
  const parts = [
    part("heap, live (estimated)", "live", live),
    part("heap, the rest", "heap", (memory) => memory.heap - (live(memory) || 0)),
    part("off-heap (estimated)", "allocated", (memory) => memory.offHeap),
    part("stacks", "sync", (memory) => memory.stacks),
    part("minor heap", "minor", (memory) => memory.minorHeap),
    part("other", "other", (memory) => memory.other),
  ];
  return {
    title: "Memory",
    caption: whole.processes > 1 ? "largest process" : "by part",
    height: 96,
    shape: "stack",
    layers: parts.filter((layer) => slices.some(layer.value)),
    line: part("resident", "text", (memory) => memory.resident),
    format: format.bytes,
  };
}

function pauseTrack(): Track {
  const value = (slice: Slice) => largest(slice.pauses, (pause) => pause.wallNs) || NaN;
  return {
    title: "Pauses",
    caption: "the longest",
    height: 72,
    shape: "pauses",
    layers: [{ name: "longest pause", color: "other", value }],
    format: format.duration,
  };
}

function laneTrack(whole: Overview, slices: Slice[]): Track {
  const lanes = largest(slices, (slice) => slice.stopped.length);
  const which = whole.processes > 1 ? "stopped, in the worst process" : "time stopped";
  return {
    title: "Domains",
    caption: whole.domains.length > lanes ? `${which}; the first ${lanes}` : which,
    height: 12 + lanes * (lanes > 8 ? 12 : 18),
    shape: "lanes",
    layers: Array.from({ length: lanes }, (_, number) => ({
      name: `domain ${number}`,
      color: "sync",
      value: (slice) => slice.stopped.at(number) ?? NaN,
    })),
    format: (value) => (Number.isNaN(value) ? "not started" : `${format.percent(value)} stopped`),
  };
}

export function tracksOf(whole: Overview, slices: Slice[]): Track[] {
  return [
    whole.gcNs > 0 && phaseTrack(whole),
    allocationTrack(whole),
    slices.some((slice) => slice.memory.resident)
      ? memoryTrack(whole, slices)
      : slices.some((slice) => slice.heapBytes) && heapTrack(whole),
    slices.some((slice) => slice.pauses.length) && pauseTrack(),
    whole.domains.length > 1 && laneTrack(whole, slices),
  ].filter((track) => !!track);
}
