/** Building blocks of the plain-text output. */

import { styleText } from "node:util";
import { countText } from "@nodemix/core/model/figures";

export { dollars, monthly, percent } from "@nodemix/core/model/figures";

const MAX_TEXT_WIDTH = 110;

/** Users' text must never reach a terminal as a control sequence, nor reverse the text around it. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Plain unless stdout is a terminal that takes colour. */
export function styled(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Stands for the items that a list leaves out. */
export function andMore(count: number): string {
  return `And ${countText(count)} more.`;
}

export function priceSource(prices: {
  provider: string | null;
  region: string | null;
  source: string;
  date: string;
}): string {
  const place = [prices.provider, prices.region].filter(Boolean).join(" ");
  return `${place ? `${place}, from` : "From"} ${prices.source}, dated ${prices.date}.`;
}

/** `align` has an "l" or an "r" for each column. The first row is the heading. */
export function table(rows: string[][], align: string): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  return cells.map((row, index) => {
    const line = row
      .map((cell, column) =>
        align[column] === "r" ? cell.padStart(widths[column]) : cell.padEnd(widths[column]),
      )
      .join("   ");
    return index === 0 ? styled("dim", line.trimEnd()) : line.trimEnd();
  });
}

/** Wrapped to the terminal, with every line starting under the first word. Piped text is not wrapped, so that grep finds it. */
export function hanging(lead: string, text: string): string[] {
  const width = process.stdout.isTTY
    ? Math.min(process.stdout.columns || 80, MAX_TEXT_WIDTH) - lead.length
    : Number.POSITIVE_INFINITY;
  const lines = [""];
  for (const word of printable(text).split(" ")) {
    const last = lines[lines.length - 1];
    if (last !== "" && last.length + 1 + word.length > width) lines.push(word);
    else lines[lines.length - 1] = last === "" ? word : `${last} ${word}`;
  }
  return lines.map((line, index) => (index === 0 ? styled("dim", lead) : " ".repeat(lead.length)) + line);
}

/** With an empty line between those that have any. */
export function joinSections(sections: string[][]): string {
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

export function printWarnings(warnings: { message: string }[]): void {
  for (const { message } of warnings) process.stderr.write(`warning: ${printable(message)}\n`);
  if (warnings.length > 0 && process.stderr.isTTY) process.stderr.write("\n");
}
