import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { pageTest, texts } from "./browser";
import { reportText } from "./fixtures";

const frame = (page: Page, name: string) => page.locator(`.flame g[name="${name}"] rect`).first();
const widthOf = async (page: Page, name: string) =>
  (await frame(page, name).boundingBox())?.width ?? 0;
const choose = (page: Page, name: string) => page.getByRole("radio", { name, exact: true }).check();

async function checkAnswer(page: Page, report: string): Promise<void> {
  const [, share, time] = /GC took (\S+) of CPU \((.*?)\)/.exec(report) ?? [];
  const [, median, p99, longest] = /median (.*), p99 (.*), longest (.*)/.exec(report) ?? [];
  const [, words] = /Allocated (\S+ words)/.exec(report) ?? [];
  assert.equal(await page.innerText(".headline strong"), share);
  const shown = (await page.innerText("#cost")).replaceAll("µ", "u");
  for (const figure of [time, median, p99, longest, words])
    assert.ok(shown.includes(figure), figure);
}

pageTest("it opens with the report's answer", "phases", async (page) => {
  const report = reportText("phases");
  await checkAnswer(page, report);
  const [, share, name] = /of GC time.*\n\s*(\S+).*?(Phases\S*)/.exec(report) ?? [];
  assert.equal(await page.innerText(".culprits .share b"), share);
  assert.equal(await page.innerText(".culprits code"), name);
});

pageTest("a drag across the timeline filters everything else", "phases", async (page) => {
  await page.locator("#timeline").scrollIntoViewIfNeeded();
  const box = await page.locator(".u-over").first().boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + 2, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * 0.25, box.y + 10, { steps: 3 });
  await page.mouse.up();

  const flags = (await page.innerText("#timeline code")).split(" ").slice(2);
  await checkAnswer(page, reportText("phases", ...flags));
  for (const panel of ["#culprits", "#flame", "#table", "#pauses"]) {
    assert.match((await page.textContent(panel)) ?? "", /Phases\.(early|churn)/);
    assert.doesNotMatch((await page.textContent(panel)) ?? "", /Phases\.late/);
  }
  assert.doesNotMatch((await texts(page, ".costly")).join(), /@late/);

  await page.getByRole("button", { name: "Show all" }).click();
  await checkAnswer(page, reportText("phases"));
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
  assert.match(await page.innerText(".status"), /48M words/);
  await page.getByLabel("Search functions").fill("(");
  await page.getByLabel("Search functions").fill("nothing[");
  assert.match(await page.innerText(".status"), /No function here matches/);

  await page.getByLabel("Invert").check();
  assert.deepEqual((await texts(page, ".flame g")).slice(0, 2), ["all", "Phases.churn"]);
});

pageTest("the table sorts and filters, and leads to the source", "phases", async (page) => {
  const table = page.locator("#table");
  await table.getByRole("button", { name: "Words", exact: true }).click();
  assert.equal(await page.innerText("#table button.name"), "Phases.churn");
  assert.equal(await page.getAttribute("#table td:nth-child(3) span", "title"), "48,000,000");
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
  assert.match(await page.innerText(".chosen"), /3\.6M[^]*@early/);
});

pageTest("the keyboard alone selects a range and zooms", "phases", async (page) => {
  await page.getByLabel("Start of the range").press("ArrowDown");
  await page.getByRole("button", { name: "Show all" }).press("Enter");
  await page.getByRole("radio", { name: "GC time" }).press("ArrowRight");
  await page.getByLabel("Search functions").press("Tab");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  assert.match(await page.innerText(".status"), /^Phases\.churn · Words 48M/);
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.equal(await frame(page, "Phases.churn").count(), 0);
  await page.keyboard.press("Escape");
  assert.equal(await frame(page, "Phases.churn").count(), 1);
});

pageTest(
  "it follows the system's theme, has a switch, and fits a narrow window",
  "phases",
  async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    await page.waitForSelector("html[data-theme=dark]");
    assert.notEqual(await background(), light);
    await page.getByRole("button", { name: "Light" }).click();
    assert.equal(await background(), light);
    await page.setViewportSize({ width: 760, height: 800 });
    await page.waitForFunction(
      () => Number(document.querySelector(".flame svg")?.clientWidth) < 760,
    );
  },
);

pageTest("CPU samples have a flame graph and a column", "cpu", async (page) => {
  await choose(page, "CPU");
  await frame(page, "Phases.late").hover();
  assert.equal(await page.innerText(".tip dt"), "CPU");
  assert.ok((await texts(page, "#table th")).includes("CPU"));
});

pageTest("hostile names and odd source stay text", "hostile", async (page) => {
  await choose(page, "Words");
  await frame(page, "Latin.(<!>)").hover();
  assert.equal(await page.innerText(".tip strong"), "Latin.(<!>)");
  assert.match(await page.innerText("h1"), /'"<\/script><img src=x>'$/);
  const file = String.raw`<img src=x onerror=alert(1)>'; </script> \x1b[31m\xff.ml:1`;
  assert.ok((await texts(page, "#table .place")).includes(file));
  const lines = await texts(page, ".line code");
  assert.equal(lines.length, 4);
  assert.equal(lines[0], "(* café </script><img src=x onerror=alert(1)> *)");
  assert.match((await texts(page, ".line"))[3], /3\.0M.*3 +Sys\.opaque_identity \(a, b\)$/);
  assert.equal(await page.locator("img").count(), 0);
});

pageTest("hostile names stay text in a comparison", "hostile_diff", async (page) => {
  assert.match(await page.innerText("#table"), /<img src=x onerror=alert\(1\)>/);
  assert.equal(await page.locator("img").count(), 0);
});

pageTest("a comparison colours only what changed", "diff", async (page) => {
  assert.equal(await page.innerText("#table tbody td"), "+4.0M words");
  assert.equal(await page.innerText("#table code"), "Phases.extra");
  assert.match((await frame(page, "Phases.extra").getAttribute("fill")) ?? "", /more/);
  assert.doesNotMatch((await frame(page, "Phases.churn").getAttribute("fill")) ?? "", /more|less/);
  await choose(page, "Before");
  assert.equal(await frame(page, "Phases.extra").count(), 0);
});

pageTest(
  "a profile of totals has no flame graph, and says how to get one",
  "stat",
  async (page) => {
    await checkAnswer(page, reportText("stat"));
    assert.match(await page.innerText("main"), /totals only.*gcblame record/);
    assert.equal(await page.locator("#flame").count(), 0);
  },
);

pageTest("a program that never collects gets no share or percentile", "brief", async (page) => {
  assert.equal(await page.innerText(".headline strong"), "No GC");
  assert.match(await page.innerText("#cost"), /Median pause\s+–/);
  assert.doesNotMatch(await page.innerText("#culprits"), /promoted/);
  assert.match(await page.innerText("#table"), /brief\.ml:1/);
});
