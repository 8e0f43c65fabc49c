/** Where a migration starts: today's nodes, with the pods that run now and not those that the plan keeps room for. */

import { placementToday } from "../advise/plan/today.ts";
import { scopeOf } from "../advise/scope/scope.ts";
import type { Catalog } from "../model/catalog.ts";
import { countsLess, sumOf, tally } from "../model/collections.ts";
import { LEAVING_TAINT, type Node } from "../model/node.ts";
import type { PricedNode } from "../model/priced-node.ts";
import { seededRandom } from "../model/random.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { hardestFirst } from "../scheduling/arrivals.ts";
import { type Placed, type Pods, podsOf } from "../scheduling/placement.ts";
import { Roster } from "../scheduling/roster.ts";
import { Scheduler } from "../scheduling/scheduler.ts";

/** Everywhere in a migration, one of today's nodes goes by its index in `workers` and `today`. */
export interface Start {
  roster: Roster;
  workers: Node[];
  today: Placed<PricedNode>[];
  /** Pods that have no node in the input, and that the scheduler model gave one. A CronJob between runs has no pod. */
  assumedPods: number;
  /** Pods for which it found none. */
  waiting: Pods;
}

export function startOf(snapshot: Snapshot, catalog: Catalog): Start {
  const scope = scopeOf(snapshot, catalog, { rollouts: 0 });
  const roster = new Roster(scope);
  // The taints of an earlier, unfinished migration are lifted or set anew.
  const running = placementToday(scope, catalog).map(({ node, pods }) => ({
    node: { ...node, taints: node.taints.filter(({ key }) => key !== LEAVING_TAINT.key) },
    pods,
  }));
  const homeless = countsLess(roster.replicas(), podsOf(running));

  const scheduler = new Scheduler(roster, running, seededRandom(0));
  const waiting = tally(scheduler.run(hardestFirst(roster, homeless)));
  return {
    roster,
    workers: scope.workers,
    today: scheduler.cluster.placement(),
    assumedPods: sumOf(homeless, ([w, count]) =>
      roster.workloads[w].kind === "CronJob" ? 0 : count - (waiting.get(w) ?? 0),
    ),
    waiting,
  };
}
