/** The plan as a change to pool files, or as new ones. */
import type { Advice, Catalog } from "@nodemix/core";
import { InputError } from "@nodemix/core/model/errors";
import { fileChanges, patchOf, writeChanges } from "@nodemix/core/pools/disk";
import { emitPools } from "@nodemix/core/pools/emit";
import type { EmitFormat } from "@nodemix/core/pools/emit/formats";
import { planEdits } from "@nodemix/core/pools/plan-edits";
import type { PoolFile } from "@nodemix/core/pools/text/source";
import { headlineOf } from "./render/advice-words.ts";
import { printable } from "./render/text.ts";

export interface PoolOutput {
  diff: boolean;
  write?: boolean;
  force?: boolean;
}

export function changePoolFiles(
  files: PoolFile[],
  advice: Advice,
  catalog: Catalog,
  output: PoolOutput,
): void {
  const { patch, notes, refusal } = poolChange(files, advice, catalog, output);
  if (refusal) throw new InputError(`No file was edited. ${refusal}`);
  print(patch);
  printNotes([...(output.diff ? [headlineOf(advice)] : []), ...notes]);
}

/** Prints nothing. */
export function poolChange(
  files: PoolFile[],
  advice: Advice,
  catalog: Catalog,
  { diff, write, force }: PoolOutput,
): { patch: string; notes: string[]; refusal?: string } {
  const { edits, notes, refusal } = planEdits(files, advice, catalog, { force });
  if (refusal) return { patch: "", notes: [], refusal };
  const changes = fileChanges(files, edits);
  if (changes.length === 0) return { patch: "", notes: [...notes, "The pool files need no change."] };
  const { patch = "", folder } = diff ? patchOf(changes, process.cwd()) : {};
  if (!write) return { patch, notes: [...notes, ...(folder ? [`Apply this patch in ${folder}.`] : [])] };
  writeChanges(changes);
  return { patch, notes: [...notes, ...changes.map(({ name }) => `Edited ${name}.`)] };
}

export function printNewPools(format: EmitFormat, advice: Advice, catalog: Catalog): void {
  const { text, notes } = emitPools(format, advice, catalog);
  print(text);
  printNotes([headlineOf(advice), ...notes]);
}

/** A file or git gets the text byte for byte, and a terminal gets it without control characters. */
function print(text: string): void {
  process.stdout.write(process.stdout.isTTY ? text.replace(/[^\t\r\n]+/g, printable) : text);
}

function printNotes(notes: string[]): void {
  for (const note of notes) process.stderr.write(`note: ${printable(note)}\n`);
}
