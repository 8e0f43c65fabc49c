/** The slow part of a check: everything that needs the scheduler model or the solver. */

import { basename } from "node:path";
import type { Advice } from "../../advise/advice.ts";
import { advise } from "../../advise/advise.ts";
import { type Catalog, typeIn } from "../../model/catalog.ts";
import { isWorker, poolOf } from "../../model/node.ts";
import type { NodePool } from "../../model/pool.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { listOf } from "../../model/text.ts";
import { typesOf } from "../../pools/nodes.ts";
import { withPools } from "../../pools/snapshot.ts";
import { hasUnknown } from "../prices.ts";
import { checkOptionsOf } from "../project/options.ts";
import type { Settings } from "../project/schema.ts";
import { Seating } from "../seating.ts";
import { type Homeless, homelessIn } from "./homeless.ts";
import { type Sizing, sizingOf } from "./sizing.ts";

export interface Question {
  snapshot: Snapshot;
  pools: NodePool[];
  catalog: Catalog;
  settings: Settings;
  /** Someone is waiting with nothing to look at. */
  wantsQuickStart?: boolean;
}

/** Can be sent between threads. */
export interface Analysis {
  advice?: Advice;
  /** Of the nodes in the snapshot, if it has any. */
  liveHourlyCost?: number | null;
  homeless?: Homeless[];
  sizing?: Sizing;
  /** Sentences for any claim that fewer nodes would do. */
  caveats: string[];
}

/** Warnings that mean that some pods were not seen, or not at their true size. */
const CAVEATS = new Map([
  ["uncounted-resources", "Not counted: the pods of"],
  ["skipped-files", "Not counted: the templates in"],
  ["no-requests", "Counted as needing nothing, for lack of requests:"],
]);

/** `onInterim` gets first advice, whose plan is only packed. */
export async function analyze(
  question: Question,
  onInterim?: (analysis: Analysis) => void,
): Promise<Analysis> {
  const { pools, catalog, settings } = question;
  const snapshot = withPools(question.snapshot, pools);
  const isLive = snapshot.nodes.some(isWorker);
  const seating = new Seating(snapshot, catalog, settings);
  const isJudgeable = areAllKnown(question);
  const homeless = isJudgeable ? homelessIn(seating, pools) : undefined;
  const analysisOf = (advice: Advice): Analysis => ({
    advice,
    liveHourlyCost: isLive ? advice.current?.hourlyCost : undefined,
    homeless,
    caveats: advice.warnings
      .filter(({ code }) => CAVEATS.has(code))
      .map(
        ({ code, subjects = [] }) =>
          `${CAVEATS.get(code)} ${listOf(
            subjects.map((each) => basename(each)),
            2,
          )}.`,
      ),
  });

  // The solver's very first packing comes well before its best one.
  if (onInterim && question.wantsQuickStart) {
    const options = { ...checkOptionsOf(settings), fit: "packed" as const };
    onInterim(analysisOf(await advise(snapshot, catalog, options, { isOutOfTime: () => true })));
  }
  const deadline = Date.now() + (settings.timeLimit ?? Number.POSITIVE_INFINITY) * 1000;
  const advice = await advise(snapshot, catalog, checkOptionsOf(settings), {
    isOutOfTime: () => Date.now() >= deadline,
    onInterim: onInterim && ((interim) => onInterim(analysisOf(interim))),
  });
  return {
    ...analysisOf(advice),
    sizing: isJudgeable ? sizingOf({ ...question, snapshot }, seating) : undefined,
  };
}

/** A pool that we cannot see into, or a running one that the files lack, may be the very one that holds a workload. */
function areAllKnown({ pools, catalog, snapshot }: Question): boolean {
  const names = new Set([undefined, ...pools.map(({ name }) => name)]);
  return (
    snapshot.nodes.filter(isWorker).every((node) => names.has(poolOf(node))) &&
    pools.every(
      (pool) =>
        !hasUnknown(pool, "type", "capacity", "labels", "maxPods", "structure") &&
        pool.instanceTypes.every((name) => typeIn(catalog, name)) &&
        typesOf(pool, catalog).length > 0,
    )
  );
}
