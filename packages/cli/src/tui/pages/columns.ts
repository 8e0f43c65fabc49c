/** The kinds of figure that several tables show. */
import { formatBytes } from "@nodemix/core/model/quantity";
import { monthly } from "../../render/text.ts";
import type { Column } from "../table.ts";

const DECIMAL = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

type Figure<Row> = (row: Row) => number | null;

function figureColumn<Row>(
  title: string,
  value: Figure<Row>,
  format: (value: number) => string,
): Column<Row> {
  return { title, value, format: (figure) => (figure === null ? "-" : format(figure)) };
}

export function countColumn<Row>(title: string, count: Figure<Row>): Column<Row> {
  return figureColumn(title, count, DECIMAL.format);
}

export function cpuColumn<Row>(cpuMillis: Figure<Row>): Column<Row> {
  return figureColumn("CPU", cpuMillis, (millis) => DECIMAL.format(millis / 1000));
}

export function memoryColumn<Row>(memoryBytes: Figure<Row>): Column<Row> {
  return figureColumn("MEMORY", memoryBytes, formatBytes);
}

export function costColumn<Row>(hourlyUsd: Figure<Row>): Column<Row> {
  return { title: "$/MONTH", value: hourlyUsd, format: monthly };
}
