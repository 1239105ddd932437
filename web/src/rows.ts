// Costs by line or function. Those of the whole recording are the report's own rows; those of a
// range are added up here, as src/analysis/groups.c would.
import type { CallTree } from "./call_tree";
import { eachStep, exactness, type Grouping, type Report, type Slice } from "./data";
import type { Estimates } from "./estimate";
import { percent, shareOf } from "./format";
import type { Totals } from "./totals";

export interface Row {
  name: string;
  file: string;
  line: number;
  isLibrary: boolean;
  via: string;
  nature: string;
  gc: number;
  gcVariance: number;
  minor: number;
  direct: number;
  /** Whether its words rest on samples. */
  isEstimate: boolean;
  promoted: number;
  live: number;
  cpu: number;
  samples: number;
  /** Of a function, with its callees. */
  totalGc: number;
  totalWords: number;
  totalCpu: number;
}

export const wordsOf = (row: Row): number => row.minor + row.direct;

export function promotion(row: Row, totals: Totals): string {
  if (row.direct > row.minor) return "direct";
  if (!row.minor || !totals.minor_collections) return "";
  return row.samples ? percent(shareOf(row.promoted, row.minor)) : "?";
}

export const remark = (row: Row): string =>
  [row.via && `via ${row.via.replace(/^Stdlib\./, "")}`, row.nature].filter(Boolean).join(", ");

export function emptyRow({ places, strings }: Report, place: number): Row {
  return {
    name: strings[places.name[place]],
    file: strings[places.file[place]],
    line: places.line[place],
    isLibrary: !!places.is_library[place],
    via: "",
    nature: "",
    gc: 0,
    gcVariance: 0,
    minor: 0,
    direct: 0,
    isEstimate: false,
    promoted: 0,
    live: 0,
    cpu: 0,
    samples: 0,
    totalGc: 0,
    totalWords: 0,
    totalCpu: 0,
  };
}

export function addRow(total: Row, row: Row): void {
  total.gc += row.gc;
  total.gcVariance += row.gcVariance;
  total.minor += row.minor;
  total.direct += row.direct;
  total.isEstimate ||= row.isEstimate;
  total.promoted += row.promoted;
  total.live += row.live;
  total.cpu += row.cpu;
  total.samples += row.samples;
}

export function wholeRows(report: Report, grouping: Grouping): Row[] {
  const table = report.whole[grouping];
  const rows: Row[] = [];
  eachStep(table, (place, at) => {
    const row = emptyRow(report, place);
    row.via = report.strings[table.via[at]];
    row.nature = report.strings[table.nature[at]];
    row.gc = table.gc[at];
    row.gcVariance = table.gc_error[at] ** 2;
    row.minor = table.minor[at];
    row.direct = table.direct[at];
    row.isEstimate = !!table.is_estimate[at];
    row.promoted = table.promoted[at];
    row.live = table.live[at];
    row.cpu = table.cpu[at];
    row.samples = table.samples[at];
    row.totalGc = table.total_gc[at];
    row.totalWords = table.total_words[at];
    row.totalCpu = table.total_cpu[at];
    rows.push(row);
  });
  return rows;
}

interface RowSum {
  row: Row;
  sampledMinor: number;
  /** The cost through each library function; string 0 is the line itself. */
  routes?: Map<number, number>;
}

function finish({ row, sampledMinor, routes }: RowSum, strings: string[]): Row {
  row.promoted = row.minor * (shareOf(row.promoted, sampledMinor) || 0);
  if (routes) row.via = strings[[...routes].reduce((a, b) => (b[1] > a[1] ? b : a))[0]];
  return row;
}

export function rangeRows(
  report: Report,
  slices: Slice[],
  estimates: Estimates,
  by: "line" | "caller",
): Row[] {
  const { entries, sites } = report;
  const rowSums = new Map<number, RowSum>();
  const rowSumOf = (place: number) => {
    let rowSum = rowSums.get(place);
    if (!rowSum) rowSums.set(place, (rowSum = { row: emptyRow(report, place), sampledMinor: 0 }));
    return rowSum;
  };

  entries[by].forEach((place, entry) => {
    const [gc, words, minor] = [
      estimates.gc[entry],
      estimates.words[entry],
      estimates.minor[entry],
    ];
    if (!gc && !words && !estimates.live[entry] && !estimates.cpu[entry]) return;
    const rowSum = rowSumOf(place);
    const { row } = rowSum;
    row.gc += gc;
    row.gcVariance += estimates.gcVariance[entry];
    row.promoted += estimates.promoted[entry];
    row.live += estimates.live[entry];
    row.cpu += estimates.cpu[entry];
    row.samples += estimates.samples[entry];
    rowSum.sampledMinor += minor;
    if (words && entries.exact[entry] < exactness[by]) {
      row.minor += minor;
      row.direct += words - minor;
      row.isEstimate = true;
    }
    if (by === "caller") {
      // Words decide only between routes that have no GC time.
      const [routes, via] = [(rowSum.routes ??= new Map<number, number>()), entries.via[entry]];
      routes.set(via, (routes.get(via) ?? 0) + gc + 1e-6 * words);
    }
  });
  for (const { site_words: words } of slices) {
    eachStep(words, (site, at) => {
      if (!sites[by][site]) return;
      const { row } = rowSumOf(sites[by][site]);
      row.minor += words.minor[at];
      row.direct += words.direct[at];
    });
  }

  const whole = report.whole[`${by}s`];
  eachStep(whole, (place, at) => {
    const rowSum = rowSums.get(place);
    // "Boxed floats" holds for any range, but "73% direct" does not.
    const nature = report.strings[whole.nature[at]];
    if (rowSum && !/\d/.test(nature)) rowSum.row.nature = nature;
  });
  return [...rowSums.values()].map((rowSum) => finish(rowSum, report.strings));
}

export function rangeFunctions(
  report: Report,
  lines: Row[],
  estimates: Estimates,
  tree: CallTree,
): Row[] {
  const [gc, words, cpu] = [estimates.gc, estimates.words, estimates.cpu].map((values) =>
    tree.calleeCosts(values),
  );
  const rows = new Map<string, Row>();
  eachStep(report.whole.functions, (place) => {
    const [row, name] = [emptyRow(report, place), report.places.name[place]];
    [row.totalGc, row.totalWords, row.totalCpu] = [gc[name], words[name], cpu[name]];
    rows.set(row.name, row);
  });
  for (const line of lines) {
    const row = rows.get(line.name) ?? { ...emptyRow(report, 0), name: line.name };
    rows.set(line.name, row);
    addRow(row, line);
    row.totalGc += line.gc;
    row.totalWords += wordsOf(line);
    row.totalCpu += line.cpu;
  }
  return [...rows.values()].filter((row) => row.totalGc + row.totalWords + row.totalCpu + row.live);
}
