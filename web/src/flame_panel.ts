import type { Metric } from "./data";
import { card, choices, h, swatch } from "./dom";
import { Flame, type Frame, type Graph } from "./flame";
import * as format from "./format";
import { sum } from "./totals";
import type { Panel, View } from "./view";

const excuses: Record<Metric, string> = {
  gc: "No GC time is blamed on a stack here.",
  words: "No sample fell here. The table still has the exact words of each line.",
  promoted: "No sampled block was promoted here.",
  live: "No major cycle ended here with a sampled block alive.",
  cpu: "No CPU sample fell here.",
};

function graphOf(view: View, metric: Metric, isInverted: boolean): Graph<Frame> {
  const { tree, report } = view;
  const values = view.estimates[metric];
  const root = isInverted ? tree.calleesFirst(values) : tree.callersFirst(values);
  const wholes: Partial<Record<Metric, number>> = {
    gc: view.gcWhole,
    words: Math.max(view.totals.words, root.value),
    promoted: Math.max(view.totals.promoted_words, root.value),
    cpu: view.totals.sampled_cpu,
  };
  const figure = (value: number) => {
    const share = format.percent(format.shareOf(value, wholes[metric] ?? root.value));
    return `${format.amount(value, metric, report.cpu_event)} (${share})`;
  };
  return {
    root,
    excuse: excuses[metric],
    describe: (frame) => {
      const own = frame.value - sum(frame.children(), (child) => child.value);
      const total: [string, string] = [
        format.metricName(metric, report.cpu_event),
        figure(frame.value),
      ];
      return isInverted || own < 0.5 ? [total] : [total, ["On its own", figure(own)]];
    },
    describeMatches: (matches) => {
      const value = tree.matching(values, matches);
      return value
        ? `Under the functions that match: ${figure(value)}`
        : "No function here matches.";
    },
  };
}

export function flamePanel(whole: View): Panel & { find(name: string): void } {
  const all: Metric[] = ["gc", "words", "promoted", "live", "cpu"];
  const metrics = all.filter((each) => whole.measures(each) && (each !== "gc" || whole.gcWhole));
  const flame = new Flame();
  const invert = h("input", { type: "checkbox" });
  let [view, metric] = [whole, metrics[0]];
  const draw = (keepsZoom = true) => flame.show(graphOf(view, metric, invert.checked), keepsZoom);
  invert.onchange = () => draw(false);

  const switcher = choices(
    "Flame graph metric",
    metrics.map((each) => [each, format.metricName(each, whole.report.cpu_event)]),
    (chosen) => {
      metric = chosen;
      draw();
    },
  );
  const key = (color: string, label: string) => h("span", {}, swatch(color), label);
  const legend = h(
    "div.legend",
    {},
    key("hsl(28 var(--frame-tone))", "your code"),
    key("var(--frame-library)", "library"),
    whole.measures("cpu") && key("var(--frame-native)", "C"),
    whole.measures("cpu") && key("var(--frame-gc)", "GC"),
    h("span", {}, "Estimated from samples. Click to zoom."),
  );
  const inversion = h(
    "label.toggle",
    { title: "Start from the functions that allocate" },
    invert,
    "Invert",
  );
  const controls = [switcher, h("span.spacer"), inversion, flame.reset, flame.search];
  const element = card(
    "flame",
    "Flame graph",
    controls,
    flame.canvas,
    h("div.foot", {}, flame.status, legend),
  );
  return {
    element,
    show(next) {
      view = next;
      draw();
    },
    find(name) {
      flame.search.value = name;
      flame.find(name);
      element.scrollIntoView();
      flame.search.focus({ preventScroll: true });
    },
  };
}
