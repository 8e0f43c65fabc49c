/** The moves of the fleet search: give up some nodes, and spend less than they cost on one or two bins. */
import { groupBy, increment, maxOf, sortBy, sumOf } from "../../model/collections.ts";
import { type Bin, isCheaper, typesOf } from "../../optimize/problem.ts";
import { type Counts, type FleetSpace, type Need, priceOfCounts } from "./fleet-space.ts";

export interface Refill {
  counts: Counts;
  /** The spare room on an average node, in units of the largest pod, for the scarcest resource. */
  roominess: number;
}

const MAX_SPLITS = 12;
const BINS_PER_RELEASE = 36;

/** Everything, each template, each bin, each pair of bins, and a few nodes of each bin. */
export function releasesOf(space: FleetSpace, counts: Counts): Counts[] {
  const entries = [...counts];
  const whole = [
    entries,
    ...groupBy(entries, ([bin]) => space.offerOf(bin).template).values(),
    ...entries.map((entry) => [entry]),
  ];
  const pairs = entries.length > 4 ? [] : entries.flatMap((a, i) => entries.slice(i + 1).map((b) => [a, b]));
  const few = entries.flatMap(([bin, count]) =>
    [1, 2, Math.ceil(count / 4)].filter((some) => some < count).map((some): typeof entries => [[bin, some]]),
  );
  const releases = [...whole, ...pairs, ...few].map((release) => new Map(release));
  return [...new Map(releases.map((release) => [space.keyOf(release), release])).values()];
}

/** The roomiest fleets that keep all but the released nodes and cost less than `ceiling`, the best first. */
export function refillsOf(
  space: FleetSpace,
  counts: Counts,
  release: Counts,
  ceiling: number,
  wanted: number,
): Refill[] {
  const rest = new Map(counts);
  for (const [bin, count] of release) increment(rest, bin, -count);
  const money = ceiling - priceOfCounts(rest);
  if (money <= 0) return [];
  const gauge = new Gauge(space, rest, release);
  const mostOf = (bin: Bin, usd: number): number => {
    const count = Math.floor(usd / bin.price + 1e-9);
    return isCheaper(count * bin.price, usd) ? count : count - 1;
  };

  // The best few for each pair of bins, so that near-copies of one fleet do not crowd out the others.
  const found: { added: [Bin, number][]; roominess: number }[] = [
    { added: [], roominess: gauge.roominess([]) },
  ];
  const bins = gauge.promisingBins(money);
  for (const [i, first] of bins.entries()) {
    const most = mostOf(first, money);
    found.push({ added: [[first, most]], roominess: gauge.roominess([[first, most]]) });
    for (const second of bins.slice(i + 1)) {
      const splits = splitsOf(most).map((count) => {
        const added: [Bin, number][] = [
          [first, count],
          [second, mostOf(second, money - count * first.price)],
        ];
        return { added, roominess: added[1][1] > 0 ? gauge.roominess(added) : -1 };
      });
      found.push(
        ...sortBy(
          splits.filter(({ roominess }) => roominess >= 0),
          ({ roominess }) => -roominess,
        ).slice(0, 2),
      );
    }
  }
  return sortBy(
    found.filter(({ roominess }) => roominess >= 0),
    ({ roominess }) => -roominess,
  )
    .slice(0, wanted)
    .map(({ added, roominess }) => {
      const refilled = new Map(rest);
      for (const [bin, count] of added) increment(refilled, bin, count);
      return { counts: refilled, roominess };
    });
}

/** Every count if there are few. Otherwise an even sample, and the ends, where a second type only rounds the fleet off. */
function splitsOf(most: number): number[] {
  const stride = Math.ceil(most / MAX_SPLITS);
  const sample = Array.from({ length: Math.floor(most / stride) }, (_, step) => (step + 1) * stride);
  return [...new Set([1, 2, ...sample, most - 1, most])].filter((count) => count > 0 && count <= most);
}

/** A need, less what the rest of the fleet supplies with its `nodes`. */
interface Lack extends Omit<Need, "amount"> {
  lack: number;
  nodes: number;
}

/** Judges additions to a fixed rest of the fleet. */
class Gauge {
  readonly #needs: Lack[];
  readonly #types: Set<string>;
  readonly #nodeCount: number;
  readonly #cpu: number;
  readonly #largestCpu: number;

  constructor(
    private readonly space: FleetSpace,
    private readonly rest: Counts,
    release: Counts,
  ) {
    // Needs that the released nodes did not serve are as well met as before.
    this.#needs = space.needs
      .filter(({ supply }) => [...release.keys()].some((bin) => supply.get(bin)))
      .map(({ amount, supply, lump }) => ({
        lack: amount - sumOf(rest, ([bin, count]) => count * (supply.get(bin) ?? 0)),
        nodes: sumOf(rest, ([bin, count]) => (supply.get(bin) ? count : 0)),
        lump,
        supply,
      }));
    this.#types = typesOf([...rest.keys()]);
    this.#nodeCount = sumOf(rest.values(), Number);
    this.#cpu = sumOf(rest, ([{ cpu }, count]) => cpu * count);
    this.#largestCpu = maxOf(rest.keys(), ({ cpu }) => cpu);
  }

  /** Negative if the fleet cannot hold the pods or breaks a rule. */
  roominess(added: [Bin, number][]): number {
    const { maxTypes, minNodes, balanced } = this.space.rules;
    let [nodes, cpu, largestCpu, types] = [this.#nodeCount, this.#cpu, this.#largestCpu, this.#types.size];
    for (const [index, [bin, count]] of added.entries()) {
      nodes += count;
      cpu += count * bin.cpu;
      largestCpu = Math.max(largestCpu, bin.cpu);
      types += Number(!this.#types.has(bin.type) && (index === 0 || added[0][0].type !== bin.type));
    }
    if (nodes < minNodes || types > maxTypes || (balanced && 2 * largestCpu > cpu)) return -1;

    let least = Number.MAX_VALUE;
    for (const need of this.#needs) {
      let [spare, serving] = [-need.lack, need.nodes];
      for (const [bin, count] of added) {
        const supply = need.supply.get(bin) ?? 0;
        spare += count * supply;
        serving += supply > 0 ? count : 0;
      }
      if (spare < 0) return -1;
      // Pod slots and whole GPUs come in ones, and pack without waste.
      if (need.lump > 1) least = Math.min(least, spare / (serving * need.lump));
    }
    return least;
  }

  /** For each need, the bins that meet it most cheaply, allowing for a pod's worth of waste or not. Dearest first. */
  promisingBins(money: number): Bin[] {
    const affordable = [...new Set([...this.rest.keys(), ...this.space.bins])].filter(
      (bin) =>
        isCheaper(bin.price, money) &&
        (this.#types.size < this.space.rules.maxTypes || this.#types.has(bin.type)),
    );
    const yieldOf = (bin: Bin, need: Lack, waste: number): number =>
      Math.min(
        1,
        Math.max(0, (need.supply.get(bin) ?? 0) - waste * need.lump) / Math.max(need.lack, need.lump, 1),
      ) / bin.price;
    const lacking = this.#needs.filter(({ lack, lump }) => lack + lump > 0);
    const rankings = [0, 1].flatMap((waste) => [
      sortBy(affordable, (bin) => -Math.min(...lacking.map((need) => yieldOf(bin, need, waste)))),
      sortBy(affordable, (bin) => -sumOf(lacking, (need) => Math.sqrt(yieldOf(bin, need, waste)))),
      ...lacking.map((need) => sortBy(affordable, (bin) => -yieldOf(bin, need, waste))),
    ]);
    const chosen = new Set(affordable.filter((bin) => this.rest.has(bin)));
    for (let rank = 0; rank < affordable.length && chosen.size < BINS_PER_RELEASE; rank++) {
      for (const ranking of rankings) chosen.add(ranking[rank]);
    }
    return sortBy(chosen, ({ price }) => -price);
  }
}
