import "uplot/dist/uPlot.min.css";
import "./theme.css";
import "./layout.css";
import "./panels.css";
import { decode } from "./data";
import { showDiff } from "./diff";
import { h } from "./dom";
import { showReport } from "./report";

async function main(): Promise<void> {
  const data = await decode(document.getElementById("data")?.textContent ?? "");
  if (data.kind === "report") showReport(data);
  else showDiff(data);
  document.documentElement.dataset.ready = "";
}

main().catch((error: unknown) => {
  const advice = "Make it again with gcblame, or open it in a newer browser.";
  document.body.append(h("p.empty", {}, `This page cannot be shown (${String(error)}). ${advice}`));
  throw error;
});
