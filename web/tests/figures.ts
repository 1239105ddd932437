// Compares what a page shows with what the command that it names prints.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { groupings } from "../src/data";
import * as format from "../src/format";
import { commandOf, tableOf, texts, visit } from "./browser";
import { cellsOf, type JsonReport, type JsonRow, reportJson, shell } from "./fixtures";

const { bytes, count, percent, rounded } = format;
const time = (seconds: number) => format.duration(Math.round(seconds * 1e9));
const ascii = (text: string) => text.replaceAll("µ", "u");
const shareIfAny = (share: number) => (share > 0 ? percent(share) : "");
const roughly = (words: number) => (words >= 0.5 ? `~${rounded(words)}` : "");
const placeOf = (row: JsonRow) => format.placeText(row.file || "", row.line);

/** Each pattern finds figures in the text, and the page must have them in the same roles. */
export async function checkSummary(page: Page, text: string): Promise<void> {
  const shown = ascii(await page.innerText("#cost")).replace(/\s+/g, " ");
  const pairs: [RegExp, string][] = [
    [/GC took (\S+) of CPU \((.*?)\)/, "$1 of CPU time went to the GC $2 of"],
    [/(?<=GC took.*[:,] )(\w+ \S+%)/g, "$1"],
    [/(\S+) minor collections?, (.*)/, "Collections $1 minor $2"],
    [
      /Paused for (\S+) of wall time: median (.*), p99 (.*), longest (.*)/,
      "Median pause $2 p99 $3 Longest pause $4 paused $1 of wall",
    ],
    [/Allocated (\S+ words) \((.*?)\)/, "Allocated $1 $2"],
    [/(?<=Allocated .*, )(\S+) promoted/, "Promoted $1"],
    [/(\S+) direct to the major heap/, "$1 direct to major"],
    [/heap peak (\S+ \w+)/, "Heap peak $1"],
    [/^(Memory .*peaked at .*)/m, "$1"],
  ];
  const expected = pairs.flatMap(([pattern, template]) =>
    [...text.matchAll(new RegExp(pattern, "gm"))].map((match) =>
      template.replace(/\$(\d)/g, (_, group: string) => match[Number(group)]),
    ),
  );
  assert.ok(expected.length >= 2, text);
  for (const phrase of expected) assert.ok(shown.includes(phrase), `${phrase} is not in ${shown}`);
}

/** The columns of the table of costs that are not in JSON are null. */
const costColumns: Record<string, ((row: JsonRow) => string) | null> = {
  "GC time": (row) => shareIfAny(row.share_of_gc),
  "±": (row) => shareIfAny(row.share_of_gc_error),
  "Would save": ({ would_save_share: share }) =>
    share < 0.005 ? "<1%" : share >= 0.995 ? ">99%" : share ? `${(100 * share).toFixed(0)}%` : "",
  "With callees": (row) => shareIfAny(row.total_share_of_gc),
  Words: (row) => (!row.words ? "" : row.words_error ? roughly(row.words) : count(row.words)),
  "± words": (row) => (row.words_error ? rounded(row.words_error) : ""),
  "Total words": (row) => roughly(row.total_words),
  Live: (row) => roughly(row.live_words),
  CPU: (row) => shareIfAny(row.share_of_cpu),
  "Total CPU": (row) => shareIfAny(row.total_share_of_cpu),
  Function: (row) => row.function ?? row.name,
  Module: (row) => row.name,
  Line: null,
  Promoted: null,
  remark: null,
};

/** Promotion, remarks and the marks of doubt are only in the text. */
function checkAgainstText(row: Record<string, string>, text: string[][], isLine: boolean): void {
  const name = row.Function ?? row.Module;
  const matches = text.filter(
    (line) => line.includes(name) && (!isLine || !row.Line || line.includes(row.Line)),
  );
  if (!row["GC time"]) return;
  // A line has a row for each library function that it calls.
  const shown = [row["GC time"], row.Promoted, isLine && row.remark];
  assert.ok(
    matches.some((cells) => shown.every((cell) => !cell || cells.includes(cell))),
    `${shown.join(" | ")} is not in ${matches.join("\n")}`,
  );
}

async function checkCosts(
  page: Page,
  range: Record<string, string>,
  command: string,
  json: JsonReport,
): Promise<void> {
  for (const grouping of groupings) {
    await visit(page, { ...range, rows: grouping });
    const rows = await tableOf(page, "table");
    const isLine = grouping === "callers" || grouping === "lines";
    const text = cellsOf(shell(`${command} --by ${grouping.slice(0, -1)} --sort gc --top 15`));
    assert.equal(rows.length, Math.min(json[grouping].length, 15));
    rows.forEach((row, index) => {
      const truth = json[grouping][index];
      for (const [title, cell] of Object.entries(row)) {
        assert.ok(title in costColumns, `nothing checks the column ${title}`);
        const expected = costColumns[title]?.(truth);
        if (expected !== undefined)
          assert.equal(cell.replace(/\?$/, ""), expected, `${title} of ${grouping} ${index}`);
      }
      if (isLine) assert.equal(row.Line, placeOf(truth));
      checkAgainstText(row, text, isLine);
    });
  }
}

async function checkCulprits(page: Page, { callers }: JsonReport): Promise<void> {
  const shown = async (selector: string) =>
    (await texts(page, `.culprits ${selector}`)).map((text) => text.replace(/[~?]/g, ""));
  const top = callers.slice(0, 6);
  assert.deepEqual(await shown(".place"), top.map(placeOf));
  assert.deepEqual(
    await shown(".share b"),
    top.map((row) => percent(row.share_of_gc)),
  );
  assert.deepEqual(
    await shown(".what b"),
    top.map((row) => (row.words ? `${rounded(row.words)} words` : "")),
  );
}

/** Walks down the widest frames, as the report's call tree begins. */
async function checkFlame(page: Page, { call_tree: tree }: JsonReport): Promise<void> {
  const path = tree.filter((node, index) => node.depth === index && node.total_share_of_gc > 0.01);
  const statuses = await page.$eval(
    "#flame > .flame",
    (flame, steps) =>
      Array.from({ length: steps }, () => {
        flame.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" }));
        return document.querySelector("#flame .foot .status")?.textContent ?? "";
      }),
    path.length,
  );
  assert.deepEqual(
    statuses.map((status) => /^(.*?) · GC time .*?\((.*?)\)/.exec(status)?.slice(1)),
    path.map((node) => [node.name, percent(node.total_share_of_gc)]),
  );
}

async function checkTable<Row>(
  page: Page,
  id: string,
  truth: Row[],
  cellsFor: (row: Row) => Record<string, string>,
): Promise<void> {
  if (!(await page.locator(`#${id}`).count())) return assert.ok(truth.length <= 1, id);
  const rows = await tableOf(page, id);
  assert.equal(rows.length, Math.min(truth.length, 8));
  rows.forEach((row, index) => assert.deepEqual(row, { ...row, ...cellsFor(truth[index]) }));
}

async function checkDetails(page: Page, json: JsonReport): Promise<void> {
  const words = (row: JsonRow) => rounded(row.minor_words + row.direct_major_words);
  await checkTable(page, "pauses", json.longest_pauses, (pause) => ({
    Length: time(pause.wall_s),
    At: `${pause.start_s.toFixed(3)} s`,
    Why: pause.reason,
  }));
  await checkTable(page, "domains", json.domains, (domain) => ({
    Words: words(domain),
    Promoted: rounded(domain.promoted_words),
    "GC time": time(domain.gc_cpu_s),
    "Of it, sync": time(domain.phases_s.sync),
    "Stood still": time(domain.stopped_s),
  }));
  await checkTable(page, "programs", json.programs, (program) => ({
    CPU: time(program.cpu_s),
    "GC time": time(program.gc.cpu_s),
    "Of CPU": percent(program.gc.share_of_cpu),
    Words: words(program.totals),
    "Heap peak": bytes(program.totals.heap_peak_words * 8),
    Processes: count(program.processes),
    Program: program.program,
  }));
}

export async function checkHolders(page: Page, { holders }: JsonReport): Promise<void> {
  const rows = await page.$$eval(
    ".holders > .held:not(.titles), .holders > details > summary",
    (all) => all.map((row) => [...row.children].slice(0, 3).map((cell) => cell.textContent)),
  );
  const size = (value: number) => (value ? bytes(value) : "");
  const expected = (holders || []).map((holder) => [
    size(holder.retained_words * 8),
    size(holder.retained_off_heap_bytes),
    percent(holder.share_of_marking),
  ]);
  assert.deepEqual(rows.slice(0, 4), expected.slice(0, 4));
}

/** `annotate` leaves out empty cells, and marks no estimate with a tilde. */
async function checkSource(page: Page, command: string, root: string): Promise<void> {
  const file = await page.innerText("#source .open");
  const text = shell(command.replace("report", `annotate --source-root ${root} ${file}`));
  const printed = new Map(
    text.split("\n").flatMap((line) => {
      const cells = line.includes("  |") ? line.split("  |")[0].trim().split(/ +/) : [];
      return cells.length ? [[cells.pop(), cells] as const] : [];
    }),
  );
  const lines = await page.$$eval(".line:not(.titles)", (all) =>
    all.map((line) =>
      [...line.querySelectorAll(":scope > span")].map((cell) => cell.textContent ?? ""),
    ),
  );
  assert.equal(lines.length, printed.size);
  for (const cells of lines) {
    const number = cells.pop();
    const shown = cells.filter(Boolean).map((cell) => cell.replace("~", ""));
    assert.deepEqual(shown, printed.get(number), `${file}:${number}`);
  }
}

export async function checkRange(
  page: Page,
  range: Record<string, string>,
  sourceRoot?: string,
): Promise<void> {
  await visit(page, range);
  const command = await commandOf(page);
  const json = reportJson(`${command} --sort gc --top 15`);
  await checkSummary(page, shell(command));
  assert.deepEqual(
    await texts(page, ".findings p"),
    json.findings.slice(0, 3).map(({ text }) => text),
  );
  const notes = await texts(page, "main > .notes .note");
  for (const note of json.notes) assert.ok(notes.includes(`Note${note}`), note);
  await checkCulprits(page, json);
  await checkFlame(page, json);
  await checkDetails(page, json);
  await checkHolders(page, json);
  if (sourceRoot) await checkSource(page, command, sourceRoot);
  await checkCosts(page, range, command, json);
}
