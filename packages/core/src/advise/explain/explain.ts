/** Explanations that take solving again. They compare packed plans, whose differences are free of sampling noise. */

import { typeFilter, typeNamed } from "../../catalog/candidates.ts";
import { HOURS_PER_MONTH, type InstanceType } from "../../model/catalog.ts";
import { sortBy, totalOf, unique } from "../../model/collections.ts";
import { dollars } from "../../model/figures.ts";
import type { Half } from "../../model/half.ts";
import { instanceTypeOf } from "../../model/node.ts";
import { roundMoney } from "../../model/priced-node.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { SearchContext } from "../../optimize/context.ts";
import { podsOf } from "../../scheduling/placement.ts";
import type { Explanation } from "../advice.ts";
import { Market } from "../market/market.ts";
import type { Offer } from "../market/offers.ts";
import type { AdviseOptions } from "../options.ts";
import { choose } from "../plan/choose.ts";
import { taskOf } from "../plan/task.ts";
import { isLawful, limitingFlags } from "../plan/terms.ts";
import { placementToday } from "../plan/today.ts";
import { scopeOf } from "../scope/scope.ts";
import { bindingResource } from "./causes.ts";
import { dearestFirst } from "./halves.ts";
import { whatIfsOf } from "./what-ifs.ts";

const EFFORT = 0.3;
/** A smaller difference may be the two searches' own. */
const NOTICEABLE_SHARE = 0.005;
const MAX_IMPLIED_TYPES = 4;
const RESOURCE_WORDS: Record<string, string> = { cpu: "CPU", pods: "pod slots" };

interface Solved {
  /** False if no fleet keeps to the quotas, the change budget and the like. */
  isLawful: boolean;
  hourlyCost: number;
  podCount: number;
  binding: string | null;
}

export class Explainer {
  #asItIs: Solved | undefined;

  constructor(
    private readonly context: SearchContext,
    private readonly market: Market,
    private readonly snapshot: Snapshot,
  ) {}

  /** The dearest first. A change that makes no noticeable difference, or leaves pods out, is not listed. */
  prices(half?: Half, onSolve?: (solvesLeft: number) => void): Explanation["prices"] {
    if (!this.market.options.explain) return [];
    const base = this.#base();
    if (!base.isLawful) return [];
    const whatIfs = whatIfsOf(this.market, this.snapshot).filter(
      (_, n) => half === undefined || n % 2 === half,
    );
    const priced = whatIfs.flatMap(({ kind, subject, snapshot, options }, done) => {
      onSolve?.(whatIfs.length - done);
      const other = this.context.isOutOfTime() ? undefined : this.#solve(snapshot, options);
      if (!other?.isLawful || other.podCount !== base.podCount || this.context.isOutOfTime()) return [];
      const hourly = roundMoney((base.hourlyCost - other.hourlyCost) * (kind === "resilience" ? -1 : 1));
      return kind === "resilience" || hourly > NOTICEABLE_SHARE * base.hourlyCost
        ? [{ kind, subject, hourly: Math.max(0, hourly) }]
        : [];
    });
    return dearestFirst(priced);
  }

  /** For `--why-not`, and with `--explain` for the types that the user names elsewhere or runs today. */
  whyNot(chosen: string[]): Explanation["whyNot"] {
    const { options, catalog, scope } = this.market;
    const isChosen = (name: string): boolean => chosen.includes(name);
    const mentioned = [
      ...(options.types ?? []),
      ...(options.caPools ?? []),
      ...scope.workers.map(instanceTypeOf),
    ];
    const implied = catalog.types.filter(
      ({ name }) => options.explain && mentioned.includes(name) && !isChosen(name),
    );
    const asked = (options.whyNot ?? []).map((name) => typeNamed(name, "--why-not", catalog));
    return unique([...asked, ...implied.slice(0, MAX_IMPLIED_TYPES)]).map((type) => ({
      instanceType: type.name,
      reason: isChosen(type.name)
        ? "It is in the plan."
        : (this.#whyNoCandidate(type) ?? this.#whyDearer(type)),
    }));
  }

  #whyNoCandidate(type: InstanceType): string | undefined {
    const { options, allOffers, offers, optIns, scope, maxVcpu } = this.market;
    const [own, usable] = [allOffers, offers].map((some) => some.filter((offer) => offer.type === type));
    if (usable.length > 0) return undefined;
    if (!typeFilter(options)(type.name)) return "--types or --exclude-types rules it out.";
    if (type.hourlyPrice === null) return "The catalog has no price for it.";
    if (type.gpuModel && own.length === 0) return "No pod requests its GPUs.";
    if (own.length === 0) return "It is not sold in the plan's zones, or suits none of the pools.";
    const obstacles = unique(scope.workloads.map((workload) => optIns.obstacle(workload, own[0])));
    const optIn = obstacles.includes(undefined) ? undefined : obstacles.find((each) => each !== "platform");
    if (optIn) return `It takes --allow ${optIn}.`;
    if (maxVcpu !== undefined && type.vcpu > maxVcpu)
      return `It has over ${maxVcpu} vCPUs, and no pod needs that many. Name it in --types to allow it.`;
    return "The pods' selectors or the DaemonSets leave it of no use.";
  }

  #whyDearer(type: InstanceType): string {
    const { market } = this;
    const own = market.offers.find((offer) => offer.type === type) as Offer;
    const outdoes = (other: Offer): boolean =>
      other.template === own.template &&
      other.hourlyPrice < own.hourlyPrice &&
      other.capacityType === own.capacityType &&
      other.type.vcpu === type.vcpu &&
      market.roomOn(own).every((room, r) => market.roomOn(other)[r] >= room) &&
      market.roster.regular.every((w) => !market.cautious.admits(w, own) || market.cautious.admits(w, other));
    const [twin] = sortBy(market.offers.filter(outdoes), ({ hourlyPrice }) => hourlyPrice);
    if (twin)
      return `${twin.instanceType} has as much CPU and memory for ${Number((100 * (1 - twin.hourlyPrice / own.hourlyPrice)).toPrecision(2))}% less.`;

    const [base, alone] = [
      this.#base(),
      this.#solve(this.snapshot, { ...market.options, types: [type.name] }),
    ];
    const flags = limitingFlags(market);
    if (!base.isLawful || !alone.isLawful || (flags.length > 0 && alone.podCount < base.podCount))
      return `No fleet of it alone was found that holds the pods within ${flags.join(", ")}.`;
    if (alone.podCount < base.podCount)
      return `${base.podCount - alone.podCount} of the pods cannot run on it, and adding it for the others saves nothing within --max-types.`;
    const extra = Math.round((alone.hourlyCost - base.hourlyCost) * HOURS_PER_MONTH);
    if (extra <= 0)
      return "It packs as cheaply as the chosen types, which did at least as well under the scheduler.";
    const limit = alone.binding
      ? `it runs out of ${RESOURCE_WORDS[alone.binding] ?? alone.binding} first`
      : "its nodes would stand mostly idle";
    return `A fleet of it alone costs ${dollars(extra, 0)} a month more; ${limit}.`;
  }

  /** It gets more work than the plans that are set against it, so that a weak search never passes for a rule's price. */
  #base(): Solved {
    this.#asItIs ??= this.#solve(this.snapshot, this.market.options, 1);
    return this.#asItIs;
  }

  #solve(snapshot: Snapshot, options: AdviseOptions, effort = EFFORT): Solved {
    const { catalog } = this.market;
    const market = new Market(scopeOf(snapshot, catalog, options), catalog, { ...options, fit: "packed" });
    const task = taskOf(market, placementToday(market.scope, catalog));
    const { placement, packedCost } = choose({ ...this.context, effort }, task, []);
    const podCount = totalOf(market.steady(podsOf(placement)));
    return {
      isLawful: isLawful(task.terms, placement),
      hourlyCost: packedCost,
      podCount,
      binding: bindingResource(market, placement),
    };
  }
}
