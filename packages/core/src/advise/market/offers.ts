/** The nodes that could be bought, each as the Node object that it would become. */

import { allocatableOf } from "../../catalog/allocatable.ts";
import { type NodeSettings, type Provider, providerNamed, withSpotTaint } from "../../catalog/providers.ts";
import { type Catalog, hasAccelerator, type InstanceType, priceOf } from "../../model/catalog.ts";
import { getOrCreate, groupBy, isDefined, maxOf, sumOf } from "../../model/collections.ts";
import { ARCH, ZONE, ZONE_KEYS } from "../../model/labels.ts";
import { type CapacityType, instanceTypeOf, type Node } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import { GIB } from "../../model/quantity.ts";
import { amountOf, EPHEMERAL_STORAGE, type Resources } from "../../model/resources.ts";
import type { Scope } from "../scope/scope.ts";
import { type Labeller, labellerOf } from "./node-labels.ts";
import type { ReferencedLabels } from "./referenced-labels.ts";
import type { Template } from "./templates.ts";

export interface Offer extends PricedNode {
  hourlyPrice: number;
  type: InstanceType;
  template: Template;
  /** The same offer in each of the plan's zones that sells it, itself included. */
  inZones: Offer[];
}

interface TemplateTraits {
  settings: NodeSettings;
  labeller: Labeller;
  ephemeralStorageBytes: number;
  /** Where today's GPUs have pools of their own, the plan keeps it so. */
  takesAccelerated: boolean;
  takesPlain: boolean;
}

export class OfferFactory {
  /** The keys under which new nodes carry their zone. */
  readonly zoneKeys: string[];
  /** The allocatable ephemeral storage that we assume where no node shows any. */
  readonly ephemeralStorageBytes: number;
  readonly #provider: Provider;
  readonly #nodesByType: Map<string | undefined, Node[]>;
  readonly #traits = new Map<Template, TemplateTraits>();

  constructor(
    private readonly catalog: Catalog,
    private readonly scope: Scope,
    private readonly referenced: ReferencedLabels,
    private readonly zones: string[],
  ) {
    this.#provider = providerNamed(catalog.provider);
    this.#nodesByType = groupBy(scope.workers.filter(isLive), instanceTypeOf);
    this.zoneKeys = ZONE_KEYS.filter((key) => key === ZONE || referenced.has(key));
    const storageOf = ({ pod }: Scope["workloads"][number]): number =>
      amountOf(pod.requests, EPHEMERAL_STORAGE);
    // A root disk can be any size on any type, so it never rules a pod out.
    const needed = maxOf(scope.workloads, storageOf) + sumOf(scope.daemons, storageOf);
    this.ephemeralStorageBytes = Math.max(
      this.#provider.ephemeralStorageBytes,
      Math.ceil(needed / GIB) * GIB,
    );
  }

  /** Undefined if it has no price or is sold in none of the zones. */
  create(template: Template, type: InstanceType, capacityType: CapacityType): Offer | undefined {
    const hourlyPrice = priceOf(type, capacityType);
    if (hourlyPrice === null) return undefined;
    const allocatable = this.#allocatable(template, type);
    const labels = this.#traitsOf(template).labeller(
      type,
      capacityType,
      this.#nodesByType.get(type.name)?.[0],
    );
    const taints = withSpotTaint(template.taints, capacityType, this.#provider);
    const inZones: Offer[] = [];
    const zones =
      this.zones.length > 0 ? this.zones.filter((zone) => !type.missingZones?.includes(zone)) : [undefined];
    for (const zone of zones) {
      inZones.push({
        pool: poolName(template, type, capacityType),
        instanceType: type.name,
        capacityType,
        hourlyPrice,
        capacity: {
          ...allocatable,
          cpuMillis: Math.round(type.vcpu * 1000),
          memoryBytes: Math.round(type.memoryGib * GIB),
        },
        allocatable,
        labels: zone ? { ...labels, ...Object.fromEntries(this.zoneKeys.map((key) => [key, zone])) } : labels,
        taints,
        type,
        template,
        inZones,
      });
    }
    return inZones[0];
  }

  /** Whether the template's pool could have this type, going by what its nodes are dedicated to. */
  suits(template: Template, type: InstanceType, capacityType: CapacityType): boolean {
    const { takesAccelerated, takesPlain } = this.#traitsOf(template);
    const { taints, os } = template;
    const taintOn = (key: string | undefined): string | undefined =>
      taints.find((taint) => taint.key === key)?.value;
    return (
      (hasAccelerator(type) ? takesAccelerated : takesPlain) &&
      // A provider's prices are for Linux.
      (os === "linux" || this.catalog.origin === "file") &&
      (taintOn(ARCH) ?? type.arch) === type.arch &&
      (capacityType === "spot" || taintOn(this.#provider.spotTaint?.key) === undefined)
    );
  }

  #allocatable(template: Template, type: InstanceType): Resources {
    const ofType = this.#nodesByType.get(type.name) ?? [];
    const inTemplate = ofType.filter((node) => template.nodes.includes(node));
    const observed = (inTemplate.length > 0 ? inTemplate : ofType).map(({ allocatable }) => allocatable);
    const { settings, ephemeralStorageBytes } = this.#traitsOf(template);
    const allocatable = allocatableOf(type, this.catalog.provider, settings, observed);
    allocatable[EPHEMERAL_STORAGE] ??= ephemeralStorageBytes;
    return allocatable;
  }

  #traitsOf(template: Template): TemplateTraits {
    return getOrCreate(this.#traits, template, () => {
      const { nodes } = template;
      return {
        settings: this.#settingsOf(template),
        labeller: labellerOf(template, this.#provider, this.scope.region, this.referenced),
        ephemeralStorageBytes: leastOf(nodes.filter(isLive), EPHEMERAL_STORAGE) || this.ephemeralStorageBytes,
        takesAccelerated: nodes.some(isAccelerated) || !this.scope.models.some(isAccelerated),
        takesPlain: nodes.length === 0 || !nodes.every(isAccelerated),
      };
    });
  }

  #settingsOf({ nodes }: Template): NodeSettings {
    const minors = nodes
      .map(({ kubeletVersion }) => /^v?1\.(\d+)/.exec(kubeletVersion ?? "")?.[1])
      .filter(isDefined)
      .map(Number);
    const inheritsLimit = this.#provider.hasPodLimitByPool;
    return {
      maxPods: nodes[0]?.maxPods ?? ((inheritsLimit && leastOf(nodes.filter(isLive), "pods")) || undefined),
      kubernetesMinor: minors.length > 0 ? maxOf(minors, Number) : undefined,
    };
  }
}

function isAccelerated({ allocatable }: Node): boolean {
  return Object.keys(allocatable).some((name) => /gpu|neuron/.test(name));
}

function isLive({ declared }: Node): boolean {
  return declared === undefined;
}

function leastOf(nodes: Node[], resource: string): number {
  return nodes.length === 0
    ? 0
    : nodes.reduce(
        (least, { allocatable }) => Math.min(least, amountOf(allocatable, resource)),
        Number.POSITIVE_INFINITY,
      );
}

function poolName({ name }: Template, type: InstanceType, capacityType: CapacityType): string {
  const words = [name, type.name.replace(/^Standard_/, ""), capacityType === "spot" ? "spot" : ""];
  return words
    .join("-")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
}

export function isOffer(node: PricedNode): node is Offer {
  return "template" in node;
}
