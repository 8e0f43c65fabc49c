/** The words and tables of a `Tradeoffs`, for the terminal and the report alike. */

import type { Tradeoffs } from "@nodemix/core";
import { typeText } from "@nodemix/core/model/figures";
import { listOf, plural } from "@nodemix/core/model/text";
import { weightFlags } from "@nodemix/core/size/options";
import type { Flip, OutcomePool, Point } from "@nodemix/core/tradeoffs/result";
import type { Table } from "../report/kit/html.ts";
import { BASELINE_TITLES } from "./autoscalers.ts";
import { amount } from "./sizing.ts";
import { monthly, percent } from "./text.ts";

export interface Figure extends Table {
  title: string;
  /** One for each row under the heading, where the figure can be drawn. Its column is the second. */
  hourlyCosts?: (number | null)[];
  note?: string;
}

export const FRONT_AXES = {
  types: "Types",
  changes: "Changes",
  headroom: "Headroom",
  providers: "Providers",
};

const FIT_NOTES: Record<Tradeoffs["fit"], string> = {
  packed:
    "Every plan here is packed: a placement exists, but the stock scheduler usually needs more nodes. --fit scheduler prices that, and takes longer.",
  scheduler: "Every plan here is fitted to the stock scheduler (--fit scheduler).",
  steered: "Every plan here holds on the stock scheduler after a few workload patches (--fit steered).",
  totals: "Every plan here covers the totals, as size gives it.",
};

export function headlineOf({ plan, currentHourlyCost }: Tradeoffs): string {
  const today = currentHourlyCost === null ? "" : ` Today's nodes cost ${monthly(currentHourlyCost)}.`;
  return `The plan has ${plural(plan.nodes, "node")} of ${plural(plan.types, "type")} for ${monthly(plan.hourlyCost)} a month.${today}`;
}

export function leftOutLines({ unschedulable }: Tradeoffs): string[] {
  return unschedulable.map(({ workload, pods, reason }) => `${workload} (${plural(pods, "pod")}): ${reason}`);
}

export function fitNote({ fit }: Tradeoffs): string {
  return FIT_NOTES[fit];
}

function valueText({ front, value }: Point): string {
  return front === "headroom" ? `${value}%` : String(value);
}

function mixOf(pools: OutcomePool[], { prices }: Tradeoffs): string {
  const home = prices[0].provider ?? prices[0].source;
  const names = pools.map(
    (pool) => `${pool.count} ${pool.provider === home ? "" : `${pool.provider} `}${typeText(pool)}`,
  );
  return listOf(names, names.length > 3 ? 2 : 3);
}

function against(hourlyCost: number, base: number): string {
  const share = hourlyCost / base - 1;
  return Math.abs(share) < 5e-4 || base === 0 ? "" : `${share > 0 ? "+" : "−"}${percent(Math.abs(share), 1)}`;
}

export function frontFigure(result: Tradeoffs, front: keyof typeof FRONT_AXES): Figure | undefined {
  const points = result.points
    .filter((point) => point.front === front)
    .toSorted((a, b) => (a.value ?? 0) - (b.value ?? 0));
  if (points.length === 0 || (front === "providers" && result.prices.length < 2)) return undefined;
  const isSplit = front === "providers" && result.fit !== "totals" && points.length > 1;
  return {
    title: `Cost against ${front}`,
    rows: [
      [FRONT_AXES[front], "$/month", "Vs plan", "Nodes"],
      ...points.map((point) => [
        valueText(point),
        monthly(point.hourlyCost),
        against(point.hourlyCost, result.plan.hourlyCost),
        mixOf(point.pools, result),
      ]),
    ],
    align: "rrrl",
    hourlyCosts: points.map(({ hourlyCost }) => hourlyCost),
    note: isSplit
      ? "One cluster at each provider, with every workload where it costs least. Traffic between them is not priced."
      : points.length === 1 && front !== "headroom" && !result.timedOut
        ? `Nothing cheaper was found with more ${front}.`
        : undefined,
  };
}

export function providerFigure({ providers, plan }: Tradeoffs): Figure | undefined {
  if (providers.length < 2) return undefined;
  const rows = providers.map(({ provider, region, hourlyCost }) => [
    [provider, region].filter(Boolean).join(" "),
    hourlyCost === null ? "no plan" : monthly(hourlyCost),
    hourlyCost === null ? "" : against(hourlyCost, plan.hourlyCost),
  ]);
  return {
    title: "Cost at each provider alone",
    rows: [["Provider", "$/month", "Vs plan"], ...rows],
    align: "lrr",
    hourlyCosts: providers.map(({ hourlyCost }) => hourlyCost),
  };
}

export function gridFigure(result: Tradeoffs): Figure | undefined {
  const front = result.grid.filter(({ isOnFront }) => isOnFront);
  if (front.length === 0) return undefined;
  const rows = front.map(({ hourlyCost, providers, types, metrics, weights }) => [
    weightFlags(weights[0]).join(" ") || "none",
    monthly(hourlyCost),
    String(providers),
    String(types),
    percent(metrics.overProvisioning),
    percent(metrics.shortage),
  ]);
  const tried = result.grid.flatMap(({ weights }) => weights).length;
  return {
    title: "Grid search over the weights",
    rows: [["Weights", "$/month", "Providers", "Types", "Over", "Short"], ...rows],
    align: "lrrrrr",
    hourlyCosts: front.map(({ hourlyCost }) => hourlyCost),
    note: `${plural(tried, "combination")} gave ${plural(result.grid.length, "fleet")}. Those that another equals or beats in every column are not shown.`,
  };
}

export function demandFigure({ sensitivity: { demand }, fit }: Tradeoffs): Figure | undefined {
  if (demand.length === 0) return undefined;
  const rival = demand.find(({ autoscaler }) => autoscaler)?.autoscaler;
  const rows = demand.map(({ factor, hourlyCost, autoscaler }) => {
    const pending = autoscaler?.pendingPods ? `${plural(autoscaler.pendingPods, "pod")} Pending` : undefined;
    const beside = autoscaler
      ? [monthly(autoscaler.hourlyCost), pending ?? against(autoscaler.hourlyCost, hourlyCost)]
      : [];
    return [`×${factor}`, monthly(hourlyCost), ...beside];
  });
  const stranded = demand
    .filter(({ unschedulablePods }) => unschedulablePods > 0)
    .map(({ factor, unschedulablePods }) => `${plural(unschedulablePods, "pod")} at ×${factor}`);
  const isUndercut = demand.some(
    ({ autoscaler, hourlyCost }) => autoscaler?.pendingPods === 0 && autoscaler.hourlyCost < hourlyCost,
  );
  const unbound = isUndercut
    ? " It may cost less, since it is not held to limits such as --min-nodes and --rollouts."
    : "";
  const unfair =
    fit === "packed" || fit === "totals"
      ? " Its cost includes the room that the scheduler wastes, and the plan's does not."
      : "";
  return {
    title: "Cost as demand scales",
    rows: [["Demand", "$/month", ...(rival ? ["Autoscaler", "Vs plan"] : [])], ...rows],
    align: "rrrr",
    hourlyCosts: demand.map(({ hourlyCost }) => hourlyCost),
    note: [
      rival && `${BASELINE_TITLES[rival.name]} is simulated on ${rival.choices}.${unfair}${unbound}`,
      stranded.length > 0 && `Left out, as no node can take them: ${stranded.join(", ")}.`,
    ]
      .filter(Boolean)
      .join(" "),
  };
}

export function shadowPriceFigure({ sensitivity: { shadowPrices } }: Tradeoffs): Figure | undefined {
  if (shadowPrices.length === 0) return undefined;
  const rows = shadowPrices.map(({ resource, unit, demand, hourlyPrice }) => [
    `${resource} (${unit})`,
    amount(demand),
    monthly(hourlyPrice),
  ]);
  return {
    title: "Shadow prices",
    rows: [["Resource", "Demand", "$/month for one more"], ...rows],
    align: "lrr",
    note: "As if nodes came in fractions. At $0, the nodes have that resource to spare.",
  };
}

export function priceRangeFigure(result: Tradeoffs): Figure | undefined {
  const { priceRanges } = result.sensitivity;
  if (priceRanges.length === 0) return undefined;
  const move = (flip: Flip | null, furthest: string): string => {
    if (!flip) return `over ${furthest}`;
    if (flip.share === 0) return "any";
    return `${flip.isExact ? "" : "≤ "}${percent(flip.share, flip.share < 0.001 ? 3 : 1)}`;
  };
  const isRough = priceRanges.some(({ fall, rise }) => fall?.isExact === false || rise?.isExact === false);
  const rows = priceRanges.map(({ instanceType, count, hourlyPrice, fall, rise }) => {
    const instead = count > 0 ? rise : fall;
    return [
      instanceType,
      String(count),
      hourlyPrice.toFixed(4),
      move(fall, "50%"),
      count > 0 ? move(rise, "100%") : "",
      instead ? mixOf(instead.pools, result) : "",
    ];
  });
  return {
    title: "How far a price may move before another plan is cheaper",
    rows: [["Type", "Nodes", "$/hour", "Fall", "Rise", "Then"], ...rows],
    align: "lrrrrl",
    note: `The last column is the plan after that rise, or after that fall for a type that is not in the plan.${isRough ? " ≤ marks a move that is enough, where a smaller one may be too." : ""}`,
  };
}

export function figuresOf(result: Tradeoffs): Figure[] {
  return [
    ...(["types", "changes", "headroom", "providers"] as const).map((front) => frontFigure(result, front)),
    ...[providerFigure, gridFigure, demandFigure, shadowPriceFigure, priceRangeFigure].map((figureOf) =>
      figureOf(result),
    ),
  ].filter((figure) => figure !== undefined);
}
