/** Edits to the files given to `-f`, as a patch or in place. */
import { isDefined } from "@nodemix/core/model/collections";
import { InputError } from "@nodemix/core/model/errors";
import { fileChanges, patchOf, writeChanges } from "@nodemix/core/pools/disk";
import type { EditResult } from "@nodemix/core/pools/text/changes";
import type { PoolFile } from "@nodemix/core/pools/text/source";
import { printable } from "../render/text.ts";

export interface Change {
  patch: string;
  notes: string[];
  refusal?: string;
  /** `file:line` of the first secret that the patch shows. */
  secretAt?: string;
}

/** Prints nothing. `unchanged` is the note for when there is no edit. */
export function changeFiles(
  files: PoolFile[],
  { edits, notes, refusal }: EditResult,
  { diff, write, unchanged }: { diff: boolean; write?: boolean; unchanged: string },
): Change {
  if (refusal) return { patch: "", notes: [], refusal };
  const changes = fileChanges(files, edits);
  if (changes.length === 0) return { patch: "", notes: [...notes, unchanged] };
  const { patch = "", folder, secretAt } = diff ? patchOf(changes, process.cwd()) : {};
  if (write) writeChanges(changes);
  const outcome = write
    ? changes.map(({ name }) => `Edited ${name}.`)
    : [folder && `Apply this patch in ${folder}.`];
  const caution = secretAt && `${secretNote(secretAt)} Take care where you pass the patch on.`;
  return { patch, secretAt, notes: [...notes, ...outcome, caution].filter(isDefined) };
}

export function secretNote(place: string): string {
  return `Git needs ${place} in the patch, and that line holds an environment value or a Secret's content.`;
}

export function printChange({ patch, notes, refusal }: Change, firstNotes: string[]): void {
  if (refusal) throw new InputError(`No file was edited. ${refusal}`);
  printText(patch);
  printNotes([...firstNotes, ...notes]);
}

/** A file or git gets the text byte for byte, and a terminal gets it without control characters. */
export function printText(text: string): void {
  process.stdout.write(process.stdout.isTTY ? text.replace(/[^\t\r\n]+/g, printable) : text);
}

export function printNotes(notes: string[]): void {
  for (const note of notes) process.stderr.write(`note: ${printable(note)}\n`);
}
