// What a reader does first, in each browser.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { choose, commandOf, drag, frame, open, pageTest, tableOf, texts } from "./browser";
import { checkRange, checkSummary } from "./figures";
import { shell } from "./fixtures";

const widthOf = async (page: Page, name: string) =>
  (await frame(page, name).boundingBox())?.width ?? 0;

pageTest("it opens with the report's figures", "phases", (page) => checkRange(page, {}));

pageTest("a drag across the timeline filters everything else", "phases", async (page) => {
  await drag(page, "GC share", 0.003, 0.2);
  assert.match(await commandOf(page), /^gcblame report phases.gcb.* --to [\d.]+$/);
  await checkSummary(page, shell(await commandOf(page)));
  for (const panel of ["#culprits", "#flame", "#table", "#pauses"]) {
    assert.match((await page.textContent(panel)) ?? "", /Phases\.(early|churn)/);
    assert.doesNotMatch((await page.textContent(panel)) ?? "", /Phases\.late/);
  }
  assert.doesNotMatch((await texts(page, ".costly")).join(), /@late/);

  await page.getByRole("button", { name: "Show all" }).click();
  await checkSummary(page, shell("gcblame report phases.gcb"));
  assert.match((await texts(page, ".costly")).join(), /@late/);
});

pageTest("the flame graph switches, zooms, searches and inverts", "phases", async (page) => {
  await choose(page, "Words");
  const whole = await widthOf(page, "all");
  const [churn, early] = [await widthOf(page, "Phases.churn"), await widthOf(page, "Phases.early")];
  // Twelve million triples against 1.2 million pairs.
  assert.ok(Math.abs(early / churn / ((1.2 * 3) / (12 * 4)) - 1) < 0.1, `${early} and ${churn}`);

  await frame(page, "Phases.early").click();
  assert.ok(Math.abs((await widthOf(page, "Phases.early")) - whole) < 2);
  assert.equal(await frame(page, "Phases.churn").count(), 0);
  await page.getByRole("button", { name: "Reset zoom" }).click();

  await page.getByLabel("Search functions").fill("CHURN");
  assert.deepEqual(await texts(page, ".flame .match"), ["Phases.churn"]);
  assert.match(await page.innerText("#flame .foot .status"), /48M words/);
  await page.getByLabel("Search functions").fill("(");
  await page.getByLabel("Search functions").fill("nothing[");
  assert.match(await page.innerText("#flame .foot .status"), /No function here matches/);

  await page.getByLabel("Invert").check();
  assert.deepEqual((await texts(page, ".flame g")).slice(0, 2), ["all", "Phases.churn"]);
});

pageTest("the table sorts and filters, and leads to the source", "phases", async (page) => {
  const table = page.locator("#table");
  await table.getByRole("button", { name: "Words", exact: true }).click();
  assert.equal(await page.innerText("#table button.name"), "Phases.churn");
  assert.equal((await tableOf(page, "table"))[0].Words, "48,000,000");
  await table.getByRole("button", { name: "Function", exact: true }).click();
  const names = await texts(page, "#table button.name");
  assert.deepEqual(names, [...names].sort());
  await table.getByRole("button", { name: "Function", exact: true }).click();
  const reversed = await texts(page, "#table button.name");
  assert.deepEqual(reversed, [...reversed].sort().reverse());
  assert.notDeepEqual(reversed, names);

  await choose(page, "Allocating lines");
  await page.getByLabel("Filter rows").fill("early");
  assert.deepEqual(await texts(page, "#table button.name"), ["Phases.early"]);
  await page.click("#table button.place");
  assert.match(await page.innerText(".chosen"), /3,600,000[^]*@early/);
});

pageTest("an address brings a view back, and Back undoes a step", "phases", async (page) => {
  const view = () =>
    Promise.all(["#timeline code", "#flame", "#table", ".chosen"].map((part) => texts(page, part)));
  await drag(page, "GC share", 0.003, 0.3);
  await choose(page, "Words");
  await frame(page, "Phases.early").click();
  await page.getByLabel("Filter rows").pressSequentially("early");
  const beforeSource = await view();
  await page.click("#table button.place");
  const [address, sent] = [await page.evaluate(() => location.href), await view()];
  assert.notDeepEqual(sent, beforeSource);

  await page.evaluate(() => history.back());
  await page.waitForFunction(() => !document.querySelector(".chosen"));
  assert.deepEqual(await view(), beforeSource);
  await page.evaluate(() => history.back());
  await page.waitForFunction(() => !location.hash.includes("filter"));
  assert.equal(await page.getByLabel("Filter rows").inputValue(), "");

  await page.goto("about:blank");
  await open(page, address);
  assert.deepEqual(await view(), sent);
  assert.equal(await frame(page, "Phases.churn").count(), 0);
});
