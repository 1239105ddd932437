// The tables at the foot of the page: pauses, domains and programs.
import type { Domain, LongPause, Program } from "./data";
import { card, h, swatch } from "./dom";
import * as format from "./format";
import { lineColumn, type PlaceLink } from "./source";
import { type Column, SortedTable } from "./table";
import type { Panel, View } from "./view";

function figure<Item>(
  title: string,
  of: (item: Item) => number,
  text: (value: number) => string,
): Column<Item> {
  return { title, key: (item) => of(item) || 0, cell: (item) => text(of(item)) };
}

function label<Item>(title: string, of: (item: Item) => string): Column<Item> {
  return { title, style: "text", key: of, cell: of };
}

function name<Item extends { name: string }>(title: string): Column<Item> {
  const cell = (item: Item) => h("code", { title: item.name }, item.name);
  return { title, style: "name", key: (item) => item.name, cell };
}

function tableCard<Item>(
  title: string,
  id: string,
  columns: (Column<Item> | false)[],
  itemsOf: (view: View) => Item[],
): Panel {
  const table = new SortedTable<Item>(8);
  const shown = columns.filter((column) => !!column);
  return {
    element: card(id, title, [], table.element),
    show: (view) => table.show(shown, itemsOf(view)),
  };
}

export function pausePanel({ overview: whole, report }: View, link: PlaceLink): Panel {
  const started = report.startedUnixMs;
  const columns: (Column<LongPause> | false)[] = [
    figure("Length", (pause) => pause.wallNs, format.duration),
    figure(
      "At",
      (pause) => pause.startNs,
      (ns) => `${format.seconds(ns)} s`,
    ),
    started !== null && figure("Clock", (pause) => started + pause.startNs / 1e6, format.clock),
    whole.domains.length > 1 && figure("Domain", (pause) => pause.domain, String),
    whole.processes > 1 && label("Program", ({ program, pid }) => `${program} (${pid})`),
    {
      ...label("Mostly", (pause: LongPause) => pause.phase),
      cell: ({ phase }) => h("span", {}, swatch(`var(--${phase})`), phase),
    },
    label("Why", (pause) => pause.reason),
    whole.hasLines && name("Running"),
    whole.hasLines && lineColumn(link),
  ];
  return tableCard("Longest pauses", "pauses", columns, (view) => view.overview.pauses);
}

export function domainPanel(): Panel {
  const columns: Column<Domain>[] = [
    {
      title: "Domain",
      key: ({ number }) => String(number).padStart(9),
      cell: ({ number }) => String(number),
    },
    figure("Words", (domain) => domain.words, format.rounded),
    figure("Promoted", (domain) => domain.promotedWords, format.rounded),
    figure("GC time", (domain) => domain.gcNs, format.duration),
    figure("Of it, sync", (domain) => domain.syncNs, format.duration),
    figure("Stood still", (domain) => domain.stoppedNs, format.duration),
  ];
  return tableCard("Domains", "domains", columns, (view) => view.overview.domains);
}

export function programPanel(): Panel {
  const columns: Column<Program>[] = [
    figure("CPU", (program) => program.cpuNs, format.duration),
    figure("GC time", (program) => program.gcNs, format.duration),
    figure("Of CPU", (program) => program.shareOfCpu, format.percent),
    figure("Words", (program) => program.words, format.rounded),
    figure("Heap peak", (program) => program.heapPeakBytes, format.bytes),
    figure("Processes", (program) => program.processes, format.count),
    name("Program"),
  ];
  return tableCard("Programs", "programs", columns, (view) => view.overview.programs);
}
