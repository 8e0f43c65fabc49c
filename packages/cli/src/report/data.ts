import type { Advice, Catalog, Tradeoffs } from "@nodemix/core";
import { InputError } from "@nodemix/core/model/errors";
import type { PoolFile } from "@nodemix/core/pools/text/source";
import { secretNote } from "../output/files.ts";
import { poolChange } from "../output/pools.ts";

/** All that a report shows. */
export interface ReportData {
  advice: Advice;
  /** What the report is about, such as the cluster's name. */
  title?: string;
  /** With `--tradeoffs`. */
  tradeoffs?: Tradeoffs;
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
    // A manifest's diff would show the environment values around its requests, and reports are passed on.
    const { patch, notes, refusal, secretAt } = poolChange(files, advice, catalog, { diff: true });
    if (secretAt) return { patch: "", notes: [`${secretNote(secretAt)} Run advise -o diff for it.`] };
    return refusal ? refused(refusal) : { patch, notes };
  } catch (error) {
    if (error instanceof InputError) return refused(error.message);
    throw error;
  }
}
