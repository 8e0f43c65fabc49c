import type { Advice, Catalog } from "@nodemix/core";
import { InputError } from "@nodemix/core/model/errors";
import { fileChanges, patchOf } from "@nodemix/core/pools/disk";
import { planEdits } from "@nodemix/core/pools/plan-edits";
import type { PoolFile } from "@nodemix/core/pools/text/source";

/** All that a report shows. */
export interface ReportData {
  advice: Advice;
  /** What the report is about, such as the cluster's name. */
  title?: string;
  /** YYYY-MM-DD. */
  date?: string;
  /** Absent where the input has no pool file. */
  diff?: PoolDiff;
}

export interface PoolDiff {
  /** Empty if the files need no change, or cannot be edited. */
  patch: string;
  notes: string[];
}

/** A report is worth having without its diff, so a refusal to edit the files is only a note. */
export function poolDiffOf(files: PoolFile[], advice: Advice, catalog: Catalog): PoolDiff | undefined {
  if (files.length === 0) return undefined;
  const refused = (reason: string): PoolDiff => ({
    patch: "",
    notes: [`advise -o diff gives no change to the pool files. ${reason}`],
  });
  try {
    const { edits, notes, refusal } = planEdits(files, advice, catalog);
    if (refusal) return refused(refusal);
    const changes = fileChanges(files, edits);
    if (changes.length === 0) return { patch: "", notes: [...notes, "The pool files need no change."] };
    return { patch: patchOf(changes, process.cwd()).patch, notes };
  } catch (error) {
    if (error instanceof InputError) return refused(error.message);
    throw error;
  }
}
