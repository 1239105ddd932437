// What src/output/html/*.c put in a page. Times are in nanoseconds unless their name says otherwise.

/** An array for each column. Names, files and other text are indexes into `strings`. */
export type Table<Column extends string> = Record<Column, number[]>;

export const phases = ["minor", "mark", "sweep", "compact", "sync", "other"] as const;
export type Phase = (typeof phases)[number];

export type Metric = "gc" | "words" | "promoted" | "live" | "cpu";
export type Grouping = "callers" | "lines" | "functions";

export const nodeKinds = ["own", "library", "native", "gc", "other"] as const;

/** Whose words `sites` counts exactly, so that an entry's samples need not stand for them. */
export const exactness = { line: 1, caller: 2 };

/** The order of a slice's `parts`. */
export const part = { minor: 0, direct: 1, promoted: 2 };

/** What a slice has of one driver of the blame model: see src/analysis/blame.h. */
export interface Driver {
  /** The words that its amounts go with, if any. */
  basis: "minor" | "major" | null;
  min_samples: number;
  min_cycle_ends: number;
  sums: Table<"process" | "cost_ns" | "amount" | "samples" | "cycle_ends">;
  cells: Table<"amount">;
}

export const counters = [
  "cpu_ns",
  "finaliser_ns",
  "process_wall_ns",
  "stopped_ns",
  "minor_collections",
  "major_cycles",
  "compactions",
  "minor_words",
  "direct_words",
  "promoted_words",
  "samples",
  "cpu_samples",
  "sampled_cpu",
] as const;
export type Counters = Record<(typeof counters)[number], number>;

/** A `step` column holds the differences between the indexes of successive rows. */
export interface Slice extends Counters {
  from_ns: number;
  to_ns: number;
  heap_words: number;
  heap_peak_words: number;
  longest_pause_ns: number;
  phases_ns: Record<Phase, number>;
  domains: Table<"words" | "promoted" | "gc_ns" | "sync_ns" | "stopped_ns">;
  pause_buckets: Table<"floor_ns" | "pauses">;
  pauses: Table<"start_us" | "wall_ns" | "domain" | "phase" | "reason" | "place">;
  cells: Table<"step" | "process" | "samples" | "cpu" | "forced_ns" | "gc_ns" | "gc_error_ns">;
  drivers: Driver[];
  parts: { sampled: number; counted: number; cells: Table<"value"> }[];
  site_words: Table<"step" | "minor" | "direct">;
  /** By process. */
  censuses: Record<string, Table<"entry" | "words">>;
}

export type RowTable = Table<
  | "step"
  | "via"
  | "nature"
  | "gc"
  | "gc_error"
  | "minor"
  | "direct"
  | "is_estimate"
  | "promoted"
  | "live"
  | "cpu"
  | "samples"
  | "total_gc"
  | "total_words"
  | "total_cpu"
>;

export interface Description {
  command: string;
  cpu_event: string | null;
  focus: string | null;
  hints: string[];
  limits: string[];
}

export interface Report extends Description {
  kind: "report";
  version: string;
  strings: string[];
  facts: string[];
  wall_ns: number;
  has_lines: boolean;
  is_whole: boolean;
  traced_words: number;
  programs: { name: string; processes: number; cpu_ns: number; gc_ns: number; words: number }[];
  places: Table<"name" | "file" | "line" | "is_library">;
  whole: Record<Grouping, RowTable>;
  /** A node's parent is `back` rows before it. */
  nodes: Table<"back" | "name" | "kind">;
  has_rare_calls: boolean;
  entries: Table<"node" | "line" | "caller" | "via" | "exact">;
  sites: Table<"line" | "caller">;
  slices: Slice[];
  has_source_root: boolean;
  sources: { file: string; lines: string[] }[];
}

export interface Side extends Description {
  cpu_ns: number;
  gc_ns: number;
  words: number;
  promoted_words: number;
}

export interface Comparison {
  /** Each is followed by its callees. */
  nodes: Table<"depth" | "name" | "before" | "after" | "error" | "is_real">;
  lines: Table<"name" | "file" | "line" | "before" | "after" | "error">;
  changed_lines: number;
}

export interface Diff {
  kind: "diff";
  version: string;
  strings: string[];
  before: Side;
  after: Side;
  metrics: Partial<Record<Metric, Comparison>>;
}

export async function decode(base64: string): Promise<Report | Diff> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(json).json()) as Report | Diff;
}

/** Calls `visit` with the index that each row of a table with a `step` column stands for. */
export function eachStep(table: Table<"step">, visit: (index: number, row: number) => void): void {
  for (let row = 0, index = 0; row < table.step.length; row++) {
    index += table.step[row];
    visit(index, row);
  }
}
