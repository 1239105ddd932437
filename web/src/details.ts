// The smaller tables: pauses, domains and programs.
import { phases, type Report } from "./data";
import { card, h, swatch } from "./dom";
import * as format from "./format";
import { emptyRow } from "./rows";
import type { PlaceLink } from "./source";
import { type Column, SortedTable } from "./table";
import type { Domain } from "./totals";
import type { Panel, View } from "./view";

/** Every slice keeps at least this many. */
const LONGEST_PAUSES = 24;

function figure<Item>(
  title: string,
  key: (item: Item) => number,
  text: (value: number) => string,
): Column<Item> {
  return { title, key, cell: (item) => text(key(item)) };
}

function pausesOf({ report, slices }: View) {
  const all = slices.flatMap(({ pauses }) =>
    pauses.wall_ns.map((ns, row) => ({
      ns,
      startNs: pauses.start_us[row] * 1000,
      domain: pauses.domain[row],
      phase: phases[pauses.phase[row]],
      reason: report.strings[pauses.reason[row]],
      place: pauses.place[row],
    })),
  );
  const longest = all.sort((a, b) => b.ns - a.ns).slice(0, LONGEST_PAUSES);
  return longest.map((pause) => ({ ...pause, row: emptyRow(report, pause.place) }));
}

export function pausePanel(whole: View, link: PlaceLink): Panel {
  type Pause = ReturnType<typeof pausesOf>[number];
  const table = new SortedTable<Pause>(8);
  const columns: Column<Pause>[] = [
    figure("Length", (pause) => pause.ns, format.duration),
    figure(
      "At",
      (pause) => pause.startNs,
      (ns) => `${format.seconds(ns)} s`,
    ),
    {
      title: "Mostly",
      style: "text",
      key: (pause) => pause.phase,
      cell: ({ phase }) => h("span", {}, swatch(`var(--${phase})`), phase),
    },
    { title: "Why", style: "text", key: (pause) => pause.reason, cell: (pause) => pause.reason },
  ];
  if (whole.totals.domains.length > 1)
    columns.splice(
      2,
      0,
      figure("Domain", (pause) => pause.domain, String),
    );
  if (whole.report.has_lines)
    columns.push(
      {
        title: "Running",
        style: "name",
        key: ({ row }) => row.name,
        cell: ({ row }) => h("code", {}, row.name),
      },
      { title: "Line", style: "place", key: ({ row }) => row.file, cell: ({ row }) => link(row) },
    );
  return {
    element: card("pauses", "Longest pauses", [], table.element),
    show: (view) => table.show(columns, pausesOf(view)),
  };
}

export function domainPanel(): Panel {
  const table = new SortedTable<Domain>(16);
  const columns: Column<Domain>[] = [
    {
      title: "Domain",
      key: ({ number }) => String(number).padStart(9),
      cell: ({ number }) => String(number),
    },
    figure("Words", (domain) => domain.words, format.rounded),
    figure("Promoted", (domain) => domain.promoted, format.rounded),
    figure("GC time", (domain) => domain.gc_ns, format.duration),
    figure("Of it, sync", (domain) => domain.sync_ns, format.duration),
    figure("Stood still", (domain) => domain.stopped_ns, format.duration),
  ];
  return {
    element: card("domains", "Domains", [], table.element),
    show: (view) => table.show(columns, view.totals.domains),
  };
}

export function programCard({ programs }: Report): HTMLElement {
  type Program = (typeof programs)[number];
  const table = new SortedTable<Program>(8);
  const columns: Column<Program>[] = [
    figure("CPU", (program) => program.cpu_ns, format.duration),
    figure("GC time", (program) => program.gc_ns, format.duration),
    figure("Of CPU", (program) => format.shareOf(program.gc_ns, program.cpu_ns), format.percent),
    figure("Words", (program) => program.words, format.rounded),
    figure("Processes", (program) => program.processes, format.count),
    {
      title: "Program",
      style: "name",
      key: ({ name }) => name,
      cell: ({ name }) => h("code", {}, name),
    },
  ];
  table.show(columns, programs);
  return card(
    "programs",
    "Programs",
    [h("span.aside", {}, "over the whole recording")],
    table.element,
  );
}
