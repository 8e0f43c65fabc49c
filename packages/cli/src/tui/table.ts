/** Tables of any length. Only the rows on the screen are ever formatted. */
import { maxOf, minBy, sortBy, sumOf } from "@nodemix/core/model/collections";
import { percent } from "../render/text.ts";
import { bar, fit, gap, type Line, STYLES, type Style, span } from "./line.ts";

export type Column<Row> = {
  title: string;
  /** On a narrow screen, the column with the highest rank goes first. One without a rank stays, even if empty. */
  rank?: number;
} & (
  | { text(row: Row): string }
  | { value(row: Row): number | null; format(value: number | null): string }
  | { share(row: Row): number; digits?: number; fullBar?: number }
);

export interface Layout<Row> {
  heading: Line;
  /** Of the columns that there is room for. */
  titles: string[];
  lineOf(row: Row, style?: Style): Line;
}

const SPACING = 2;
const WIDEST_SPACING = 4;
const BAR_WIDTH = { least: 5, most: 20 };
/** Names are cut to this before a column is given up for them. */
const READABLE_WIDTH = 28;

export function layOut<Row>(
  columns: Column<Row>[],
  rows: Row[],
  width: number,
  sortedBy?: string,
): Layout<Row> {
  const titleOf = (column: Column<Row>): string =>
    column.title === sortedBy ? `${column.title}${"text" in column ? "↑" : "↓"}` : column.title;
  const widths = widthsFor(
    new Map(
      columns.flatMap((each) => {
        const content = contentWidth(each, rows);
        return content === 0 && each.rank ? [] : [[each, Math.max(titleOf(each).length, content)]];
      }),
    ),
    width,
  );
  const spacing = Math.min(
    WIDEST_SPACING,
    Math.floor((width - sumOf(widths.values(), Number)) / (widths.size - 1)),
  );
  const joined = (cell: (column: Column<Row>, width: number) => Line): Line =>
    [...widths]
      .flatMap(([column, room]) => [
        gap(spacing),
        ...fit(cell(column, room), room, "value" in column ? "right" : "left"),
      ])
      .slice(1);
  return {
    titles: Array.from(widths.keys(), ({ title }) => title),
    heading: joined((each) => [span(titleOf(each), each.title === sortedBy ? STYLES.key : STYLES.faint)]),
    lineOf: (row, style) => joined((column, room) => cellOf(column, row, room, style)),
  };
}

function contentWidth<Row>(column: Column<Row>, rows: Row[]): number {
  if ("text" in column) return maxOf(rows, (row) => column.text(row).length);
  if ("share" in column) return BAR_WIDTH.least + 1 + percent(1, column.digits).length;
  const unknown = rows.some((row) => column.value(row) === null) ? column.format(null).length : 0;
  // A smaller number may have more decimals than the largest one.
  const samples = [maxOf(rows, (row) => column.value(row) ?? 0), ...rows.slice(0, 200).map(column.value)];
  return Math.max(
    unknown,
    maxOf(samples, (value) => column.format(value).length),
  );
}

/** Gives up columns, then cuts the longest names, and gives what is left over to the bars. */
function widthsFor<Row>(wanted: Map<Column<Row>, number>, width: number): Map<Column<Row>, number> {
  const widths = new Map(wanted);
  const spare = (cap = Number.POSITIVE_INFINITY): number =>
    width + SPACING - sumOf(widths.values(), (each) => Math.min(each, cap) + SPACING);
  const ranked = [...widths.keys()].filter(({ rank }) => rank !== undefined);
  for (const column of sortBy(ranked, ({ rank = 0 }) => -rank))
    if (spare(READABLE_WIDTH) < 0) widths.delete(column);

  for (let excess = -spare(); excess > 0; excess--) {
    const widest = minBy(widths, ([, each]) => -each);
    if (widest) widths.set(widest[0], widest[1] - 1);
  }
  const bars = [...widths].filter(([column]) => "share" in column);
  const growth = Math.min(BAR_WIDTH.most - BAR_WIDTH.least, Math.floor(spare() / bars.length));
  for (const [column, each] of bars) widths.set(column, each + growth);
  return widths;
}

function cellOf<Row>(column: Column<Row>, row: Row, width: number, style?: Style): Line {
  if ("text" in column) return [span(column.text(row), style)];
  if ("value" in column) return [span(column.format(column.value(row)), style)];
  const figure = percent(column.share(row), column.digits).padStart(percent(1, column.digits).length);
  return [
    span(`${figure} `, style),
    ...bar(column.share(row) / (column.fullBar || 1), width - figure.length - 1, STYLES.accent),
  ];
}

/** Names from A to Z, and figures from the largest down. */
export function sorted<Row>(rows: Row[], column: Column<Row>): Row[] {
  if ("text" in column) return sortBy(rows, column.text);
  return sortBy(rows, (row) => -("share" in column ? column.share(row) : (column.value(row) ?? 0)));
}

/** Every word must be in some text of the row, in any letter case. */
export function matching<Row>(rows: Row[], texts: ((row: Row) => string)[], search: string): Row[] {
  const words = search.toLowerCase().split(" ").filter(Boolean);
  if (words.length === 0) return rows;
  return rows.filter((row) =>
    words.every((word) => texts.some((text) => text(row).toLowerCase().includes(word))),
  );
}
