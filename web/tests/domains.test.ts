import assert from "node:assert/strict";
import { duration } from "../src/format";
import { pageTest, texts } from "./browser";
import { reportJson } from "./fixtures";

pageTest("each domain has a lane and a row", "domains", async (page) => {
  const stopped = reportJson("domains").domains.map((domain) => duration(domain.stopped_s * 1e9));
  assert.ok(stopped.length > 1);
  assert.deepEqual(await texts(page, "#domains td:last-child"), stopped);
  await page.getByLabel("Domains over time").locator(".u-over").hover();
  assert.deepEqual(
    await texts(page, ".tip dt"),
    stopped.map((_, number) => `domain ${number}`),
  );
});
