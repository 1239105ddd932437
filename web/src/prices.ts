// GC time in a range, by the windows and prices of src/analysis/blame.c.
import { type Driver, eachStep, type Slice } from "./data";
import { sum } from "./totals";

/** Of one process in one slice. */
interface Account {
  costNs: number;
  amount: number;
  samples: number;
  cycleEnds: number;
  nsPerUnit: number;
}

/** A window closes as soon as both it and what follows it can set a price. */
function setPrices(accounts: Account[], driver: Driver): void {
  const canSetPrice = (some: Account[]) =>
    sum(some, (account) => account.samples) >= driver.min_samples &&
    sum(some, (account) => account.cycleEnds) >= driver.min_cycle_ends;
  for (let first = 0, end = 1; end <= accounts.length; end++) {
    const window = accounts.slice(first, end);
    if (end < accounts.length && !(canSetPrice(window) && canSetPrice(accounts.slice(end))))
      continue;
    const costNs = Math.max(
      sum(window, (account) => account.costNs),
      0,
    );
    const amount = sum(window, (account) => account.amount);
    for (const account of window) account.nsPerUnit = amount > 0 ? costNs / amount : 0;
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
  const byProcess = new Map<number, Account[]>();
  const charges: { entry: number; amount: number; account: Account }[] = [];
  for (const { cells, drivers } of slices) {
    const {
      accounts,
      cells: { amount: amounts },
    } = drivers[index];
    const ofSlice = new Map<number, Account>();
    accounts.process.forEach((process, row) => {
      const account = {
        costNs: accounts.cost_ns[row],
        amount: accounts.amount[row],
        samples: accounts.samples[row],
        cycleEnds: accounts.cycle_ends[row],
        nsPerUnit: 0,
      };
      ofSlice.set(process, account);
      byProcess.set(process, [...(byProcess.get(process) ?? []), account]);
    });
    eachStep(cells, (entry, row) => {
      const account = amounts[row] > 0 && ofSlice.get(cells.process[row]);
      if (!account) return;
      const amount = amounts[row] * scaleOf(entry);
      account.amount += amount - amounts[row];
      charges.push({ entry, amount, account });
    });
  }
  for (const accounts of byProcess.values()) setPrices(accounts, slices[0].drivers[index]);
  for (const { entry, amount, account } of charges) gcNs[entry] += amount * account.nsPerUnit;
}
