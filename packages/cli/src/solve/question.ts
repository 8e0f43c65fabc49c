/** From flags to what `advise` is asked, and to its answer. */

import type { Advice } from "@nodemix/core";
import { joinHalves } from "@nodemix/core/advise/explain/halves";
import { sumOf } from "@nodemix/core/model/collections";
import { plural } from "@nodemix/core/model/text";
import type { PoolFile } from "@nodemix/core/pools/text/source";
import type { Interfaces } from "@oclif/core";
import { inputFlags, priceFlags } from "../flags/common.ts";
import { optionsOf, planFlags } from "../flags/plan.ts";
import { projectFlags, unsetFlags } from "../flags/project.ts";
import { rightsizeFlags } from "../flags/usage.ts";
import { catalogOf } from "../input/catalog.ts";
import { readInput } from "../input/snapshot.ts";
import { withUsage } from "../input/usage.ts";
import { Progress } from "../output/progress.ts";
import { monthly } from "../render/text.ts";
import type { Question } from "./jobs.ts";
import { Solver } from "./solver.ts";

export const questionFlags = {
  ...inputFlags,
  ...projectFlags,
  ...unsetFlags,
  ...priceFlags,
  ...planFlags,
  ...rightsizeFlags,
};

/** After `withProject`. */
export type QuestionFlags = Interfaces.InferredFlags<typeof questionFlags> & {
  /** Makes `--explain` the default for a cluster of up to this many pods. */
  explainsUpToPods?: number;
};

interface InputFiles {
  poolFiles: PoolFile[];
  /** Under `--rightsize`, every file that could be edited. */
  manifests: PoolFile[];
}

export async function readQuestion(
  flags: QuestionFlags,
  mayRightsize = flags.rightsize,
): Promise<Question & InputFiles> {
  const poolFiles: PoolFile[] = [];
  const manifests: PoolFile[] = [];
  const read = await readInput(
    flags,
    (file) => poolFiles.push(file),
    (file) => mayRightsize && manifests.push(file),
  );
  const snapshot = await withUsage(read, flags);
  const catalog = await catalogOf(flags, snapshot);
  const options = optionsOf(flags);
  if (sumOf(snapshot.workloads, ({ replicas }) => replicas) <= (flags.explainsUpToPods ?? -1))
    options.explain ??= true;
  return {
    snapshot,
    catalog,
    options,
    poolFiles,
    manifests: snapshot.usage ? manifests : [],
  };
}

/** Reads and solves, with a progress line. */
export async function adviseWith(flags: QuestionFlags): Promise<Question & InputFiles & { advice: Advice }> {
  const solver = new Solver();
  const progress = new Progress();
  try {
    const { poolFiles, manifests, ...question } = await readQuestion(flags);
    progress.show("Solving…");
    const work = withProgress(progress, question, flags["time-limit"]);
    const advice = await (question.options.explain ? solver.inHalves(work, joinHalves) : work(solver));
    return { ...question, poolFiles, manifests, advice };
  } finally {
    progress.clear();
    solver.close();
  }
}

/** The work of each thread. The line tells of the plan until one of them starts to explain it. */
function withProgress(
  progress: Progress,
  question: Question,
  timeLimitSeconds?: number,
): (solver: Solver) => Promise<Advice> {
  const solvesLeft = new Map<Solver, number>();
  const showPlan = ({ plan }: Advice): void => {
    const soFar = `${plural(plan.nodes.length, "node")} for ${monthly(plan.hourlyCost)} a month (${plan.fit})`;
    if (solvesLeft.size === 0) progress.showOrLog(`So far: ${soFar}. Refining…`);
  };
  return async (solver) => {
    solver.onExplaining = (count) => {
      solvesLeft.set(solver, count);
      progress.showOrLog(
        `Pricing each rule (--explain): ${plural(sumOf(solvesLeft.values(), Number), "solve")} left…`,
      );
    };
    const advice = await solver.advise(question, timeLimitSeconds, showPlan);
    solvesLeft.delete(solver);
    return advice;
  };
}
