// What each row of the timeline shows.
import { phases, type Report, type Slice } from "./data";
import * as format from "./format";
import { hasReadWords, largest, sum, type Totals } from "./totals";

export interface Layer {
  name: string;
  /** The name of a CSS variable. */
  color: string;
  value: (slice: Slice) => number;
}

export interface Track {
  title: string;
  caption: string;
  height: number;
  /** Areas are drawn back to front; lanes go from 0 to 1, top to bottom. */
  shape: "stack" | "areas" | "pauses" | "lanes";
  layers: Layer[];
  format: (value: number) => string;
}

const MAX_LANES = 32;

function phaseTrack(totals: Totals): Track {
  const cpuNs = (slice: Slice) =>
    Math.max(
      slice.cpu_ns,
      sum(phases, (phase) => slice.phases_ns[phase]),
    );
  return {
    title: "GC share",
    caption: "of CPU time",
    height: 96,
    shape: "stack",
    layers: phases
      .filter((phase) => totals.phases_ns[phase])
      .map((phase) => ({
        name: phase,
        color: phase,
        value: (slice) => format.shareOf(slice.phases_ns[phase], cpuNs(slice)),
      })),
    format: format.percent,
  };
}

function allocationTrack(report: Report): Track {
  const rate = (slice: Slice, words: number) =>
    (words * format.WORD_BYTES * 1e9) / (slice.to_ns - slice.from_ns);
  const words = (slice: Slice) =>
    report.has_lines || hasReadWords(slice) ? slice.minor_words + slice.direct_words : NaN;
  return {
    title: "Allocation",
    caption: "and promotion",
    height: 64,
    shape: "areas",
    layers: [
      { name: "allocated", color: "allocated", value: (slice) => rate(slice, words(slice)) },
      { name: "promoted", color: "mark", value: (slice) => rate(slice, slice.promoted_words) },
    ],
    format: (value) => `${format.bytes(value)}/s`,
  };
}

function heapTrack(report: Report): Track {
  const value = (slice: Slice) => (slice.heap_words || NaN) * format.WORD_BYTES;
  const processes = sum(report.programs, (program) => program.processes);
  return {
    title: "Major heap",
    caption: processes > 1 ? "largest process" : "size",
    height: 64,
    shape: "areas",
    layers: [{ name: "major heap", color: "heap", value }],
    format: format.bytes,
  };
}

function pauseTrack(): Track {
  const value = (slice: Slice) => largest(slice.pauses.wall_ns, (ns) => ns) || NaN;
  return {
    title: "Pauses",
    caption: "the longest",
    height: 72,
    shape: "pauses",
    layers: [{ name: "longest pause", color: "other", value }],
    format: format.duration,
  };
}

function laneTrack(totals: Totals): Track {
  const domains = totals.domains.slice(0, MAX_LANES);
  return {
    title: "Domains",
    caption: totals.domains.length > MAX_LANES ? `stopped, first ${MAX_LANES}` : "time stopped",
    height: 12 + domains.length * (domains.length > 8 ? 12 : 18),
    shape: "lanes",
    layers: domains.map(({ number }) => ({
      name: `domain ${number}`,
      color: "sync",
      value: ({ domains: { stopped_ns: stopped, words }, process_wall_ns: wallNs }) =>
        stopped[number] || words[number] ? format.shareOf(stopped[number], wallNs) : NaN,
    })),
    format: (value) => (Number.isNaN(value) ? "idle" : `${format.percent(value)} stopped`),
  };
}

export function tracksOf(report: Report, totals: Totals): Track[] {
  return [
    totals.gc_ns > 0 && phaseTrack(totals),
    allocationTrack(report),
    report.slices.some((slice) => slice.heap_words) && heapTrack(report),
    !!totals.pause_ns && pauseTrack(),
    totals.domains.length > 1 && laneTrack(totals),
  ].filter((track) => !!track);
}
