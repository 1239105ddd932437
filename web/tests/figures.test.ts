import assert from "node:assert/strict";
import { resolve } from "node:path";
import { commandOf, pageTest, visit } from "./browser";
import { checkRange } from "./figures";
import { reportJson } from "./fixtures";

const RANGES = Number(process.env.RANGES ?? 3);

let seed = 19;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

const pages: [string, string?][] = [
  ["example", resolve("../examples/indexer")],
  ["ocamlopt"],
  ["build"],
  ["domains"],
  ["sampled"],
  ["selected"],
];

for (const [name, sourceRoot] of pages)
  pageTest(`${name}: the whole run and random ranges`, name, async (page) => {
    const { from_s: start, to_s: end } = reportJson(`${await commandOf(page)} --top 1`);
    await checkRange(page, {}, sourceRoot);
    let checked = 0;
    for (let tries = 0; checked < RANGES && tries < 100 * RANGES; tries++) {
      const [from, to] = [random(), random()]
        .sort()
        .map((at) => (start + at * (end - start)).toFixed(3));
      await visit(page, { from, to });
      if (/Nothing ran/.test(await page.innerText(".range"))) continue;
      await checkRange(page, { from, to }, sourceRoot);
      checked++;
    }
    assert.equal(checked, RANGES);
  });
