// For bench/page.py. Opens PAGE in a new tab at each round, and prints a line of JSON for each.
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { setting } from "./fixtures";

const browser = await chromium.launch({ executablePath: setting("CHROMIUM") });
for (let round = 0; round < Number(process.env.ROUNDS); round++) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  await page.goto(pathToFileURL(setting("PAGE")).href);
  const wallMs = await page.evaluate(async () => {
    const nextFrame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector("html[data-ready]")) await nextFrame();
    await nextFrame();
    return performance.now();
  });
  const { metrics } = await session.send("Performance.getMetrics");
  const cpuS = metrics.find(({ name }) => name === "ProcessTime")?.value;
  console.log(JSON.stringify({ wall_s: wallMs / 1000, cpu_s: cpuS }));
  await page.close();
}
await browser.close();
