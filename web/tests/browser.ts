import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import playwright, { type BrowserType, type Locator, type Page } from "playwright-core";
import { pathOf, setting } from "./fixtures";

// Playwright's `firefox` needs a patched build. This one drives the stock browser.
const { chromium, _bidiFirefox } = playwright as unknown as Record<string, BrowserType>;
const executablePath = setting("BROWSER");
const browser = await (/firefox/.test(executablePath) ? _bidiFirefox : chromium).launch({
  executablePath,
});
const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
context.setDefaultTimeout(120_000);
after(() => browser.close());

export async function open(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await page.waitForSelector("html[data-ready], body > .empty");
}

/** Also fails on any console message, error, dialog or request, or if the page scrolls sideways. */
export function pageTest(title: string, name: string, body: (page: Page) => Promise<void>): void {
  void test(title, async () => {
    const page = await context.newPage();
    const url = pathToFileURL(pathOf(`${name}.html`)).href;
    const problems: string[] = [];
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(String(error.stack)));
    page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => !request.url().startsWith(url) && problems.push(request.url()));
    try {
      await open(page, url);
      assert.deepEqual(problems, []);
      await body(page);
      assert.doesNotMatch(await page.innerText("main"), /\b(NaN|undefined|Infinity|null|false)\b/);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      assert.deepEqual(problems, []);
    } finally {
      await page.close();
    }
  });
}

export const texts = (page: Page, selector: string): Promise<string[]> =>
  page.locator(selector).allTextContents();

export const frame = (page: Page, name: string): Locator =>
  page.locator(`#flame > .flame g[name="${name}"] rect`).first();

export const choose = (page: Page, name: string): Promise<void> =>
  page.getByRole("radio", { name, exact: true }).check();

/** As Back or a pasted address would. */
export const visit = (page: Page, choices: Record<string, string>): Promise<void> =>
  page.evaluate(
    (hash) => {
      history.replaceState(null, "", `#${hash}`);
      dispatchEvent(new Event("popstate"));
    },
    String(new URLSearchParams(choices)),
  );

/** What the page says gives the same figures. */
export const commandOf = (page: Page): Promise<string> => page.innerText("#timeline code");

/** Each row by the titles of its columns. A remark is under "remark". */
export const tableOf = (page: Page, id: string): Promise<Record<string, string>[]> =>
  page.$$eval(`#${id} tbody tr`, (rows) =>
    rows.map((row) => {
      const titles = row.closest("table")?.querySelectorAll("th") ?? [];
      const remark = row.querySelector("em")?.textContent ?? "";
      const cells = [...row.children].map((cell, column): [string, string] => [
        titles[column].textContent ?? "",
        (cell.querySelector(":scope > span > :is(code, .name)") ?? cell).textContent ?? "",
      ]);
      return { ...Object.fromEntries(cells), remark };
    }),
  );

/** The point on a track at that share of its width and height. */
export async function pointOn(
  page: Page,
  track: string,
  x: number,
  y = 0.5,
): Promise<[number, number]> {
  const plot = page.getByLabel(`${track} over time`).locator(".u-over");
  await plot.scrollIntoViewIfNeeded();
  const box = await plot.boundingBox();
  assert.ok(box);
  return [box.x + x * box.width, box.y + y * box.height];
}

export async function drag(page: Page, track: string, from: number, to: number): Promise<void> {
  const [start, end] = [await pointOn(page, track, from), await pointOn(page, track, to)];
  await page.mouse.move(...start);
  await page.mouse.down();
  await page.mouse.move(...end, { steps: 3 });
  await page.mouse.up();
}

/** The tooltip's title under "title", and each of its rows. */
export const tipOf = (page: Page): Promise<Record<string, string>> =>
  page.$eval(".tip", (tip) => {
    const rows = [...tip.querySelectorAll("dt")].map((name): [string, string] => [
      name.textContent ?? "",
      name.nextSibling?.textContent ?? "",
    ]);
    return { title: tip.firstChild?.textContent ?? "", ...Object.fromEntries(rows) };
  });
