import type { Grouping } from "./data";
import { bar, button, card, choices, h, searchBox } from "./dom";
import * as format from "./format";
import { promotion, remark, type Row, wordsOf } from "./rows";
import type { PlaceLink } from "./source";
import { type Column, SortedTable } from "./table";
import { largest } from "./totals";
import type { Panel, View } from "./view";

function amountColumn(
  title: string,
  help: string,
  key: (row: Row) => number,
  isEstimate: (row: Row) => boolean,
): Column<Row> {
  const cell = (row: Row) => {
    const mark = isEstimate(row) ? "~" : "";
    const exact = { title: mark + format.count(key(row)) };
    return key(row) >= 0.5 && h("span", exact, mark + format.rounded(key(row)));
  };
  return { title, help, key, cell };
}

function shareColumn(
  title: string,
  help: string,
  key: (row: Row) => number,
  whole: number,
): Column<Row> {
  const cell = (row: Row) => key(row) > 0 && format.percent(format.shareOf(key(row), whole));
  return { title, help, key, cell };
}

function figureColumns(view: View, grouping: Grouping): Column<Row>[] {
  const { gcWhole, totals } = view;
  const most = largest(view.rows(grouping), (row) => row.gc);
  const gc = shareColumn("GC time", "Its estimated share", (row) => row.gc, gcWhole);
  const cpuName = format.metricName("cpu", view.report.cpu_event);
  const isFunction = grouping === "functions";
  const columns: (Column<Row> | false)[] = [
    {
      ...gc,
      style: "share",
      cell: (row) => row.gc > 0 && h("span", {}, h("b", {}, gc.cell(row)), bar(row.gc / most)),
    },
    isFunction
      ? shareColumn(
          "With callees",
          "Its share of GC time, with all that it calls",
          (row) => row.totalGc,
          gcWhole,
        )
      : shareColumn(
          "±",
          "The standard error of that share",
          (row) => Math.sqrt(row.gcVariance),
          gcWhole,
        ),
    amountColumn("Words", "Exact, unless marked ~", wordsOf, (row) => row.isEstimate),
    isFunction &&
      amountColumn(
        "Total words",
        "With all that it calls",
        (row) => row.totalWords,
        () => true,
      ),
    amountColumn(
      "Promoted",
      "Words that outlived the minor heap",
      (row) => row.promoted,
      () => true,
    ),
    !isFunction && {
      title: "Survival",
      help: "The estimated share of its minor words that were promoted",
      key: (row) => (row.direct > row.minor ? 2 : row.samples && row.promoted / (row.minor || 1)),
      cell: (row) => promotion(row, totals),
    },
    view.measures("live") &&
      amountColumn(
        "Live",
        "Words alive at the last major cycle",
        (row) => row.live,
        () => true,
      ),
    view.measures("cpu") &&
      shareColumn(cpuName, "Its share of CPU samples", (row) => row.cpu, totals.sampled_cpu),
    view.measures("cpu") &&
      isFunction &&
      shareColumn(
        `Total ${cpuName}`,
        "With all that it calls",
        (row) => row.totalCpu,
        totals.sampled_cpu,
      ),
  ];
  return columns.filter((column) => !!column);
}

export function tablePanel(
  whole: View,
  link: PlaceLink,
  findInFlame: (name: string) => void,
): Panel {
  const table = new SortedTable<Row>(15);
  let [view, grouping, filter] = [whole, "callers" as Grouping, ""];
  const nameColumns: Column<Row>[] = [
    {
      title: "Function",
      style: "name",
      key: (row) => row.name,
      cell: (row) => {
        const name = button(row.name, () => findInFlame(row.name), "name");
        name.title = `Find ${row.name} in the flame graph`;
        return h("span", {}, name, h("em", {}, remark(row)));
      },
    },
    {
      title: "Line",
      style: "place",
      key: (row) => `${row.file} ${String(row.line).padStart(9)}`,
      cell: link,
    },
  ];
  function draw() {
    const matches = (row: Row) =>
      `${row.name} ${format.placeText(row.file, row.line)}`.toLowerCase().includes(filter);
    const rows = view.rows(grouping).filter((row) => !filter || matches(row));
    rows.sort((a, b) => wordsOf(b) - wordsOf(a));
    table.show([...figureColumns(view, grouping), ...nameColumns], rows);
  }

  const groupings: [Grouping, string][] = [
    ["callers", "Your lines"],
    ["lines", "Allocating lines"],
    ["functions", "Functions"],
  ];
  const switcher = choices("Rows", groupings, (chosen) => {
    grouping = chosen;
    draw();
  });
  const search = searchBox("Filter rows", (text) => {
    filter = text;
    draw();
  });
  return {
    element: card("table", "Costs", [switcher, h("span.spacer"), search], table.element),
    show(next) {
      view = next;
      draw();
    },
  };
}
