/** A change of text as a patch for git, which shows no secret of the objects around it. */
import { diffLines } from "diff";
import { LineError } from "../../model/errors.ts";
import { secrecyIn } from "./secrets.ts";

const CONTEXT_LINES = 3;

interface Row {
  sign: " " | "-" | "+";
  /** With its line end, if it has one. */
  text: string;
  /** The lines that come before it in the old text and in the new. */
  oldIndex: number;
  newIndex: number;
}

/** Without a `diff --git` line, which would make git look for the path from the repository's root instead of from here. */
export function gitPatch(path: string, before: string, after: string): string {
  const [from, to] = ["a", "b"].map((side) => quoted(`${side}/${path}`));
  // A tab ends a name with spaces.
  const end = path.includes(" ") && !from.startsWith('"') ? "\t" : "";
  return `--- ${from}${end}\n+++ ${to}${end}\n${hunksOf(path, before, after).map(printHunk).join("")}`;
}

function hunksOf(path: string, before: string, after: string): Row[][] {
  const rows = rowsOf(before, after);
  const [inOld, inNew] = [before, after].map(secrecyIn);
  const secrecyOf = ({ sign, oldIndex, newIndex }: Row) => (sign === "+" ? inNew(newIndex) : inOld(oldIndex));
  const shown = new Set<Row>();
  for (const [index, row] of rows.entries()) {
    if (row.sign === " ") continue;
    // git takes a change with no line after it for the end of the file.
    for (const needed of rows.slice(index, index + 2)) {
      if (secrecyOf(needed) === "secret")
        throw new LineError(
          path,
          needed.oldIndex + 1,
          "a patch would have to show this line, which holds an environment value or a Secret's content. Use --write, or move that value to a line of its own.",
        );
      shown.add(needed);
    }
    for (const step of [-1, 1]) {
      for (let away = 1; away <= CONTEXT_LINES; away++) {
        const near = rows[index + step * away];
        if (!near || secrecyOf(near)) break;
        shown.add(near);
      }
    }
  }
  const hunks: Row[][] = [];
  for (const [index, row] of rows.entries()) {
    if (!shown.has(row)) continue;
    if (!shown.has(rows[index - 1])) hunks.push([]);
    hunks[hunks.length - 1].push(row);
  }
  return hunks;
}

function rowsOf(before: string, after: string): Row[] {
  const rows: Row[] = [];
  let [oldIndex, newIndex] = [0, 0];
  for (const { added, removed, value } of diffLines(before, after)) {
    for (const text of value.split(/(?<=\n)/)) {
      rows.push({ sign: added ? "+" : removed ? "-" : " ", text, oldIndex, newIndex });
      if (!added) oldIndex++;
      if (!removed) newIndex++;
    }
  }
  return rows;
}

function printHunk(rows: Row[]): string {
  const span = (index: number, otherSign: Row["sign"]): string => {
    const { length } = rows.filter(({ sign }) => sign !== otherSign);
    return `${length > 0 ? index + 1 : index},${length}`;
  };
  const lines = rows.map(
    ({ sign, text }) => sign + text + (text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n"),
  );
  return `@@ -${span(rows[0].oldIndex, "+")} +${span(rows[0].newIndex, "-")} @@\n${lines.join("")}`;
}

function quoted(path: string): string {
  const escaped = path.replace(/["\\\p{Cc}]/gu, (character) =>
    Array.from(new TextEncoder().encode(character), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join(
      "",
    ),
  );
  return escaped === path ? path : `"${escaped}"`;
}
