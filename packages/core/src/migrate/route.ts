/** Finds the cheapest way toward the plan on which no pod is left without a place. */
import type { Advice } from "../advise/advice.ts";
import { minBy, sumOf } from "../model/collections.ts";
import { POOL_KEYS } from "../model/node.ts";
import { isCheaper } from "../optimize/problem.ts";
import { type Cause, type Causes, causeOf } from "./blockers.ts";
import type { Groups } from "./groups.ts";
import type { Ledger } from "./ledger.ts";
import type { Failure } from "./rehearsal.ts";
import { type Replay, replay, routeTo, type Step } from "./staging.ts";
import type { Start } from "./start.ts";
import { targetOf } from "./target.ts";

export interface Journey {
  start: Start;
  advice: Advice;
  groups: Groups;
  undrainable: Causes;
  maxChanges: number | undefined;
  /** That blocked nodes may bring the cluster down to. */
  fewestNodes: number;
  ledger: Ledger;
}

interface Way {
  steps: Step[];
  /** The nodes that stay against the plan. */
  blocked: Causes;
  /** Steps at the end were left out, because with the blocked nodes they would raise the cost. */
  isCutShort: boolean;
}

export interface ReplayedWay extends Way {
  replay: Replay;
}

/** Nodes that come just in time fill up before the pods that keep apart have spread. More lead costs more overlap. */
const LEADS = [0, 0.25, 1];
/** Of the fresh runs. Below it, the stages are cut again with more lead and more runs. */
const PROMISED_SHARE = 0.98;
/** The nodes that the scheduler model may examine in the runs of one staging. The replay gets twice as many. */
const WORK = 3e7;
const MAX_RUNS = 50;
const NODES_SCORED = 500;

export function findWay(journey: Journey): ReplayedWay {
  const { start, advice, maxChanges } = journey;
  const nodes = start.today.length + advice.plan.nodes.length;
  const pods = sumOf(start.roster.regular, (w) => start.roster.workloads[w].replicas);
  const workPerRun =
    pods * (Math.min(nodes, NODES_SCORED) + 50) + (maxChanges ? (10 * nodes ** 2) / maxChanges : 0);
  const runs = Math.max(1, Math.min(MAX_RUNS, Math.floor(WORK / workPerRun)));
  const confirmed = (way: Way): ReplayedWay => ({
    ...way,
    replay: replay(start, way.steps, 2 * runs),
  });

  const first = confirmed(cheapestWay(journey, LEADS, runs));
  if (first.replay.held >= PROMISED_SHARE * first.replay.tried) return first;
  const second = confirmed(cheapestWay(journey, LEADS.slice(1), 4 * runs));
  return second.replay.held >= first.replay.held ? second : first;
}

function cheapestWay(journey: Journey, leads: number[], runs: number): Way {
  const { start, advice, groups, maxChanges, ledger } = journey;
  const ways: Way[] = [];
  const costOf = ({ steps }: Way): number => (ledger.along(steps).at(-1)?.after ?? ledger.before).known;
  let causes = journey.undrainable;
  // In the second round, the nodes that got stuck stay from the start, and take the place of planned ones.
  for (let round = 0; round < 2; round++) {
    const target = targetOf(start, advice.plan, groups, (n) => causes.has(n), journey.fewestNodes);
    const held = target.held.map((n): [number, Cause[]] => [n, causes.get(n) ?? []]);
    const tried: Way[] = [];
    for (const lead of leads) {
      const { steps, stuck } = routeTo(start, target, { maxChanges, lead, runs });
      const failed = stuck.map((failure): [number, Cause[]] => [failure.node, [explain(journey, failure)]]);
      const way = worthwhile(journey, steps, new Map([...held, ...failed]));
      tried.push(way);
      if (stuck.length === 0) return minBy([way, ...ways], costOf) as Way;
    }
    ways.push(...tried);
    causes = new Map([...causes, ...(minBy(tried, ({ blocked }) => blocked.size)?.blocked ?? [])]);
  }
  return minBy(ways, costOf) as Way;
}

/** Where the point is to save and some nodes must stay, the migration ends at its cheapest moment. */
function worthwhile(journey: Journey, steps: Step[], blocked: Causes): Way {
  const isForSaving = (journey.advice.saving?.hourly ?? 0) > 0 && journey.start.waiting.size === 0;
  if (blocked.size === 0 || !isForSaving) return { steps, blocked, isCutShort: false };
  let [least, length] = [journey.ledger.before.known, 0];
  const nodesAfter = (some: Step[]): number =>
    journey.start.today.length + sumOf(some, ({ add, drain }) => add.length - drain.length);
  const fewestNodes = Math.min(journey.fewestNodes, nodesAfter(steps));
  for (const [index, { after }] of journey.ledger.along(steps).entries())
    if (isCheaper(after.known, least) && nodesAfter(steps.slice(0, index + 1)) >= fewestNodes)
      [least, length] = [after.known, index + 1];
  return { steps: steps.slice(0, length), blocked, isCutShort: length < steps.length };
}

function explain({ start, advice, groups }: Journey, failure: Failure): Cause {
  const workload = start.roster.workloads[failure.workload];
  const renamed = advice.plan.pools.find(
    (pool) =>
      pool.selectedBy.includes(workload.id) && groups.newNode(pool, pool.zones[0] ?? null).group.isNew,
  );
  return causeOf(workload, failure, renamed && POOL_KEYS.map((key) => renamed.labels[key]).find(Boolean));
}
