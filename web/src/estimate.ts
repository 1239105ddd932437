// The sampled costs of some slices, by entry. They come from the analysis of the whole recording.
// For a range they are scaled to the words that were counted there, and priced by its own GC time,
// as `report --from --to` does.
import { eachStep, type Metric, part, type Report, type Slice } from "./data";
import { chargeDriver } from "./prices";
import { sum } from "./totals";

export type Estimates = Record<Metric | "minor" | "samples" | "gcVariance", Float64Array>;

/** As in src/analysis/strata.c: lines that expect fewer samples are scaled together. */
const MIN_EXPECTED_SAMPLES = 5;

const total = (values: Float64Array) => values.reduce((all, value) => all + value, 0);

function addedUp(report: Report, slices: Slice[], column: (slice: Slice) => number[], power = 1) {
  const sums = new Float64Array(report.entries.node.length);
  for (const slice of slices) {
    const values = column(slice);
    eachStep(slice.cells, (entry, row) => (sums[entry] += values[row] ** power));
  }
  return sums;
}

/** The last of each process. */
export function censusesOf(slices: Slice[]): Slice["censuses"][string][] {
  return [...new Map(slices.flatMap((slice) => Object.entries(slice.censuses))).values()];
}

/** By entry: what takes its sampled `words` to those that its line counted. */
function lineScales(
  { entries, places, sites }: Report,
  slices: Slice[],
  kind: "minor" | "direct",
  words: Float64Array,
  samples: Float64Array,
): Float64Array {
  const byLine = () => new Float64Array(places.line.length);
  const [counted, sampled, taken] = [byLine(), byLine(), byLine()];
  for (const { site_words: table } of slices)
    eachStep(table, (site, row) => (counted[sites.line[site]] += table[kind][row]));
  entries.line.forEach((line, entry) => {
    if (!words[entry] || !entries.exact[entry]) return;
    sampled[line] += words[entry];
    taken[line] += samples[entry];
  });

  const standsAlone = (line: number) =>
    sampled[line] > 0 &&
    (counted[line] * taken[line] >= MIN_EXPECTED_SAMPLES * sampled[line] ||
      Math.abs(counted[line] - sampled[line]) < 1);
  const pooled = (key: "counted" | "sampled", values: Float64Array) =>
    sum(slices, (slice) => slice.parts[part[kind]][key]) -
    values.reduce((all, value, line) => all + (standsAlone(line) ? value : 0), 0);
  const poolWords = pooled("sampled", sampled);
  const poolScale = poolWords >= 1 ? pooled("counted", counted) / poolWords : 1;
  return Float64Array.from(entries.line, (line, entry) =>
    entries.exact[entry] && standsAlone(line) ? counted[line] / sampled[line] : poolScale,
  );
}

type Sampled = Record<"minor" | "direct" | "promoted" | "gc", Float64Array>;

const times = (values: Float64Array, scales: Float64Array) =>
  values.map((value, entry) => value * scales[entry]);

function scaleToRange(
  report: Report,
  slices: Slice[],
  { minor, direct, promoted }: Sampled,
  samples: Float64Array,
): Sampled {
  const ofMinor = lineScales(report, slices, "minor", minor, samples);
  const ofDirect = lineScales(report, slices, "direct", direct, samples);
  const all = (key: "sampled" | "counted") =>
    sum(slices, (slice) => slice.parts[part.promoted][key]);
  // Stacks that are out of focus have no entry, but take their share.
  const sampled = all("sampled") - total(promoted) + total(times(promoted, ofMinor));
  const ofPromoted =
    sampled >= 1 ? ofMinor.map((scale) => (scale * all("counted")) / sampled) : ofMinor;
  const ofMajor = ofPromoted.map((scale, entry) =>
    direct[entry] > promoted[entry] ? ofDirect[entry] : scale,
  );

  const gc = new Float64Array(samples.length);
  slices[0].drivers.forEach(({ basis }, index) => {
    const scales = basis && { minor: ofMinor, major: ofMajor }[basis];
    chargeDriver(gc, slices, index, (entry) => scales?.[entry] ?? 1);
  });
  return {
    minor: times(minor, ofMinor),
    direct: times(direct, ofDirect),
    promoted: times(promoted, ofPromoted),
    gc,
  };
}

export function estimate(report: Report, slices: Slice[]): Estimates {
  const column = (key: keyof Slice["cells"], power = 1) =>
    addedUp(report, slices, (slice) => slice.cells[key], power);
  const words = (index: number) =>
    addedUp(report, slices, (slice) => slice.parts[index].cells.value);
  const [samples, forcedNs] = [column("samples"), column("forced_ns")];
  const recorded = {
    minor: words(part.minor),
    direct: words(part.direct),
    promoted: words(part.promoted),
    gc: column("gc_ns"),
  };
  const isWhole = slices.length === report.slices.length;
  const { minor, direct, promoted, gc } = isWhole
    ? recorded
    : scaleToRange(report, slices, recorded, samples);

  const live = new Float64Array(samples.length);
  for (const census of censusesOf(slices))
    census.entry.forEach((entry, row) => (live[entry] += census.words[row]));
  return {
    gc: gc.map((ns, entry) => ns + forcedNs[entry]),
    gcVariance: column("gc_error_ns", 2).map(
      (variance, entry) => variance * (gc[entry] / (recorded.gc[entry] || 1)) ** 2,
    ),
    words: minor.map((value, entry) => value + direct[entry]),
    minor,
    promoted,
    live,
    cpu: column("cpu"),
    samples,
  };
}
