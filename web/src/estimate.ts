// The sampled costs of some slices, by entry. They come from the analysis of the whole recording.
// For a range, each part is scaled to what was counted in that range, as `report --from --to` does.
import { eachStep, type Metric, part, type Report, type Slice } from "./data";
import { sum } from "./totals";

export type Estimates = Record<Metric | "minor" | "samples" | "gcVariance", Float64Array>;

function scalesOf(slices: Slice[]): number[] {
  return slices[0].parts.map((_, index) => {
    const sampled = sum(slices, (slice) => slice.parts[index].sampled);
    const counted = sum(slices, (slice) => slice.parts[index].counted);
    return sampled > 0 ? Math.max(counted, 0) / sampled : 1;
  });
}

function addCells(out: Estimates, { cells, parts }: Slice, scales: number[]): void {
  eachStep(cells, (entry, row) => {
    const scaled = (index: number) => parts[index].cells.value[row] * scales[index];
    let recordedNs = 0;
    let gcNs = 0;
    for (let index = part.firstDriver; index < parts.length; index++) {
      recordedNs += parts[index].cells.value[row];
      gcNs += scaled(index);
    }
    out.gc[entry] += gcNs + cells.forced_ns[row];
    if (recordedNs) out.gcVariance[entry] += ((cells.gc_error_ns[row] * gcNs) / recordedNs) ** 2;
    out.minor[entry] += scaled(part.minor);
    out.words[entry] += scaled(part.minor) + scaled(part.direct);
    out.promoted[entry] += scaled(part.promoted);
    out.cpu[entry] += cells.cpu[row];
    out.samples[entry] += cells.samples[row];
  });
}

/** The last of each process. */
export function censusesOf(slices: Slice[]): Slice["censuses"][string][] {
  return [...new Map(slices.flatMap((slice) => Object.entries(slice.censuses))).values()];
}

export function estimate(report: Report, slices: Slice[]): Estimates {
  const column = () => new Float64Array(report.entries.node.length);
  const out: Estimates = {
    gc: column(),
    gcVariance: column(),
    words: column(),
    minor: column(),
    promoted: column(),
    live: column(),
    cpu: column(),
    samples: column(),
  };
  const isWhole = slices.length === report.slices.length;
  const scales = isWhole ? slices[0].parts.map(() => 1) : scalesOf(slices);
  for (const slice of slices) addCells(out, slice, scales);
  for (const census of censusesOf(slices))
    census.entry.forEach((entry, row) => (out.live[entry] += census.words[row]));
  return out;
}
