import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { choose, frame, pageTest, tableOf, texts, tipOf } from "./browser";
import { cellsOf, shell } from "./fixtures";

/** Each total, sentence and row of the command is on the page. Returns the rows. */
async function checkDiff(page: Page, command: string): Promise<Record<string, string>[]> {
  const text = shell(`gcblame diff --top 15 ${command}`);
  const lines = cellsOf(text);
  const totals = await page.$$eval("#totals dl > div", (all) =>
    all.map((total) =>
      [...total.querySelectorAll("dt, b, small")].map((part) => part.textContent ?? ""),
    ),
  );
  const first = lines.findIndex(([name]) => name === "Whole program") + 1;
  assert.deepEqual(
    totals.map((parts) => parts.flatMap((part) => part.split(/ → |, /))),
    lines.slice(first, first + 7),
  );
  for (const sentence of await texts(page, "#table h3, #table .aside"))
    assert.ok(text.includes(sentence), sentence);
  const rows = await tableOf(page, "table");
  assert.deepEqual(
    rows.map((row) => Object.values(row).filter((cell) => cell && cell !== "exact")),
    lines.filter(([change]) => /^[+-]\d/.test(change)),
  );
  return rows;
}

pageTest("a comparison names its files, and colours only what changed", "diff", async (page) => {
  assert.deepEqual(await texts(page, ".command code"), ["phases.gcb", "extra.gcb"]);
  const [row] = await checkDiff(page, "phases.gcb extra.gcb");
  assert.deepEqual([row.Change, row.Function, row.remark], ["+4,000,000", "Phases.extra", "new"]);
  assert.match((await frame(page, "Phases.extra").getAttribute("fill")) ?? "", /more/);
  assert.doesNotMatch((await frame(page, "Phases.churn").getAttribute("fill")) ?? "", /more|less/);
  await choose(page, "Before");
  assert.equal(await frame(page, "Phases.extra").count(), 0);
  await choose(page, "GC time");
  await checkDiff(page, "--metric gc phases.gcb extra.gcb");
});

pageTest("it says what was selected, and what is gone", "diff_back", async (page) => {
  assert.match(await page.innerText(".heading"), /--focus Phases/);
  assert.match(await page.innerText(".notes"), /Before: Only from[^]*After: Only from/);
  const rows = await checkDiff(page, "--focus Phases --from 0.1 extra.gcb phases.gcb");
  assert.equal(rows.find((row) => row.Function === "Phases.extra")?.remark, "gone");
});

pageTest("an exact change inside a library is no noise", "diff_library", async (page) => {
  await checkDiff(page, "map2000.gcb map1700.gcb");
  await choose(page, "Allocating lines");
  const [row] = await checkDiff(page, "--by line map2000.gcb map1700.gcb");
  assert.deepEqual([row.Change, row["±"], row.Function], ["-90,000", "exact", "Stdlib.List.map"]);
  assert.match((await frame(page, "Stdlib.List.map").getAttribute("fill")) ?? "", /less/);
  await frame(page, "Stdlib.List.map").hover();
  assert.equal((await tipOf(page))["Its own, under all callers"], "-90,000 exactly (-15%)");
});
