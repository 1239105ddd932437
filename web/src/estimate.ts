// The sampled costs of some slices, by entry. They come from the analysis of the whole recording.
// For a range they are scaled, as `report --from --to` scales them, to what was counted there: first
// to each line's words, then to the promoted words and to the GC time of each driver.
import { eachStep, type Metric, part, type Report, type Slice } from "./data";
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

function scaleToRange(
  report: Report,
  slices: Slice[],
  parts: Float64Array[],
  samples: Float64Array,
) {
  const [minor, direct] = [parts[part.minor], parts[part.direct]];
  const ofMinor = lineScales(report, slices, "minor", minor, samples);
  const ofDirect = lineScales(report, slices, "direct", direct, samples);
  return parts.map((values, index) => {
    const isDirect = (entry: number) =>
      index === part.direct || (index >= part.firstDriver && direct[entry] > minor[entry]);
    const scaled = values.map(
      (value, entry) => value * (isDirect(entry) ? ofDirect : ofMinor)[entry],
    );
    if (index < part.promoted) return scaled;
    // Stacks that are out of focus have no entry, but take their share.
    const sampled =
      sum(slices, (slice) => slice.parts[index].sampled) - total(values) + total(scaled);
    const counted = Math.max(
      sum(slices, (slice) => slice.parts[index].counted),
      0,
    );
    return sampled >= 1 ? scaled.map((value) => (value * counted) / sampled) : scaled;
  });
}

export function estimate(report: Report, slices: Slice[]): Estimates {
  const samples = addedUp(report, slices, (slice) => slice.cells.samples);
  const recorded = slices[0].parts.map((_, index) =>
    addedUp(report, slices, (slice) => slice.parts[index].cells.value),
  );
  const isWhole = slices.length === report.slices.length;
  const parts = isWhole ? recorded : scaleToRange(report, slices, recorded, samples);
  const [recordedNs, blamedNs] = [recorded, parts].map((all) => {
    const drivers = all.slice(part.firstDriver);
    return samples.map((_, entry) => sum(drivers, (values) => values[entry]));
  });

  const live = new Float64Array(samples.length);
  for (const census of censusesOf(slices))
    census.entry.forEach((entry, row) => (live[entry] += census.words[row]));
  const forcedNs = addedUp(report, slices, (slice) => slice.cells.forced_ns);
  const variances = addedUp(report, slices, (slice) => slice.cells.gc_error_ns, 2);
  return {
    gc: blamedNs.map((ns, entry) => ns + forcedNs[entry]),
    gcVariance: variances.map(
      (each, entry) => each * (blamedNs[entry] / (recordedNs[entry] || 1)) ** 2,
    ),
    words: parts[part.minor].map((words, entry) => words + parts[part.direct][entry]),
    minor: parts[part.minor],
    promoted: parts[part.promoted],
    live,
    cpu: addedUp(report, slices, (slice) => slice.cells.cpu),
    samples,
  };
}
