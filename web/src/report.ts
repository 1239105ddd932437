// The report's page: its panels, and the range that they all show.
import { choose, chosen, follow, type Key } from "./address";
import { costPanel, culpritPanel, findingPanel } from "./answer";
import type { Overview, Report } from "./data";
import { domainPanel, pausePanel, programPanel } from "./details";
import { button, fill, h } from "./dom";
import type { Engine } from "./engine";
import { flamePanel } from "./flame_panel";
import * as format from "./format";
import { holderPanel } from "./holders";
import { linked, mount, notes } from "./shell";
import { sourcePanel } from "./source";
import { tablePanel } from "./table_panel";
import { timelinePanel } from "./timeline";
import { type Panel, View } from "./view";

const rangeKeys: Key[] = ["from", "to"];

function heading({ report, overview }: View): HTMLElement {
  const facts = [
    ...report.facts,
    overview.processes > 0 && `${format.duration(overview.cpuNs)} CPU`,
    overview.processes > 0 && `${format.duration(overview.wallNs)} wall`,
    !overview.isWholeRecording && `only ${format.range(overview)}`,
    report.focus && `only ${report.focus}`,
  ];
  return h(
    "div.heading",
    {},
    h("h1", { title: report.command }, report.command),
    h("ul.facts", {}, ...facts.map((fact) => fact && h("li", {}, fact))),
  );
}

function notePanel(): Panel {
  const element = h("div.notes");
  function show({ report, overview }: View) {
    const { hasLines, isWholeRecording, isSampled, words, tracedWords } = overview;
    const untraced = hasLines && isWholeRecording && !isSampled ? words - tracedWords : 0;
    const sentences = [
      ...overview.notes,
      !!overview.folding && overview.folding,
      ...report.sourceNotes,
      !hasLines &&
        overview.processes > 0 &&
        "This profile has totals only. For lines, use gcblame record on native code.",
      untraced > 0 && `${format.count(untraced)} words are not traced to their source.`,
    ];
    fill(element, ...notes(sentences.filter((text) => text !== false)));
  }
  return { element, show };
}

function chosenNs(key: Key): number {
  const ns = Math.round(1e9 * Number(chosen(key)));
  return Number.isSafeInteger(ns) && ns > 0 ? ns : 0;
}

/** An address may name a range that has nothing in it. Then all is shown, and the chip says so. */
function chosenView(report: Report, engine: Engine, chip: HTMLElement): View {
  const [fromNs, toNs] = [chosenNs("from"), chosenNs("to")];
  const part = fromNs || toNs ? engine.select(fromNs, toNs) : null;
  const showAll = button("Show all", () => {
    choose({ from: "", to: "" });
    document.querySelector<HTMLElement>(".bounds select")?.focus({ preventScroll: true });
  });
  const label = h("span", {}, part ? format.range(part) : "Nothing ran in that range");
  fill(chip, ...(fromNs || toNs ? [label, showAll] : []));
  return new View(report, engine, part ?? (engine.select(0, 0) as Overview), !part);
}

/** Where an address that was sent should open. */
function scrollToChosen(): void {
  const sections: [string, Key[]][] = [
    ["source", ["file"]],
    ["holders", ["held"]],
    ["flame", ["function", "zoom", "search"]],
    ["table", ["filter"]],
  ];
  const [id] = sections.find(([, keys]) => keys.some(chosen)) ?? [];
  if (id) document.getElementById(id)?.scrollIntoView();
}

export function showReport(report: Report, engine: Engine): void {
  const whole = new View(report, engine, engine.select(0, 0) as Overview, true);
  const { hasLines, processes, domains, programs, pauses } = whole.overview;
  const chip = h("span.range", { "aria-live": "polite" });
  const panels: Panel[] = [];
  const add = (panel: Panel) => {
    panels.push(panel);
    return panel.element;
  };

  const source = sourcePanel(report);
  const { link } = source;
  const flame = whole.overview.metrics.length > 0 && flamePanel(whole);
  const summary = h(
    "div.summary",
    { id: "summary" },
    add(findingPanel(link)),
    processes > 0 && h("div.answer", {}, add(costPanel()), hasLines && add(culpritPanel(link))),
  );
  mount(report.command, report.version, chip, [
    heading(whole),
    linked("Summary", summary),
    add(notePanel()),
    processes > 0 && linked("Timeline", add(timelinePanel(whole))),
    engine.holders() && linked("Holders", add(holderPanel(link))),
    flame && linked("Flame graph", add(flame)),
    flame && linked("Costs", add(tablePanel(link, flame.goTo))),
    hasLines && linked("Source", add(source)),
    pauses.length > 0 && linked("Pauses", add(pausePanel(whole, link))),
    domains.length > 1 && linked("Domains", add(domainPanel())),
    programs.length > 1 && linked("Programs", add(programPanel())),
  ]);

  let view = whole;
  let isOpening = !rangeKeys.some(chosen);
  follow(rangeKeys, () => {
    if (!isOpening) view = chosenView(report, engine, chip);
    isOpening = false;
  });
  for (const panel of panels) follow([...rangeKeys, ...(panel.keys ?? [])], () => panel.show(view));
  scrollToChosen();
}
