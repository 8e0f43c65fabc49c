/** The last look before a drain, on the cluster as it is by then. */
import type { Catalog } from "../model/catalog.ts";
import { isLeaving } from "../model/node.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { causeOf, undrainable } from "./blockers.ts";
import { nodesBefore, Rehearsal } from "./rehearsal.ts";
import { startOf } from "./start.ts";

const RUNS = 10;

/** Why these nodes must not be drained now, if there is a reason. */
export function drainObstacle(snapshot: Snapshot, catalog: Catalog, nodes: string[]): string | undefined {
  const start = startOf(snapshot, catalog);
  const numbers = new Map(start.workers.map(({ name }, n) => [name, n]));
  const move = { add: [], drain: nodes.flatMap((name) => numbers.get(name) ?? []) };
  const causes = undrainable(start, snapshot.disruptionBudgets);
  const [cause] = move.drain.flatMap((n) => causes.get(n) ?? []);
  if (cause) return cause.message;

  const avoided = [...numbers.values()].filter((n) => isLeaving(start.workers[n]));
  const rehearsal = new Rehearsal(start, nodesBefore(start, avoided), 0);
  for (let run = 0; run < RUNS; run++) {
    const [failure] = rehearsal.attempt(move);
    if (failure) return causeOf(start.roster.workloads[failure.workload], failure).message;
    rehearsal.takeBack();
  }
  return undefined;
}
