import { chosenAmong } from "./address";
import { explainDoubt } from "./answer";
import { choices, searchBox, searched } from "./controls";
import { type Grouping, groupings, type Metric, type Row } from "./data";
import { bar, button, card, h } from "./dom";
import * as format from "./format";
import { lineColumn, type PlaceLink } from "./source";
import { type Column, SortedTable } from "./table";
import type { Panel, View } from "./view";

type Figure =
  | "gc"
  | "gcError"
  | "totalGc"
  | "totalWords"
  | "wordsError"
  | "promoted"
  | "live"
  | "cpu"
  | "totalCpu";

function estimate(title: string, help: string, key: Figure, metric?: Metric): Column<Row> {
  const cell = (row: Row) =>
    row[key] >= 0.5 && `~${format.rounded(row[key])}${metric ? format.doubt(row, metric) : ""}`;
  return { title, help, key: (row) => row[key], cell };
}

function share(title: string, help: string, key: Figure, metric?: Metric): Column<Row> {
  const cell = (row: Row) =>
    row[key] > 0 && format.percent(row[key]) + (metric ? format.doubt(row, metric) : "");
  return { title, help, key: (row) => row[key] || 0, cell };
}

const words: Column<Row> = {
  title: "Words",
  help: "Exact, unless marked ~",
  key: (row) => row.words,
  cell: (row) =>
    row.words >= 0.5 && format.words(row.words, row.wordsError) + format.doubt(row, "words"),
};

function figureColumns(view: View, grouping: Grouping): Column<Row>[] {
  const most = view.engine.rows(grouping, 1).first.at(0)?.gc ?? 0;
  const gc = share("GC time", "Its estimated share", "gc", "gc");
  const cpuName = format.metricName("cpu", view.report.cpuEvent);
  const hasTotals = grouping === "functions" || grouping === "modules";
  const withCallees = "With all that it calls";
  const columns: (Column<Row> | false)[] = [
    {
      ...gc,
      style: "share",
      cell: (row) => row.gc > 0 && h("span", {}, h("b", {}, gc.cell(row)), bar(row.gc / most)),
    },
    hasTotals
      ? share("With callees", "Its share of GC time, with all that it calls", "totalGc")
      : share("±", "The standard error of that share", "gcError"),
    grouping !== "modules" &&
      view.overview.gcNs > 0 && {
        title: "Would save",
        help: "The estimated share of GC time that would go if its own allocations did",
        key: (row) => row.saving || 0,
        cell: (row) => row.savingLabel && row.savingLabel + format.doubt(row, "gc"),
      },
    words,
    view.overview.isSampled && {
      ...estimate("± words", "The standard error of its words", "wordsError"),
      cell: (row) => row.wordsError > 0 && format.rounded(row.wordsError),
    },
    hasTotals && estimate("Total words", withCallees, "totalWords"),
    view.overview.minorCollections > 0 && {
      title: "Promoted",
      help: "The estimated share of its words that outlived the minor heap",
      key: (row) => row.promoted / (row.words || 1),
      cell: (row) => view.engine.labels(grouping, row).promotion,
    },
    view.measures("live") &&
      estimate("Live", "Words alive at the last major cycle", "live", "live"),
    view.measures("cpu") && share(cpuName, "Its share of CPU samples", "cpu", "cpu"),
    view.measures("cpu") && hasTotals && share(`Total ${cpuName}`, withCallees, "totalCpu"),
  ];
  return columns.filter((column) => !!column);
}

export function tablePanel(link: PlaceLink, goTo: (name: string) => void): Panel {
  const [table, doubts] = [new SortedTable<Row>(15), h("p.aside")];
  function show(view: View) {
    const [grouping, filter] = [chosenAmong("rows", groupings), searched("filter")];
    const remark = (row: Row) => view.engine.labels(grouping, row).remark;
    const functionColumn: Column<Row> = {
      title: "Function",
      style: "name",
      key: (row) => row.name,
      cell: (row) => {
        const name = button(row.name, () => goTo(row.name), "name");
        name.title = `Show the callers and callees of ${row.name}`;
        return h("span", {}, name, h("em", {}, remark(row)));
      },
    };
    const names: Column<Row>[] =
      grouping === "modules"
        ? [{ ...functionColumn, title: "Module", cell: (row) => h("code", {}, row.name) }]
        : [functionColumn, lineColumn(link)];
    const matches = (row: Row) =>
      `${row.name} ${remark(row)} ${format.placeText(row.file, row.line)}`
        .toLowerCase()
        .includes(filter);
    const first = (limit: number) => view.engine.rows(grouping, limit).first;
    const rows = filter
      ? view.rows(grouping).filter(matches)
      : { count: view.engine.rows(grouping, 0).count, first };
    table.show([...figureColumns(view, grouping), ...names], rows);
    explainDoubt(doubts, table.element, view);
  }

  const switcher = choices("rows", "Rows", [
    ["callers", "Your lines"],
    ["lines", "Allocating lines"],
    ["functions", "Functions"],
    ["modules", "Modules"],
  ]);
  const controls = [switcher, h("span.spacer"), searchBox("filter", "Filter rows")];
  return {
    element: card("table", "Costs", controls, table.element, doubts),
    keys: ["rows", "filter"],
    show,
  };
}
