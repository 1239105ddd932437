// For bench/page.py. Opens each of PAGES in a new tab at each round, drags across its timeline, and
// prints a line of JSON.
import { pathToFileURL } from "node:url";
import { chromium, type Page } from "playwright-core";
import { setting } from "./fixtures";

/** From letting go of the button to the frame after the answer is drawn. */
async function dragMs(page: Page, from: number, to: number): Promise<number> {
  const plot = page.locator(".u-over").first();
  await plot.scrollIntoViewIfNeeded();
  const box = await plot.boundingBox();
  if (!box) throw new Error("the page has no timeline");
  await page.mouse.move(box.x + from * box.width, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + to * box.width, box.y + 10, { steps: 2 });
  const timer = await page.evaluateHandle(() => {
    const nextFrame = () => new Promise(requestAnimationFrame);
    const released = new Promise<Event>((resolve) => addEventListener("mouseup", resolve, true));
    const ms = released.then(async ({ timeStamp }) => {
      await nextFrame();
      await nextFrame();
      return performance.now() - timeStamp;
    });
    return { ms };
  });
  await page.mouse.up();
  return timer.evaluate(({ ms }) => ms);
}

const browser = await chromium.launch({ executablePath: setting("BROWSER") });
for (let round = 0; round < Number(process.env.ROUNDS); round++) {
  for (const path of setting("PAGES").split(":")) {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable");
    await page.goto(pathToFileURL(path).href);
    const wallMs = await page.evaluate(async () => {
      const nextFrame = () => new Promise(requestAnimationFrame);
      while (!document.querySelector("html[data-ready]")) await nextFrame();
      await nextFrame();
      return performance.now();
    });
    const { metrics } = await session.send("Performance.getMetrics");
    const cpuS = metrics.find(({ name }) => name === "ProcessTime")?.value;
    const drags = (await dragMs(page, 0.1, 0.9)) + (await dragMs(page, 0.4, 0.7));
    console.log(JSON.stringify({ path, wall_s: wallMs / 1000, cpu_s: cpuS, drag_s: drags / 2000 }));
    await page.close();
  }
}
await browser.close();
