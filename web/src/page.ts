import "uplot/dist/uPlot.min.css";
import "./theme.css";
import "./layout.css";
import "./panels.css";
import "./narrow.css";
import { type Diff, embedded, type Report } from "./data";
import { showDiff } from "./diff";
import { h } from "./dom";
import { Engine } from "./engine";
import { showReport } from "./report";

async function main(): Promise<void> {
  const [data, engine] = await Promise.all([
    embedded("data").json() as Promise<Report | Diff>,
    document.getElementById("engine") && Engine.start(),
  ]);
  if (data.kind === "diff") showDiff(data);
  else if (engine) showReport(data, engine);
  document.documentElement.dataset.ready = "";
}

main().catch((error: unknown) => {
  const advice = "Make it again with gcblame, or open it in a newer browser that has WebAssembly.";
  document.body.append(h("p.empty", {}, `This page cannot be shown (${String(error)}). ${advice}`));
  throw error;
});
