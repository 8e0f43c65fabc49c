/** What is off for a workload unless the user allows it, or it runs on it today, or it asks for it. */

import { isProvidersList } from "../../catalog/candidates.ts";
import { providerNamed } from "../../catalog/providers.ts";
import { type Catalog, type InstanceType, typeFinder } from "../../model/catalog.ts";
import { getOrCreate, isDefined, unique } from "../../model/collections.ts";
import {
  ARCH,
  LEGACY_LABELS,
  labelOf,
  OS,
  type Requirement,
  type Selector,
  satisfies,
} from "../../model/labels.ts";
import {
  archOf,
  CAPACITY_LABELS,
  capacityTypeOf,
  instanceTypeOf,
  type Node,
  type NodeSpec,
  osOf,
} from "../../model/node.ts";
import type { PodTemplate, Workload } from "../../model/workload.ts";
import { NODE_RULES } from "../../scheduling/rules/index.ts";
import { requiredTerms } from "../../scheduling/rules/node-affinity.ts";
import type { AdviseOptions, OptIn } from "../options.ts";

/** What a workload is used to. */
interface Habits {
  archs: string[];
  systems: string[];
  burstable: boolean;
  spot: boolean;
  oldestGeneration: number;
  /** Its `In` requirements on nodes, required or preferred. */
  asks: Requirement[];
}

const ARCH_KEYS = [ARCH, LEGACY_LABELS[ARCH]];
const NAMES_A_TYPE = /instance-(type|family)$|machine-family$|sku-(name|series)$/;
/** The labels by which a workload can ask for each. A category such as `m` says nothing of architecture or age. */
const ASKS_FOR: Record<OptIn, (key: string) => boolean> = {
  arm64: (key) => NAMES_A_TYPE.test(key) || ARCH_KEYS.includes(key),
  burstable: (key) => NAMES_A_TYPE.test(key) || /instance-category$|sku-family$/.test(key),
  spot: (key) => key in CAPACITY_LABELS,
  older: (key) => NAMES_A_TYPE.test(key) || /instance-generation$|sku-version$/.test(key),
};

export class OptIns {
  readonly #habits = new Map<Workload, Habits>();
  readonly #typeNamed: ReturnType<typeof typeFinder>;
  readonly #workers: Map<string, Node>;
  readonly #candidatesByRules = new Map<string, Node[]>();

  constructor(
    private readonly catalog: Catalog,
    workers: Node[],
    private readonly options: AdviseOptions,
    /** By workload id. They outrank what a workload is used to. */
    private readonly spotVerdicts = new Map<string, boolean>(),
  ) {
    this.#typeNamed = typeFinder(catalog);
    this.#workers = new Map(workers.map((node) => [node.name, node]));
  }

  keyOf(workload: Workload): string {
    return JSON.stringify(this.#habitsOf(workload));
  }

  /** What stands between the workload and a node: an opt-in, another architecture or system, or nothing. */
  obstacle(workload: Workload, node: NodeSpec): OptIn | "platform" | undefined {
    const habits = this.#habitsOf(workload);
    const isAllowed = (optIn: OptIn): boolean =>
      this.options.allow?.includes(optIn) === true || asksFor(optIn, habits, node);

    if (!habits.systems.includes(osOf(node))) return "platform";
    if (!habits.archs.includes(archOf(node)) && !isAllowed("arm64")) {
      return archOf(node) === "arm64" ? "arm64" : "platform";
    }
    if (capacityTypeOf(node) === "spot" && !this.bearsSpot(workload, node)) return "spot";
    if (this.#typeOf(node)?.burstable && !habits.burstable && !isAllowed("burstable")) return "burstable";
    return this.#generationOf(node) < habits.oldestGeneration && !isAllowed("older") ? "older" : undefined;
  }

  bearsSpot(workload: Workload, node: NodeSpec): boolean {
    const habits = this.#habitsOf(workload);
    return habits.spot || asksFor("spot", habits, node);
  }

  /** Whether the user keeps it off spot, by flag or label. */
  refusesSpot({ id }: Workload): boolean {
    return this.spotVerdicts.get(id) === false;
  }

  #typeOf(node: NodeSpec): InstanceType | undefined {
    return this.#typeNamed(instanceTypeOf(node));
  }

  /** A type whose name tells no generation is never too old. */
  #generationOf(node: NodeSpec): number {
    const name = instanceTypeOf(node);
    const type =
      this.#typeOf(node) ?? (name ? { name, vcpu: 0, memoryGib: 0, arch: "", hourlyPrice: null } : undefined);
    return (type && providerNamed(this.catalog.provider).generation(type)) ?? Number.POSITIVE_INFINITY;
  }

  #habitsOf(workload: Workload): Habits {
    return getOrCreate(this.#habits, workload, () => {
      const { pod, runsOn } = workload;
      const hosts = Object.keys(runsOn)
        .map((name) => this.#workers.get(name))
        .filter(isDefined);
      // Where we cannot see its pods, it is only known to run on what all of its possible nodes have in common.
      const possible = hosts.length > 0 ? hosts : this.#candidatesFor(workload);
      const runsOnSuch = (test: (node: Node) => boolean): boolean =>
        hosts.length > 0 ? hosts.some(test) : possible.length > 0 && possible.every(test);
      const valuesOr = (read: (node: Node) => string, usual: string): string[] => {
        const values = unique(possible.map(read)).sort();
        return hosts.length > 0 || values.length === 1 ? values : [usual];
      };
      const asks = asksOf(pod);
      const askedSystems = asks
        .filter(({ key }) => key === OS || key === LEGACY_LABELS[OS])
        .flatMap(({ values }) => values);
      return {
        archs: [
          ...valuesOr(archOf, "amd64"),
          ...(pod.tolerations.some(({ key }) => key === ARCH) ? ["arm64"] : []),
        ],
        systems: unique([...valuesOr(osOf, "linux"), ...askedSystems]),
        burstable: runsOnSuch((node) => this.#typeOf(node)?.burstable === true),
        spot:
          this.spotVerdicts.get(workload.id) ??
          (runsOnSuch((node) => capacityTypeOf(node) === "spot") ||
            pod.tolerations.some(({ key }) => key in CAPACITY_LABELS)),
        oldestGeneration: this.#oldestGeneration(possible),
        asks: asks.filter(({ key }) => Object.values(ASKS_FOR).some((reads) => reads(key))),
      };
    });
  }

  #candidatesFor({ pod }: Workload): Node[] {
    return getOrCreate(
      this.#candidatesByRules,
      JSON.stringify(NODE_RULES.map((rule) => rule.inputs(pod))),
      () => [...this.#workers.values()].filter((node) => NODE_RULES.every((rule) => rule.admits(pod, node))),
    );
  }

  #oldestGeneration(nodes: Node[]): number {
    if (!isProvidersList(this.catalog, this.options)) return 0;
    const oldest = unique(nodes.map((node) => this.#generationOf(node))).reduce(
      (a, b) => Math.min(a, b),
      Number.POSITIVE_INFINITY,
    );
    return Number.isFinite(oldest) ? oldest : providerNamed(this.catalog.provider).oldestCurrentGeneration;
  }
}

function asksFor(optIn: OptIn, { asks }: Habits, { labels }: NodeSpec): boolean {
  return asks.some(({ key, values }) => ASKS_FOR[optIn](key) && values.includes(labelOf(labels, key) ?? ""));
}

/** To accept amd64 as well is not to ask for arm64, and pods that say nothing would follow it there. */
function asksOf(pod: PodTemplate): Requirement[] {
  const isOnArch = ({ key }: Requirement): boolean => ARCH_KEYS.includes(key);
  const takes = (terms: Selector[], arch: string): boolean =>
    terms.some((term) => term.filter(isOnArch).every((each) => satisfies(each, arch)));
  const alternatives = [requiredTerms(pod), ...pod.preferredNodeAffinity.map(({ selector }) => [selector])];
  return alternatives.flatMap((terms) => {
    const named = terms.flat().filter(({ operator }) => operator === "In");
    const archs = takes(terms, "amd64")
      ? ["amd64"].filter(() => terms.flat().some(isOnArch))
      : ["arm64", ...named.filter(isOnArch).flatMap(({ values }) => values)].filter((arch) =>
          takes(terms, arch),
        );
    const others = named.filter((each) => !isOnArch(each));
    return archs.length > 0 ? [...others, { key: ARCH, operator: "In", values: archs }] : others;
  });
}
