/** The two clusters that a curve is replayed on: today's pools, and the plan's with the settings that come with it. */

import type { GroupSettings, NodePoolSettings } from "../advise/advice.ts";
import type { Study } from "../advise/advise.ts";
import { clusterAutoscalerSetup, settingsOf } from "../advise/baselines/cluster-autoscaler.ts";
import { isKarpenters, karpenterSetup, nodePoolsOf, usesKarpenter } from "../advise/baselines/karpenter.ts";
import type { Bench } from "../advise/baselines/runs.ts";
import { todaysGroups } from "../advise/baselines/todays-groups.ts";
import { type Patches, withPatches } from "../advise/fit/patches.ts";
import { isOffer, type Offer } from "../advise/market/offers.ts";
import { isExpanderName } from "../autoscalers/expanders.ts";
import type { NodeGroup } from "../autoscalers/node-groups.ts";
import type { Scenario } from "../autoscalers/simulation.ts";
import { groupBy } from "../model/collections.ts";
import { isKarpenterNode, poolOf, zoneOf } from "../model/node.ts";
import type { Workload } from "../model/workload.ts";
import { prioritiesOf } from "../read/autoscaler-settings.ts";
import { nodesIn } from "../scheduling/placement.ts";
import { Roster } from "../scheduling/roster.ts";
import { clusterAutoscaler, karpenter, type NodeScaler } from "./node-scalers.ts";
import type { Run } from "./replay.ts";

export interface Rival extends Pick<Run, "name" | "autoscaler"> {
  scaler: NodeScaler;
  /** What it starts from and may launch, as a sentence. */
  assumption: string;
}

const RECOMMENDED = {
  name: "recommended",
  assumption:
    "The recommended pools start as planned, with the autoscaler settings that advise gives and no maximum size.",
} as const;

/**
 * `present` and `planned` differ where the plan has new requests. `dormant` workloads have no pods today,
 * so neither knows them.
 */
export function rivalsOf(
  present: Study,
  planned: Study,
  dormant: Workload[],
  delaySeconds: number | undefined,
): [Rival, Rival] {
  const benchOf = ({ task }: Study, patches?: Patches): Bench => ({
    task,
    isOutOfTime: () => false,
    steer({ source, cautions }) {
      const roster = new Roster({ ...source, workloads: [...source.workloads, ...dormant] }, cautions);
      return patches ? withPatches(roster, patches) : roster;
    },
  });
  const first = onTodaysPools(present, benchOf(present), delaySeconds);
  const bench = benchOf(planned, planned.choice.patches);
  return [
    first,
    planned.choice.keepsToday && first.name === "today"
      ? {
          ...onTodaysPools(planned, bench, delaySeconds),
          name: "recommended",
          assumption: "The plan keeps today's pools.",
        }
      : onPlannedPools(planned, bench, delaySeconds),
  ];
}

function onTodaysPools({ today, choice }: Study, bench: Bench, delaySeconds: number | undefined): Rival {
  const { market } = bench.task;
  const planned = nodesIn(choice.placement);
  const autoscaler = usesKarpenter(market) && !market.options.caPools ? "karpenter" : "cluster-autoscaler";
  const setup = (autoscaler === "karpenter" ? karpenterSetup : clusterAutoscalerSetup)(bench, today, planned);
  // A replay takes as much work as its curve is long.
  const unlimited = { ...setup, maxSteps: undefined };
  const scaler =
    "shelves" in unlimited ? karpenter(unlimited, delaySeconds) : clusterAutoscaler(unlimited, delaySeconds);
  if (setup.minimum) scaler.settle();
  const hasPools = market.scope.models.length > 0 && !market.options.caPools;
  const assumption = `${hasPools ? "Today's" : "The baseline's"} autoscaler chooses from ${setup.choices}, with no limits but those that the input states.`;
  return { name: hasPools ? "today" : "baseline", autoscaler, scaler, assumption };
}

function onPlannedPools({ advice, choice }: Study, bench: Bench, delaySeconds: number | undefined): Rival {
  const { market } = bench.task;
  const { autoscaling } = advice.plan;
  const start = choice.placement.map(({ node, pods }) => ({ node, pods: market.steady(pods) }));
  const scenario: Scenario = {
    roster: bench.steer?.(market.roster) ?? market.roster,
    disruptionBudgets: market.scope.disruptionBudgets,
    start,
    pending: new Map(),
  };
  const nodes = nodesIn(start);
  const managed = new Set(
    nodes.filter((node) => (isOffer(node) ? isKarpenters(node) : isKarpenterNode(node))),
  );
  if (managed.size > 0) {
    const settings = autoscaling?.autoscaler === "karpenter" ? autoscaling.settings : undefined;
    const types = new Set(nodes.map(({ instanceType }) => instanceType));
    const offers = market.offers.filter(
      (offer) =>
        isKarpenters(offer) &&
        (settings?.some((each) => admits(each, offer)) ?? types.has(offer.instanceType)),
    );
    const scaler = karpenter({ ...scenario, ...nodePoolsOf(bench, offers), managed }, delaySeconds);
    return { ...RECOMMENDED, autoscaler: "karpenter", scaler };
  }

  const advised = autoscaling?.autoscaler === "cluster-autoscaler" ? autoscaling.settings : undefined;
  const own = settingsOf(market);
  const kept = start.filter(({ node }) => !isOffer(node));
  const setup = {
    ...scenario,
    groups: [
      ...groupsOf(nodes.filter(isOffer), advised),
      ...todaysGroups(market, kept).filter(({ members }) => members?.length),
    ],
    expanders: advised?.expander.split(",").filter(isExpanderName) ?? own.expanders,
    settings: advised
      ? {
          ...own.settings,
          priorities: prioritiesOf(advised.priorities ?? ""),
          balanceSimilarNodeGroups: advised.balanceSimilarNodeGroups,
        }
      : own.settings,
  };
  return { ...RECOMMENDED, autoscaler: "cluster-autoscaler", scaler: clusterAutoscaler(setup, delaySeconds) };
}

function admits({ nodePools, requirements }: NodePoolSettings, offer: Offer): boolean {
  const values = requirements.flatMap((requirement) => requirement.values);
  return (
    offer.template.nodes.some((node) => nodePools.includes(poolOf(node) ?? "")) &&
    values.includes(offer.instanceType) &&
    values.includes(offer.capacityType)
  );
}

/** One group for each zone of each pool. Without advised minimums, the planned counts are the minimums. */
function groupsOf(fleet: Offer[], settings: GroupSettings | undefined): NodeGroup[] {
  return Array.from(
    groupBy(fleet, (node) => node),
    ([node, members]) => {
      const advised = settings?.minSizes.find(({ pool }) => pool === node.pool);
      const minSize = advised?.zones[zoneOf(node) ?? ""] ?? advised?.minSize ?? members.length;
      return { id: node.pool, node, members, limits: { minSize, maxSize: Number.POSITIVE_INFINITY } };
    },
  );
}
