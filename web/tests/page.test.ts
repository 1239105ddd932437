import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { percent } from "../src/format";
import { choose, commandOf, frame, pageTest, tableOf, texts, visit } from "./browser";
import { checkHolders, checkSummary } from "./figures";
import { reportJson, shell } from "./fixtures";

const focused = (page: Page) =>
  page.evaluate(() => {
    const element = document.activeElement;
    return !element || element.matches("body")
      ? ""
      : new XMLSerializer().serializeToString(element);
  });

pageTest(
  "a line has one share of promoted words, wherever it is shown",
  "example",
  async (page) => {
    const [, promoted] =
      /(\S+) +Index\.add +index\.ml:14/.exec(shell("gcblame report example.gcb")) ?? [];
    // Of each 21 words, 7 are the buckets of a table that doubles, and skip the minor heap.
    assert.match(promoted, /^6[5-8]%$/);
    assert.equal((await tableOf(page, "table"))[0].Promoted, promoted);
    assert.equal(await page.innerText(".culprits .what small"), `${promoted} promoted`);
    const [, own, library, shown, , number] = await texts(page, ".line:nth-child(15) > span");
    assert.deepEqual([own, shown, number], ["3,600,000", promoted, "14"]);
    assert.match(library, /^~(8\.[6-9]|9\.[0-4])M$/);
  },
);

pageTest("findings come first, and lead to the source", "example", async (page) => {
  assert.match(await page.innerText("#summary > :first-child"), /^Index\.add \(index\.ml:14\)/);
  await page.click(".findings button");
  assert.equal(await page.innerText("#source .open"), "index.ml");
  assert.match(await page.innerText(".chosen"), /Hashtbl\.add/);
  assert.equal(await page.locator("#source .warning").count(), 0);
});

pageTest("the filter sees remarks", "example", async (page) => {
  await page.getByLabel("Filter rows").fill("via Hashtbl.add");
  const remarks = await texts(page, "#table .name em");
  assert.ok(remarks.length > 0 && remarks.every((remark) => remark.includes("via Hashtbl.add")));
  assert.equal((await texts(page, "#table .place bdi"))[0], "index.ml:14");
});

pageTest("the command is one that a shell runs", "quoted", async (page) => {
  const command = await commandOf(page);
  assert.equal(
    command,
    String.raw`gcblame report './-it'\''s.gcb' --focus 'Latin.(<!>)' --library 'Host*'`,
  );
  assert.match(shell(command), /Under Latin\.\(<!>\)/);
});

pageTest("a build's tables name programs, and follow the range", "build", async (page) => {
  assert.match((await tableOf(page, "pauses"))[0].Program, /^ocaml\w+\.opt \(\d+\)$/);
  assert.equal((await tableOf(page, "programs")).length, 3);
  await page.getByLabel("Start of the range").press("End");
  assert.ok((await tableOf(page, "programs")).length < 3);
  assert.doesNotMatch(await page.innerText("#programs"), /whole/);
});

pageTest("each of the top functions leads to its callers and callees", "ocamlopt", async (page) => {
  const { functions } = reportJson("gcblame report ocamlopt.gcb --top 10");
  await choose(page, "Functions");
  for (const [index, { name, total_share_of_gc: share }] of functions.entries()) {
    await page.locator("#table button.name").nth(index).click();
    assert.ok((await page.innerText(".function")).includes(`(${percent(share)}) with its callees`));
    const roots = await page.$$eval("#flame .flame", (all) =>
      all.map((flame) => flame.querySelector("g")?.getAttribute("name")),
    );
    assert.deepEqual(roots, [name, name]);
  }
  await page.getByRole("button", { name: "All functions" }).click();
  await page.getByLabel("Search functions").fill(functions[9].name);
  assert.ok((await texts(page, ".status button")).includes(functions[9].name));
});

pageTest("a function is not taken for one with a longer name", "mapping", async (page) => {
  await visit(page, { rows: "functions", metric: "words" });
  await page.getByRole("button", { name: "Stdlib.List.map", exact: true }).click();
  const callers = await page.$$eval(".around g", (all) =>
    all.map((each) => each.getAttribute("name")),
  );
  assert.deepEqual(callers, ["Stdlib.List.map", "Mapping.one", "Mapping"]);
  assert.match(await page.innerText(".function"), /600k words/);
});

pageTest(
  "source that was saved since has a warning, and quoted strings end",
  "mapping",
  async (page) => {
    assert.match(await page.innerText("#source .warning"), /newer than the profile/);
    assert.deepEqual((await texts(page, ".line .literal")).slice(0, 3), [
      '{|a " b|}',
      "{id|(* |} |id}",
      "100",
    ]);
  },
);

pageTest("a snapshot alone has holders, as a tree and a flame graph", "snapshot", async (page) => {
  await checkHolders(page, reportJson("gcblame report snapshot.gcb"));
  assert.match(await page.innerText(".holders"), /array of 3,000,000/);
  assert.match((await texts(page, "#holders .flame g")).join(), /array of 3,000,000/);
  assert.equal(await page.locator("#timeline, #cost").count(), 0);
});

pageTest("an address with nonsense in it shows all", "phases", async (page) => {
  await visit(page, {
    from: "900",
    to: "x",
    metric: "?",
    rows: "__proto__",
    file: "no",
    line: "-1.5",
    zoom: "A\nB",
  });
  assert.match(await page.innerText(".range"), /Nothing ran/);
  await checkSummary(page, shell("gcblame report phases.gcb"));
});

pageTest("the keyboard alone selects a range and zooms", "phases", async (page) => {
  await page.getByLabel("Start of the range").press("ArrowDown");
  await page.getByRole("button", { name: "Show all" }).press("Enter");
  await page.getByRole("radio", { name: "GC time" }).press("ArrowRight");
  await page.getByLabel("Search functions").press("Tab");
  for (const key of ["ArrowDown", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
  assert.match(await page.innerText("#flame .foot .status"), /^Phases\.churn · Words 48M/);
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.equal(await frame(page, "Phases.churn").count(), 0);
  await page.keyboard.press("Escape");
  assert.equal(await frame(page, "Phases.churn").count(), 1);
});

pageTest(
  "no button drops the focus, and one key leads back from source",
  "example",
  async (page) => {
    const press = async (name: string | RegExp) => {
      await page.getByRole("button", { name, disabled: false }).first().press("Enter");
      assert.ok(await focused(page), String(name));
    };
    await visit(page, { from: "0.1", zoom: "Indexer", function: "" });
    for (const name of [
      /^Show all$/,
      "Reset zoom",
      /Show all \d+ holders/,
      /Show more of \d\d rows/,
      "score.ml",
      /^Index\.add$/,
      "All functions",
    ])
      await press(name);
    const link = page.locator("#table button.place").nth(3);
    await link.press("Enter");
    assert.match((await focused(page)) ?? "", /^<div [^>]*class="listing"/);
    await page.keyboard.press("Escape");
    assert.ok(await link.evaluate((element) => element === document.activeElement));
  },
);

pageTest("names, lines and plots have room in a narrow window", "ocamlopt", async (page) => {
  for (const width of [600, 375]) {
    await page.setViewportSize({ width, height: 800 });
    await page.waitForFunction(
      (most) => Number(document.querySelector(".uplot")?.clientWidth) < most,
      width,
    );
    for (const [selector, least] of [
      ["#table td.name", 0.5],
      ["#table td.place", 0.3],
      ["#pauses td.name", 0.5],
      [".u-over", 0.6],
    ] as const) {
      const box = await page.locator(selector).first().boundingBox();
      assert.ok(box && box.width > least * width && box.x + box.width <= width, selector);
    }
  }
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
  assert.match((await texts(page, ".line"))[3], /3,000,000.*3 +Sys\.opaque_identity \(a, b\)$/);
  assert.equal(await page.locator("img").count(), 0);
});

pageTest("hostile names stay text in a comparison", "hostile_diff", async (page) => {
  assert.match(await page.innerText("#table"), /<img src=x onerror=alert\(1\)>/);
  assert.equal(await page.locator("img").count(), 0);
});

pageTest(
  "a profile of totals has no flame graph, and says how to get one",
  "stat",
  async (page) => {
    await checkSummary(page, shell("gcblame report stat.gcb"));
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
