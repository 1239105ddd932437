import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { duration } from "../src/format";
import { commandOf, drag, pageTest, pointOn, tableOf, texts, tipOf } from "./browser";
import { reportJson, shell } from "./fixtures";

/** The edges of the slices, in seconds. */
async function edgesOf(page: Page): Promise<number[]> {
  const [first] = await texts(page, ".bounds select:first-child option");
  return [first, ...(await texts(page, ".bounds select:last-child option"))].map(parseFloat);
}

async function shareAt(page: Page, seconds: number): Promise<number> {
  const edges = await edgesOf(page);
  return (seconds - edges[0]) / (edges[edges.length - 1] - edges[0]);
}

async function tipAt(page: Page, track: string, seconds: number, y?: number) {
  await page.mouse.move(...(await pointOn(page, track, await shareAt(page, seconds), y)));
  return tipOf(page);
}

/** The tooltip of each slice that is wide enough to point at. */
async function tipsOf(page: Page, track: string) {
  const edges = await edgesOf(page);
  const tips = [];
  for (let i = 1; i < edges.length; i++) {
    const [from, to] = [edges[i - 1], edges[i]];
    if (to - from > (edges[edges.length - 1] - edges[0]) / 200)
      tips.push({ from, to, tip: await tipAt(page, track, (from + to) / 2) });
  }
  return tips;
}

const bytesOf = (text: string) =>
  parseFloat(text) * 1000 ** " kMG".indexOf(/(.)B/.exec(text)?.[1] ?? "");

pageTest("a long pause is seen while it lasts, and by its dot", "stall", async (page) => {
  const [{ start_s: start, wall_s: wall }] = reportJson("gcblame report stall.gcb").longest_pauses;
  const length = duration(Math.round(wall * 1e9));
  const { title, ...phases } = await tipAt(page, "GC share", start + wall / 2);
  const [from, to] = title.split(" s to ").map(parseFloat);
  const share = Object.values(phases).reduce((sum, each) => sum + (parseFloat(each) || 0), 0);
  const truth = reportJson(`gcblame report stall.gcb --from ${from} --to ${to}`).gc.share_of_cpu;
  // Each phase is rounded to a whole point at most.
  assert.ok(share > 50 && Math.abs(share - 100 * truth) <= Object.keys(phases).length / 2, title);

  assert.equal((await tipAt(page, "Pauses", start + wall, 0.02)).title, `A pause of ${length}`);
  assert.equal((await tipAt(page, "Pauses", start + wall / 2)).title, `A pause of ${length}`);
  const dot = await shareAt(page, start + wall);
  await drag(page, "Pauses", dot - 0.01, dot + 0.01);
  assert.match(await commandOf(page), /--from/);
  assert.equal((await tableOf(page, "pauses"))[0].Length, length);
});

pageTest("memory by part is the report's", "stall", async (page) => {
  const tips = await tipsOf(page, "Memory");
  const { from, to, tip } = tips[tips.length - 2];
  const text = shell(`gcblame report stall.gcb --from ${from} --to ${to}`);
  assert.match(text, new RegExp(`at ${tip.resident}: .*minor heap ${tip["minor heap"]}`));
  const sinceStart = shell(`gcblame report stall.gcb --to ${to}`);
  assert.ok(sinceStart.includes(`${tip["heap, live (estimated)"]})`), sinceStart);
  // An array, and two blocks of two words for each of its three million fields.
  assert.ok(Math.abs(bytesOf(tip["heap, live (estimated)"]) / (15e6 * 8) - 1) < 0.2);
});

pageTest("time in which nothing ran is blank", "gap", async (page) => {
  const blank = (await tipsOf(page, "Allocation")).filter(
    ({ tip }) => "no profiled process ran" in tip,
  );
  assert.equal(blank.length, 1);
  const [{ from, to }] = blank;
  assert.ok(to - from > 0.9);
  const columns = await Promise.all([(from + to) / 2, from / 2].map((at) => shareAt(page, at)));
  const isPainted = await page.$eval(
    "[aria-label='Memory over time']",
    (plot, shares) => {
      const [canvas, over] = [
        plot.querySelector("canvas"),
        plot.querySelector<HTMLElement>(".u-over"),
      ];
      if (!canvas || !over) return [];
      // A browser warns of a canvas that is read twice.
      const { data } = canvas
        .getContext("2d")
        ?.getImageData(0, over.offsetTop + over.offsetHeight - 6, canvas.width, 1) ?? { data: [] };
      return shares.map((share) => {
        const x = Math.round(over.offsetLeft + share * over.offsetWidth);
        return [3, 7, 11, 15, 19].every((alpha) => data[4 * x + alpha] > 0);
      });
    },
    columns,
  );
  assert.deepEqual(isPainted, [false, true]);
  await drag(page, "Allocation", columns[0] - 0.02, columns[0] + 0.02);
  assert.equal(await commandOf(page), "gcblame report gap.gcb");
});

for (const name of ["steady", "steady_stat"])
  pageTest(`${name}: words that no collection read make no spike`, name, async (page) => {
    const tips = await tipsOf(page, "Allocation");
    const bytes = tips.map(({ from, to, tip }) => bytesOf(tip.allocated) * (to - from));
    const total = bytes.reduce((sum, each) => sum + each, 0);
    assert.ok(Math.abs(total / (120_000 * 8) - 1) < 0.15, `${total} bytes`);
    // A batch is 48 kB, and the next comes 50 ms later at the soonest.
    tips.forEach(({ from, to }, i) =>
      assert.ok(bytes[i] <= 48_000 * ((to - from) / 0.05 + 2), `at ${from}`),
    );
  });

pageTest("a lane is of its own process, and computing is not being idle", "lanes", async (page) => {
  const tips = await tipsOf(page, "Domains");
  const stopped = ({ tip }: (typeof tips)[number]) => parseFloat(tip["domain 1"]) || 0;
  assert.ok(tips.some(({ tip }) => tip["domain 1"] === "0% stopped"));
  const worst = tips.reduce((a, b) => (stopped(b) > stopped(a) ? b : a));
  const { program } = reportJson("gcblame report lanes.gcb").programs[0];
  const own = reportJson(
    `gcblame report lanes.gcb --focus ${program} --from ${worst.from} --to ${worst.to}`,
  );
  const truth = (100 * own.domains[1].stopped_s) / (own.to_s - own.from_s);
  assert.ok(
    truth > 30 && Math.abs(stopped(worst) - Math.min(truth, 100)) <= 0.5,
    `${stopped(worst)} and ${truth}`,
  );
});
