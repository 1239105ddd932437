// The report's page: its panels, and the range that they all show.
import { costPanel, culpritPanel } from "./answer";
import { CallTree } from "./call_tree";
import type { Report } from "./data";
import { domainPanel, pausePanel, programCard } from "./details";
import { button, fill, h } from "./dom";
import { flamePanel } from "./flame_panel";
import * as format from "./format";
import { linked, mount, notes } from "./shell";
import { sourcePanel } from "./source";
import { tablePanel } from "./table_panel";
import { timelinePanel } from "./timeline";
import { type Panel, type Range, View } from "./view";

function heading({ report, totals, fromNs, toNs }: View): HTMLElement {
  const facts = [
    ...report.facts,
    `${format.duration(totals.cpu_ns)} CPU`,
    `${format.duration(report.wall_ns)} wall`,
    !report.is_whole && `only from ${format.seconds(fromNs)} s to ${format.seconds(toNs)} s`,
    report.focus && `only ${report.focus}`,
  ];
  return h(
    "div.heading",
    {},
    h("h1", { title: report.command }, report.command),
    h("ul.facts", {}, ...facts.map((fact) => fact && h("li", {}, fact))),
  );
}

function limitsOf({ report, totals }: View): string[] {
  const untraced = report.has_lines && report.is_whole ? totals.words - report.traced_words : 0;
  return [
    ...report.limits,
    !report.has_lines &&
      "This profile has totals only. For lines, use gcblame record on native code.",
    untraced > 0 && `${format.count(untraced)} words are not traced to their source.`,
    report.has_rare_calls &&
      "To keep the page small, the rarest stacks pass through “(rare calls)”. The flame graph, " +
        "and totals with callees in a range, do not see the functions that this stands for.",
  ].filter((text) => text !== false);
}

export function showReport(report: Report): void {
  const tree = new CallTree(report);
  const whole = new View(report, tree, { first: 0, end: report.slices.length });
  const chip = h("span.range", { "aria-live": "polite" });
  const hints = notes("Hint", report.hints);
  const panels: Panel[] = [];
  const add = (panel: Panel) => {
    panels.push(panel);
    return panel.element;
  };
  function show(view: View) {
    const label = `${format.seconds(view.fromNs)} s to ${format.seconds(view.toNs)} s`;
    fill(chip, ...(view.isWhole ? [] : [label, button("Show all", () => show(whole))]));
    for (const hint of hints) fill(hint.children[0], view.isWhole ? "Hint" : "Whole run");
    for (const panel of panels) panel.show(view);
  }
  const select = (range: Range) => show(new View(report, tree, range));

  const source = sourcePanel(report);
  const flame = report.has_lines || whole.measures("cpu") ? flamePanel(whole) : null;
  const answer = h(
    "div.answer",
    { id: "summary" },
    add(costPanel()),
    report.has_lines && add(culpritPanel(source.link)),
  );
  mount(report.command, report.version, chip, [
    heading(whole),
    linked("Summary", answer),
    ...hints,
    ...notes("Note", limitsOf(whole)),
    linked("Timeline", add(timelinePanel(whole, select))),
    flame && linked("Flame graph", add(flame)),
    flame && linked("Costs", add(tablePanel(whole, source.link, (name) => flame.find(name)))),
    report.has_lines && linked("Source", add(source)),
    whole.totals.pause_ns && linked("Pauses", add(pausePanel(whole, source.link))),
    whole.totals.domains.length > 1 && linked("Domains", add(domainPanel())),
    report.programs.length > 1 && linked("Programs", programCard(report)),
  ]);
  show(whole);
}
