/** The plan as a change to pool files, or as new ones. */
import type { Advice, Catalog } from "@nodemix/core";
import { sortBy } from "@nodemix/core/model/collections";
import { emitPools } from "@nodemix/core/pools/emit";
import type { EmitFormat } from "@nodemix/core/pools/emit/formats";
import { planEdits } from "@nodemix/core/pools/plan-edits";
import type { PoolFile } from "@nodemix/core/pools/text/source";
import { manifestEdits } from "@nodemix/core/rightsize/manifest-edits";
import { headlineOf } from "../render/advice-words.ts";
import { type Change, changeFiles, printChange, printNotes, printText } from "./files.ts";

export interface PoolOutput {
  diff: boolean;
  write?: boolean;
  force?: boolean;
  /** Without them, requests are left as they are. */
  manifests?: PoolFile[];
  namespace?: string;
}

export function changePoolFiles(
  files: PoolFile[],
  advice: Advice,
  catalog: Catalog,
  output: PoolOutput,
): void {
  printChange(poolChange(files, advice, catalog, output), output.diff ? [headlineOf(advice)] : []);
}

/** Prints nothing. */
export function poolChange(
  files: PoolFile[],
  advice: Advice,
  catalog: Catalog,
  { diff, write, force, manifests, namespace }: PoolOutput,
): Change {
  const pools = planEdits(files, advice, catalog, { force });
  // The new pools hold the pods only with their new requests, so the two go together.
  const requests = manifests && advice.rightsizing && manifestEdits(manifests, advice.rightsizing, namespace);
  const edits = {
    edits: sortBy([...pools.edits, ...(requests?.edits ?? [])], ({ start }) => start),
    notes: [...pools.notes, ...(requests?.notes ?? [])],
    refusal: pools.refusal ?? requests?.refusal,
  };
  const all = [
    ...files,
    ...(manifests ?? []).filter(({ name }) => files.every((file) => file.name !== name)),
  ];
  return changeFiles(all, edits, { diff, write, unchanged: "The pool files need no change." });
}

export function printNewPools(format: EmitFormat, advice: Advice, catalog: Catalog): void {
  const { text, notes } = emitPools(format, advice, catalog);
  printText(text);
  printNotes([headlineOf(advice), ...notes]);
}
