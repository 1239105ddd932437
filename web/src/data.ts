// What src/output/html/*.c put in a page, and what the engine in src/page answers.
// A figure that was not measured is NaN. Shares go from 0 to 1.

export const phases = ["minor", "mark", "sweep", "compact", "sync", "other"] as const;
export type Phase = (typeof phases)[number];

/** In the order of page_metrics. */
export const metrics = ["gc", "words", "promoted", "live", "cpu"] as const;
export type Metric = (typeof metrics)[number];

/** In the order of enum grouping. */
export const groupings = ["callers", "lines", "functions", "modules"] as const;
export type Grouping = (typeof groupings)[number];

export const nodeKinds = ["own", "library", "native", "gc", "other"] as const;

/** The file is "" if it is unknown. */
export interface Place {
  file: string;
  line: number;
}

export interface Pause {
  startNs: number;
  wallNs: number;
  phase: Phase;
}

export interface Slice {
  fromNs: number;
  toNs: number;
  /** No profiled process ran. */
  isBlank: boolean;
  phases: Record<Phase, number>;
  allocatedPerS: number;
  promotedPerS: number;
  heapBytes: number;
  /** In bytes, of the process that had most. `live` is within `heap`. */
  memory: Record<
    "resident" | "heap" | "live" | "offHeap" | "stacks" | "minorHeap" | "other",
    number
  >;
  /** By domain. */
  stopped: Float64Array;
  /** The longest of those that are counted here. */
  pauses: Pause[];
}

/** An array for each column. Node 0 is the root, and a parent comes before its children. */
export interface Tree {
  names: string[];
  parent: Uint32Array;
  name: Uint32Array;
  kind: Uint32Array;
}

export interface TreeCosts {
  own: Float64Array;
  /** What a share is a share of. */
  whole: number;
}

export interface Totals {
  processes: number;
  cpuNs: number;
  gcNs: number;
  finaliserNs: number;
  stoppedNs: number;
  shareOfCpu: number;
  shareOfWall: number;
  phases: Record<Phase, number>;
  minorCollections: number;
  majorCycles: number;
  compactions: number;
  words: number;
  directWords: number;
  promotedWords: number;
  heapPeakBytes: number;
}

export type Program = Totals & { name: string };
export type Domain = Record<
  "number" | "words" | "promotedWords" | "gcNs" | "syncNs" | "stoppedNs",
  number
>;

export interface LongPause extends Pause, Place {
  domain: number;
  reason: string;
  program: string;
  pid: number;
  name: string;
}

export interface Finding extends Place {
  /** The cause, and on a new line the remedy. */
  text: string;
  name: string;
}

export interface Overview extends Totals {
  /** As --from and --to, with 0 for one that is left out. */
  fromNs: number;
  toNs: number;
  wallNs: number;
  isWholeRecording: boolean;
  hasLines: boolean;
  isSampled: boolean;
  medianPauseNs: number;
  p99PauseNs: number;
  longestPauseNs: number;
  blamedShare: number;
  unblamedShare: number;
  /** Says which dependencies are charged to their callers, or is "". */
  folding: string;
  samples: number;
  tracedWords: number;
  metrics: Metric[];
  findings: Finding[];
  notes: string[];
  /** Sentences: where memory was at its peak, or ""; how to get more samples. */
  memory: string;
  moreSamples: string;
  programs: Program[];
  domains: Domain[];
  pauses: LongPause[];
}

/** `gc` and `cpu` are shares. Errors are standard errors, and 0 for what is exact. */
export interface Cost {
  gc: number;
  gcError: number;
  words: number;
  wordsError: number;
  promoted: number;
  live: number;
  cpu: number;
  /** A bit for each of `metrics` that rests on too few samples. */
  unsure: number;
}

export interface Row extends Cost, Place {
  position: number;
  name: string;
  saving: number;
  savingLabel: string;
  totalGc: number;
  totalWords: number;
  totalCpu: number;
}

/** The most GC time first, and then the most words. */
export interface Rows {
  count: number;
  first: Row[];
}

export interface Labels {
  promotion: string;
  remark: string;
}

export interface Margin extends Cost {
  line: number;
  ownWords: number;
  ownWordsError: number;
  libraryWords: number;
  promotion: string;
}

export interface Margins {
  gc: number;
  lines: Margin[];
}

/** Its bytes are its own, without those of the frames whose parent it is. */
export interface HolderFrame extends Place {
  name: string;
  /** 1 + the position of an earlier frame, or 0. */
  parent: number;
  heapBytes: number;
  offHeapBytes: number;
  marking: number;
  grownBytes: number;
}

export interface Holders {
  atNs: number;
  earlierNs: number;
  pid: number;
  residentBytes: number;
  parts: string;
  frames: HolderFrame[];
}

export interface Description {
  command: string;
  cpuEvent: string | null;
  focus: string | null;
}

export interface SourceFile {
  file: string;
  /** The index of `file` among the profile's strings. */
  string: number;
  warning: string | null;
  lines: string[];
}

export interface Report extends Description {
  kind: "report";
  version: string;
  facts: string[];
  reportCommand: string;
  startedUnixMs: number | null;
  hasSourceRoot: boolean;
  sources: SourceFile[];
  sourceNotes: string[];
}

/** An array for each column. Names are indexes into `strings`. */
export type Table<Column extends string> = Record<Column, number[]>;

export interface Side extends Description {
  file: string;
  notes: string[];
}

export interface ChangedLine extends Place {
  name: string;
  remark: string;
  values: Record<"before" | "after" | "error", number>;
  cells: Record<"change" | "before" | "after" | "error", string>;
}

export interface Sheet {
  heading: string;
  lines: ChangedLine[];
  notes: string[];
}

export interface Comparison {
  /** Each is followed by its callees. */
  nodes: Table<"depth" | "name" | "before" | "after" | "error" | "isReal">;
  /** The functions whose own figure is counted, and has changed. */
  exact: Table<"name" | "before" | "after">;
  sheets: Record<"callers" | "lines", Sheet>;
}

export interface Diff {
  kind: "diff";
  version: string;
  strings: string[];
  before: Side;
  after: Side;
  selection: string | null;
  totals: Record<"name" | "before" | "after" | "change" | "verdict", string>[];
  metrics: Partial<Record<Metric, Comparison>>;
}

/** What page.c put in the element of that id. */
export function embedded(id: "data" | "engine" | "profile"): Response {
  const text = atob(document.getElementById(id)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}
