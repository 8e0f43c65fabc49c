/** The changes that `--explain` puts a price on: each drops a rule, or turns an option. */
import { groupBy, sortBy, sumOf } from "../../model/collections.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { PodTemplate, Workload } from "../../model/workload.ts";
import type { Market } from "../market/market.ts";
import { type AdviseOptions, DEFAULT_MIN_NODES, OPT_INS } from "../options.ts";

export interface WhatIf {
  /** `rule` and `limit` hold today and would be dropped; `opt-in` and `resilience` would be added. */
  kind: "rule" | "limit" | "opt-in" | "resilience";
  subject: string;
  snapshot: Snapshot;
  options: AdviseOptions;
}

const MAX_SINGLE_RULES = 10;

const RULES: {
  name: string;
  has: (pod: PodTemplate) => boolean;
  without: (pod: PodTemplate) => Partial<PodTemplate>;
}[] = [
  {
    name: "anti-affinity",
    has: (pod) => pod.podAntiAffinity.length > 0,
    without: () => ({ podAntiAffinity: [] }),
  },
  { name: "pod affinity", has: (pod) => pod.podAffinity.length > 0, without: () => ({ podAffinity: [] }) },
  { name: "host ports", has: (pod) => pod.hostPorts.length > 0, without: () => ({ hostPorts: [] }) },
  {
    name: "topology spread",
    has: (pod) => pod.topologySpread.some(({ required }) => required),
    without: (pod) => ({ topologySpread: pod.topologySpread.filter(({ required }) => !required) }),
  },
  {
    name: "node selection",
    has: (pod) =>
      pod.nodeAffinity.length > 0 ||
      Object.keys(pod.nodeSelector).some((key) => !key.endsWith("kubernetes.io/os")),
    without: () => ({ nodeAffinity: [], nodeSelector: {} }),
  },
];

export function whatIfsOf(market: Market, snapshot: Snapshot): WhatIf[] {
  return [
    ...droppedRules(snapshot, market.options),
    ...turnedOptions(market).map((each) => ({ ...each, snapshot })),
  ];
}

/** Rules can hide one another's cost, so each kind is also dropped everywhere at once. */
function droppedRules(snapshot: Snapshot, options: AdviseOptions): WhatIf[] {
  const dropping = (rule: (typeof RULES)[number], from: Workload[], where: string): WhatIf => {
    const workloads = snapshot.workloads.map((each) =>
      from.includes(each) ? { ...each, pod: { ...each.pod, ...rule.without(each.pod) } } : each,
    );
    return {
      kind: "rule",
      subject: `${rule.name} on ${where}`,
      snapshot: { ...snapshot, workloads },
      options,
    };
  };
  const holders = RULES.map((rule) => ({
    rule,
    byId: [
      ...groupBy(
        snapshot.workloads.filter(({ pod }) => rule.has(pod)),
        ({ id }) => id,
      ),
    ],
  }));
  const singles = holders.flatMap(({ rule, byId }) => byId.map(([id, variants]) => ({ rule, id, variants })));
  return [
    ...sortBy(singles, ({ variants }) => -sumOf(variants, ({ replicas }) => replicas))
      .slice(0, MAX_SINGLE_RULES)
      .map(({ rule, id, variants }) => dropping(rule, variants, id)),
    ...holders
      .filter(({ byId }) => byId.length > 1)
      .map(({ rule, byId }) =>
        dropping(
          rule,
          byId.flatMap(([, variants]) => variants),
          `all ${byId.length} workloads that have it`,
        ),
      ),
  ];
}

function turnedOptions({ options, catalog, scope }: Market): Omit<WhatIf, "snapshot">[] {
  const { allow = [], survive = "none", maxTypes, minNodes = DEFAULT_MIN_NODES, headroomPercent } = options;
  const whatIf = (
    applies: unknown,
    kind: WhatIf["kind"],
    subject: string,
    change: AdviseOptions,
  ): Omit<WhatIf, "snapshot">[] => (applies ? [{ kind, subject, options: { ...options, ...change } }] : []);
  const isOnOffer = {
    arm64: catalog.types.some(({ arch }) => arch === "arm64"),
    burstable: catalog.types.some(({ burstable }) => burstable),
    spot: catalog.types.some(({ spotHourlyPrice }) => spotHourlyPrice),
    older: catalog.origin === "provider",
  };
  return [
    ...OPT_INS.flatMap((optIn) =>
      whatIf(isOnOffer[optIn] && !allow.includes(optIn), "opt-in", `--allow ${optIn}`, {
        allow: [...allow, optIn],
      }),
    ),
    ...whatIf(maxTypes !== 0, "limit", "the limit on types (--max-types)", { maxTypes: 0 }),
    ...whatIf(minNodes > 1, "limit", `having at least ${minNodes} balanced nodes (--min-nodes)`, {
      minNodes: 1,
    }),
    ...whatIf(headroomPercent, "limit", `--headroom ${headroomPercent}`, { headroomPercent: 0 }),
    ...whatIf(scope.surges.size > 0, "limit", "room for rolling updates (--rollouts)", { rollouts: 0 }),
    ...whatIf(survive !== "none", "limit", `--survive ${survive}`, { survive: "none" }),
    ...(["node", "zone"] as const).flatMap((loss) =>
      whatIf(survive === "none", "resilience", `--survive ${loss}`, { survive: loss }),
    ),
  ];
}
