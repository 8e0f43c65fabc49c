import { printable } from "./text.ts";

export type CsvCell = string | number | null;

/** RFC 4180, with line feeds. The first row is the heading, and null is an empty cell. */
export function renderCsv(rows: CsvCell[][]): string {
  return rows.map((row) => `${row.map(cellOf).join(",")}\n`).join("");
}

/** A spreadsheet runs text that starts like a formula, and in some countries starts a new cell at a semicolon. */
function cellOf(cell: CsvCell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = printable(cell).replace(/(?<=^|;)(?=[\s"]*[=+\-@])/g, "'");
  return /[",;]|^ | $/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
