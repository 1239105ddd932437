// Figures, spelled as src/output/figure.c spells them.
import { type Cost, type Metric, metrics } from "./data";

export const WORD_BYTES = 8;

/** Rounds a tie to even, as printf does. */
function fixed(value: number, hasTenths: boolean): string {
  const isTieAboveEven = (Math.abs(value) * (hasTenths ? 2 : 1)) % 2 === 0.5;
  return (isTieAboveEven ? value * (1 - 1e-12) : value).toFixed(hasTenths ? 1 : 0);
}

function scaled(value: number, units: string[]): string {
  if (Number.isNaN(value)) return "–";
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return fixed(value, unit > 0 && Math.abs(value) < 9.95) + units[unit];
}

export const count = (value: number): string => value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
export const rounded = (value: number): string => scaled(value, ["", "k", "M", "G", "T", "P"]);
export const bytes = (value: number): string =>
  scaled(value, [" B", " kB", " MB", " GB", " TB", " PB"]);
export const plural = (value: number, noun: string): string =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** A moment of the recording. */
export const seconds = (ns: number): string => (ns / 1e9).toFixed(3);

/** The same to the nanosecond, as --from and --to take it. */
export const exactSeconds = (ns: number): string => (ns / 1e9).toFixed(9).replace(/0{1,6}$/, "");

export const range = ({ fromNs, toNs }: { fromNs: number; toNs: number }): string =>
  `${seconds(fromNs)} s to ${toNs ? `${seconds(toNs)} s` : "the end"}`;

/** What follows a figure that rests on too few samples. */
export const doubt = (cost: Cost, metric: Metric): string =>
  cost.unsure & (1 << metrics.indexOf(metric)) ? "?" : "";

/** In full if they were counted, and else rounded and marked. */
export const words = (value: number, error: number): string =>
  error > 0 ? `~${rounded(value)}` : count(value);

export function duration(ns: number): string {
  if (ns === 0) return "0 s";
  if (Math.abs(ns) >= 9.95e9 && Math.abs(ns) < 99.95e9) return `${fixed(ns / 1e9, true)} s`;
  return scaled(ns, [" ns", " µs", " ms", " s"]);
}

export function percent(share: number): string {
  const value = 100 * share;
  if (Number.isNaN(value)) return "–";
  if (value > 0 && value < 0.05) return "<0.1%";
  if (value >= 99.5 && value < 100 - 1e-7) return `${fixed(Math.min(value, 99.9), true)}%`;
  return `${fixed(value, value !== 0 && Math.abs(value) < 9.95)}%`;
}

export const shareOf = (part: number, whole: number): number =>
  whole > 0 ? Math.min(part / whole, 1) : NaN;

export function metricName(metric: Metric, cpuEvent: string | null): string {
  const cpu = cpuEvent ?? "CPU";
  return { gc: "GC time", words: "Words", promoted: "Promoted", live: "Live", cpu }[metric];
}

export function amount(value: number, metric: Metric, cpuEvent: string | null): string {
  if (metric === "gc" || (metric === "cpu" && !cpuEvent)) return duration(value);
  return metric === "cpu" ? rounded(value) : `${rounded(value)} words`;
}

export const placeText = (file: string, line: number): string => (file ? `${file}:${line}` : "");

/** The time of day in the reader's zone. */
export function clock(unixMs: number): string {
  const date = new Date(unixMs);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}
