/** From flags to what `advise` is asked, and to its answer. */
import type { Advice } from "@nodemix/core";
import type { PoolFile } from "@nodemix/core/pools/text/source";
import type { Interfaces } from "@oclif/core";
import { inputFlags, priceFlags } from "./flags.ts";
import { readInput } from "./input.ts";
import type { Question } from "./jobs.ts";
import { optionsOf, planFlags } from "./plan-flags.ts";
import { Progress } from "./progress.ts";
import { projectFlags } from "./project.ts";
import { monthly } from "./render/text.ts";
import { Solver } from "./solver.ts";

export const questionFlags = { ...inputFlags, ...projectFlags, ...priceFlags, ...planFlags };

/** After `withProject`. */
export type QuestionFlags = Interfaces.InferredFlags<typeof questionFlags>;

export async function readQuestion(flags: QuestionFlags): Promise<Question & { poolFiles: PoolFile[] }> {
  const poolFiles: PoolFile[] = [];
  const snapshot = await readInput(flags, (file) => poolFiles.push(file));
  const { loadCatalog } = await import("@nodemix/core/catalog/load");
  const catalog = await loadCatalog({
    files: flags.catalog,
    provider: flags.provider,
    region: flags.region,
    nodes: snapshot.nodes,
    pools: snapshot.pools,
  });
  return { snapshot, catalog, options: optionsOf(flags), poolFiles };
}

/** Reads and solves, with a progress line. */
export async function adviseWith(
  flags: QuestionFlags,
): Promise<Question & { poolFiles: PoolFile[]; advice: Advice }> {
  const solver = new Solver();
  const progress = new Progress();
  try {
    const { poolFiles, ...question } = await readQuestion(flags);
    progress.show("Solving…");
    const advice = await solver.advise(question, flags["time-limit"], ({ plan }) =>
      progress.showOrLog(
        `So far: ${plan.nodes.length} nodes for ${monthly(plan.hourlyCost)} a month (${plan.fit}). Refining…`,
      ),
    );
    return { ...question, poolFiles, advice };
  } finally {
    progress.clear();
    solver.close();
  }
}
