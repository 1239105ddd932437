// GC time in a range, by the windows and prices of src/analysis/blame.c.
import { type Driver, eachStep, type Slice } from "./data";
import { sum } from "./totals";

/** Of one process in one slice. */
interface DriverSum {
  costNs: number;
  amount: number;
  samples: number;
  cycleEnds: number;
  nsPerUnit: number;
}

/** A window closes as soon as both it and what follows it can set a price. */
function setPrices(sums: DriverSum[], driver: Driver): void {
  const canSetPrice = (some: DriverSum[]) =>
    sum(some, (driverSum) => driverSum.samples) >= driver.min_samples &&
    sum(some, (driverSum) => driverSum.cycleEnds) >= driver.min_cycle_ends;
  for (let first = 0, end = 1; end <= sums.length; end++) {
    const window = sums.slice(first, end);
    if (end < sums.length && !(canSetPrice(window) && canSetPrice(sums.slice(end)))) continue;
    const costNs = Math.max(
      sum(window, (driverSum) => driverSum.costNs),
      0,
    );
    const amount = sum(window, (driverSum) => driverSum.amount);
    for (const driverSum of window) driverSum.nsPerUnit = amount > 0 ? costNs / amount : 0;
    first = end;
  }
}

/** Adds what each entry pays for one driver to `gcNs`, once its amounts are scaled by `scaleOf`. */
export function chargeDriver(
  gcNs: Float64Array,
  slices: Slice[],
  index: number,
  scaleOf: (entry: number) => number,
): void {
  const byProcess = new Map<number, DriverSum[]>();
  const charges: { entry: number; amount: number; driverSum: DriverSum }[] = [];
  for (const { cells, drivers } of slices) {
    const {
      sums,
      cells: { amount: amounts },
    } = drivers[index];
    const ofSlice = new Map<number, DriverSum>();
    sums.process.forEach((process, row) => {
      const driverSum = {
        costNs: sums.cost_ns[row],
        amount: sums.amount[row],
        samples: sums.samples[row],
        cycleEnds: sums.cycle_ends[row],
        nsPerUnit: 0,
      };
      ofSlice.set(process, driverSum);
      byProcess.set(process, [...(byProcess.get(process) ?? []), driverSum]);
    });
    eachStep(cells, (entry, row) => {
      const driverSum = amounts[row] > 0 && ofSlice.get(cells.process[row]);
      if (!driverSum) return;
      const amount = amounts[row] * scaleOf(entry);
      driverSum.amount += amount - amounts[row];
      charges.push({ entry, amount, driverSum });
    });
  }
  for (const sums of byProcess.values()) setPrices(sums, slices[0].drivers[index]);
  for (const { entry, amount, driverSum } of charges) gcNs[entry] += amount * driverSum.nsPerUnit;
}
