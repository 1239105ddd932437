import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";
import { pathOf, setting } from "./fixtures";

const browser = await chromium.launch({ executablePath: setting("CHROMIUM") });
const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
context.setDefaultTimeout(120_000);
after(() => browser.close());

/** Also fails on any console message, error, dialog or request, or if the page scrolls sideways. */
export function pageTest(title: string, name: string, body: (page: Page) => Promise<void>): void {
  void test(title, async () => {
    const page = await context.newPage();
    const url = pathToFileURL(pathOf(`${name}.html`)).href;
    const problems: string[] = [];
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(String(error.stack)));
    page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.url() !== url && problems.push(request.url()));
    try {
      await page.goto(url);
      await page.waitForSelector("html[data-ready], body > .empty");
      assert.deepEqual(problems, []);
      await body(page);
      assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|Infinity|null|false/);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      assert.deepEqual(problems, []);
    } finally {
      await page.close();
    }
  });
}

export const texts = (page: Page, selector: string): Promise<string[]> =>
  page.locator(selector).allTextContents();
