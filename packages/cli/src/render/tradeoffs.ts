import type { Tradeoffs } from "@nodemix/core";
import { maxOf } from "@nodemix/core/model/collections";
import { factLines, labelled } from "./facts.ts";
import { hanging, joinSections, priceSource, styled, table } from "./text.ts";
import { type Figure, figuresOf, fitNote, headlineOf, leftOutLines } from "./tradeoff-figures.ts";

const BAR_CELLS = 16;
const EIGHTHS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

export function renderTradeoffs(result: Tradeoffs): string {
  const { prices, assumptions } = result;
  return joinSections([
    [...hanging("", headlineOf(result)).map((line) => styled("bold", line)), ...hanging("", fitNote(result))],
    ...figuresOf(result).map(figureLines),
    factLines([
      ...labelled("Left out", leftOutLines(result)),
      ...labelled("Prices", prices.map(priceSource)),
      ...labelled("Assumed", assumptions),
    ]),
  ]);
}

/** A figure with costs gets a bar from zero after each of them. */
function figureLines({ title, rows: [heading, ...body], align, hourlyCosts, note }: Figure): string[] {
  const rows = [heading.map((cell) => cell.toUpperCase()), ...body];
  const most = maxOf(hourlyCosts ?? [], Number);
  const bars = ["", ...(hourlyCosts ?? []).map((cost) => barOf(most > 0 ? Number(cost) / most : 0))];
  const lines =
    bars.length > 2
      ? table(
          rows.map((row, at) => row.toSpliced(2, 0, bars[at])),
          `${align.slice(0, 2)}l${align.slice(2)}`,
        )
      : table(rows, align);
  return [
    styled("bold", title),
    ...lines,
    ...(note ? hanging("", note).map((line) => styled("dim", line)) : []),
  ];
}

function barOf(share: number): string {
  const eighths = Math.round(share * BAR_CELLS * 8);
  return "█".repeat(eighths >> 3) + EIGHTHS[eighths % 8];
}
