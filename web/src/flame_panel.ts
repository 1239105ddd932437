import { choose, chosen, chosenAmong, follow } from "./address";
import { CallTree } from "./call_tree";
import { choices, searchBox } from "./controls";
import type { Metric } from "./data";
import { button, card, type Child, fill, h, reveal, swatch } from "./dom";
import { Flame, type Frame, type Graph } from "./flame";
import * as format from "./format";
import { sum } from "./lists";
import type { Panel, View } from "./view";

const LISTED_MATCHES = 6;
const CUT = "(stack cut)";

const excuses: Record<Metric, string> = {
  gc: "No GC time is blamed on a stack here.",
  words: "No sample fell here. The table still has the words of each line.",
  promoted: "No sampled block was promoted here.",
  live: "No major cycle ended here with a sampled block alive.",
  cpu: "No CPU sample fell here.",
};

function legend(whole: View): HTMLElement {
  const key = (color: string, label: string) => h("span", {}, swatch(color), label);
  return h(
    "div.legend",
    {},
    key("hsl(28 var(--frame-tone))", "your code"),
    key("var(--frame-library)", "library"),
    whole.measures("cpu") && key("var(--frame-native)", "C"),
    whole.measures("cpu") && key("var(--frame-gc)", "GC"),
    whole.engine.tree.names.includes(CUT) &&
      key(
        "var(--frame-other)",
        `${CUT}: stacks whose outermost callers were not recorded, as they were too deep or could not be followed`,
      ),
    h("span", {}, "Estimated from samples. Click to zoom."),
  );
}

function inversion(): HTMLElement {
  const box = h("input", { type: "checkbox" });
  box.onchange = () => choose({ invert: box.checked ? "1" : "", zoom: "" });
  follow(["invert", "function"], () => {
    box.checked = !!chosen("invert");
    box.disabled = !!chosen("function");
  });
  return h("label.toggle", { title: "Start from the functions that allocate" }, box, "Invert");
}

class FlamePanel implements Panel {
  readonly element: HTMLElement;
  readonly keys: Panel["keys"] = ["metric", "invert", "function", "zoom", "callers"];
  private readonly tree: CallTree;
  private readonly metrics: Metric[];
  private readonly main = new Flame("zoom");
  private readonly callers = new Flame("callers");
  private readonly title = h("p.function");
  private readonly around: HTMLElement;

  constructor(whole: View) {
    const { main, callers } = this;
    const { metrics, gcNs } = whole.overview;
    this.tree = new CallTree(whole.engine.tree);
    this.metrics = metrics.filter((metric) => metric !== "gc" || gcNs);
    const names = this.metrics.map((metric): [string, string] => [
      metric,
      format.metricName(metric, whole.report.cpuEvent),
    ]);
    const controls = [
      choices("metric", "Flame graph metric", names),
      h("span.spacer"),
      inversion(),
      main.reset,
      searchBox("search", "Search functions"),
    ];
    this.around = h(
      "div.around",
      {},
      this.title,
      h("h3", {}, "Who calls it", callers.reset),
      callers.canvas,
      callers.status,
      h("h3", {}, "What it calls"),
    );
    const foot = h("div.foot", {}, main.status, legend(whole));
    this.element = card("flame", "Flame graph", controls, this.around, main.canvas, foot);
    follow(["search"], () => main.highlight());
  }

  /** Shows one function with its callers and callees, or all of them for "". */
  readonly goTo = (name: string): void => {
    choose({ function: name, zoom: "", callers: "", search: "" });
    reveal(this.element, this.main.canvas);
  };

  /** Frames can be too thin or too deep to see, so the largest matches are named too. */
  private describeMatches(view: View, total: string, matches: (name: string) => boolean): Child[] {
    const rows = view.rows("functions").filter((row) => matches(row.name));
    rows.sort((a, b) => b.totalGc - a.totalGc || b.totalWords - a.totalWords);
    const links = rows
      .slice(0, LISTED_MATCHES)
      .map(({ name }) => button(name, () => this.goTo(name), "name"));
    return [`Under the functions that match: ${total}. Go to`, ...links];
  }

  show(view: View): void {
    const metric = chosenAmong("metric", this.metrics);
    const { own, whole } = view.costs(metric);
    const { cpuEvent } = view.report;
    const figure = (value: number) =>
      `${format.amount(value, metric, cpuEvent)} (${format.percent(format.shareOf(value, whole))})`;
    const graphOf = (root: Frame, goesUp: boolean): Graph<Frame> => ({
      root,
      excuse: excuses[metric],
      describe(frame) {
        const rest = frame.value - sum(frame.children(), (child) => child.value);
        const total: [string, string] = [format.metricName(metric, cpuEvent), figure(frame.value)];
        return goesUp || rest < 0.5 ? [total] : [total, ["On its own", figure(rest)]];
      },
    });

    const name = chosen("function");
    this.around.hidden = !name;
    if (name) {
      const { callers, callees } = this.tree.around(own, name);
      const back = button("All functions", () => this.goTo(""));
      fill(this.title, h("code", {}, name), `${figure(callees.value)} with its callees`, back);
      this.callers.show(graphOf(callers, true));
      this.main.show({ ...graphOf(callees, false), describeMatches: () => [] });
      return;
    }
    const goesUp = !!chosen("invert");
    this.main.show({
      ...graphOf(goesUp ? this.tree.calleesFirst(own) : this.tree.callersFirst(own), goesUp),
      describeMatches: (matches) => {
        const value = this.tree.matching(own, matches);
        return value
          ? this.describeMatches(view, figure(value), matches)
          : ["No function here matches."];
      },
    });
  }
}

export const flamePanel = (whole: View): Panel & { goTo: (name: string) => void } =>
  new FlamePanel(whole);
