// A table that sorts by any column, and shows more rows on request.
import { button, type Child, fill, h } from "./dom";
import { count } from "./format";

export interface Column<Item> {
  title: string;
  help?: string;
  /** Numbers sort largest first, and text from A. */
  key: (item: Item) => number | string;
  cell: (item: Item) => Child;
  style?: "name" | "place" | "text" | "share";
}

/** Items that are already in the order of the first column, and are costly to make. */
export interface Ranking<Item> {
  count: number;
  first(limit: number): Item[];
}

export class SortedTable<Item> {
  readonly element = h("div.table", { tabindex: "-1" });
  private columns: Column<Item>[] = [];
  private items: Item[] | Ranking<Item> = [];
  private sortedBy = "";
  private isReversed = false;

  /** Until a heading is clicked, and for ties, rows keep the order that they are given in. */
  constructor(private limit: number) {}

  show(columns: Column<Item>[], items: Item[] | Ranking<Item>): void {
    if (!columns.some((column) => column.title === this.sortedBy)) {
      this.sortedBy = columns[0].title;
      this.isReversed = false;
    }
    [this.columns, this.items] = [columns, items];
    this.draw();
  }

  private heading(column: Column<Item>, example?: Item): HTMLElement {
    const sort = button(
      column.title,
      () => {
        this.isReversed = this.sortedBy === column.title && !this.isReversed;
        this.sortedBy = column.title;
        this.draw();
        this.element.querySelector<HTMLElement>("[aria-sort] button")?.focus();
      },
      "sort",
    );
    const cell = h(
      `th.${column.style ?? "number"}`,
      { scope: "col", title: column.help ?? "" },
      sort,
    );
    const isText = !!example && typeof column.key(example) === "string";
    if (column.title === this.sortedBy)
      cell.setAttribute("aria-sort", isText === this.isReversed ? "descending" : "ascending");
    return cell;
  }

  private draw(): void {
    const { columns, items: source } = this;
    const total = Array.isArray(source) ? source.length : source.count;
    const isRanked = this.sortedBy === columns[0].title && !this.isReversed;
    const items = Array.isArray(source) ? source : source.first(isRanked ? this.limit : total);
    const { key } = columns.find((column) => column.title === this.sortedBy) ?? columns[0];
    const keyed = items.map((item) => ({ item, key: key(item) }));
    keyed.sort((a, b) => {
      const rising = a.key < b.key ? -1 : +(a.key > b.key);
      return (typeof a.key === "string") === this.isReversed ? -rising : rising;
    });
    const rows = keyed
      .slice(0, this.limit)
      .map(({ item }) =>
        h(
          "tr",
          {},
          ...columns.map((column) => h(`td.${column.style ?? "number"}`, {}, column.cell(item))),
        ),
      );
    const more = button(`Show more of ${count(total)} rows`, () => {
      this.limit += Math.min(2 * this.limit, 500);
      this.draw();
      const next = this.element.querySelector<HTMLElement>(":scope > button") ?? this.element;
      next.focus({ preventScroll: true });
    });
    const head = h(
      "thead",
      {},
      h("tr", {}, ...columns.map((column) => this.heading(column, items[0]))),
    );
    fill(
      this.element,
      h("table", {}, head, h("tbody", {}, ...rows)),
      !items.length && h("p.empty", {}, "Nothing here."),
      total > this.limit && more,
    );
  }
}
