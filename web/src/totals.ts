// The counted figures of some slices, as src/analysis/summary.c makes them.
import { type Counters, counters, type Phase, phases, type Slice } from "./data";

export interface Domain {
  number: number;
  words: number;
  promoted: number;
  gc_ns: number;
  sync_ns: number;
  stopped_ns: number;
}

export interface Totals extends Counters {
  gc_ns: number;
  words: number;
  phases_ns: Record<Phase, number>;
  heap_peak_words: number;
  /** Null if there was no pause. */
  pause_ns: { median: number; p99: number; longest: number } | null;
  domains: Domain[];
}

export const sum = <Item>(items: readonly Item[], value: (item: Item) => number): number =>
  items.reduce((total, item) => total + value(item), 0);

export const largest = <Item>(items: readonly Item[], value: (item: Item) => number): number =>
  items.reduce((most, item) => Math.max(most, value(item)), 0);

export const gcNs = (slice: Slice): number => sum(phases, (phase) => slice.phases_ns[phase]);

/** Without lines, words are read only at collections. */
export const hasReadWords = (some: Counters): boolean => some.minor_collections > 0 || !some.cpu_ns;

function pausePercentiles(slices: Slice[]): Totals["pause_ns"] {
  const buckets = new Map<number, number>();
  for (const { pause_buckets: table } of slices)
    table.floor_ns.forEach((ns, row) =>
      buckets.set(ns, (buckets.get(ns) ?? 0) + table.pauses[row]),
    );
  const sorted = [...buckets].sort(([a], [b]) => a - b);
  const all = sum(sorted, ([, pauses]) => pauses);
  if (!all) return null;
  const at = (fraction: number) => {
    let left = Math.ceil(fraction * all);
    return sorted.find(([, pauses]) => (left -= pauses) <= 0)?.[0] ?? NaN;
  };
  const longest = largest(slices, (slice) => slice.longest_pause_ns);
  return { median: at(0.5), p99: at(0.99), longest };
}

function domainsOf(slices: Slice[]): Domain[] {
  const length = largest(slices, (slice) => slice.domains.words.length);
  return Array.from({ length }, (_, number) => {
    const of = (key: keyof Slice["domains"]) =>
      sum(slices, (slice) => slice.domains[key].at(number) ?? 0);
    const times = { gc_ns: of("gc_ns"), sync_ns: of("sync_ns"), stopped_ns: of("stopped_ns") };
    return { number, words: of("words"), promoted: of("promoted"), ...times };
  });
}

export function totalsOf(slices: Slice[]): Totals {
  const added = <Key extends string>(
    keys: readonly Key[],
    of: (slice: Slice, key: Key) => number,
  ) =>
    Object.fromEntries(keys.map((key) => [key, sum(slices, (slice) => of(slice, key))])) as Record<
      Key,
      number
    >;
  const counted = added(counters, (slice, key) => slice[key]);
  return {
    ...counted,
    gc_ns: sum(slices, gcNs),
    words: counted.minor_words + counted.direct_words,
    phases_ns: added(phases, (slice, phase) => slice.phases_ns[phase]),
    heap_peak_words: largest(slices, (slice) => slice.heap_peak_words),
    pause_ns: pausePercentiles(slices),
    domains: domainsOf(slices),
  };
}
