/** Everything that a plan can choose from, and everything that it must hold. */

import { candidateTypes, isProvidersList } from "../../catalog/candidates.ts";
import { providerNamed } from "../../catalog/providers.ts";
import { type Catalog, hasAccelerator, typeFinder } from "../../model/catalog.ts";
import { getOrCreate, isDefined, maxOf, sortBy, sumOf } from "../../model/collections.ts";
import { ZONE_KEYS } from "../../model/labels.ts";
import { type CapacityType, capacityTypeOf, instanceTypeOf, type NodeSpec } from "../../model/node.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Cap } from "../../model/terms.ts";
import { constraintsOf } from "../../scheduling/constraints.ts";
import { nodesIn, type Pods } from "../../scheduling/placement.ts";
import { Roster } from "../../scheduling/roster.ts";
import { quotaCaps } from "../billing/quotas.ts";
import { kindOf, Tariff } from "../billing/tariff.ts";
import { type AdviseOptions, DEFAULT_MAX_VCPU } from "../options.ts";
import type { Scope } from "../scope/scope.ts";
import { spotVerdicts } from "./interruptible.ts";
import { type Offer, OfferFactory } from "./offers.ts";
import { OptIns } from "./opt-ins.ts";
import { type ReferencedLabels, referencedLabels } from "./referenced-labels.ts";
import { type Template, templatesForWorkloads, templatesOfNodes } from "./templates.ts";
import { type Zones, zonesOf } from "./zones.ts";

const CAPACITY_TYPES: CapacityType[] = ["on-demand", "spot"];

export class Market {
  /** The pods as Kubernetes treats them. */
  readonly roster: Roster;
  /** The same pods, also kept to their opt-ins and to the headroom. */
  readonly cautious: Roster;
  readonly optIns: OptIns;
  readonly tariff: Tariff;
  readonly quotas: Cap<PricedNode>[];
  /** Whether `--allow spot` is given, and there are spot prices to go by. */
  readonly addsSpot: boolean;
  /** The node labels that some rule reads. */
  readonly referenced: ReferencedLabels;
  readonly templates: Template[];
  readonly zones: Zones;
  readonly factory: OfferFactory;
  /** Whether any hard rule can tell one zone from another. */
  readonly isZonal: boolean;
  /** Every candidate type in every template, each in the first of its zones. */
  readonly allOffers: Offer[];
  /** Those of them that some workload may use. */
  readonly offers: Offer[];
  /** Undefined where there is no cap. */
  readonly maxVcpu: number | undefined;
  readonly #rooms = new Map<NodeSpec, number[]>();

  constructor(
    readonly scope: Scope,
    readonly catalog: Catalog,
    readonly options: AdviseOptions,
  ) {
    const provider = providerNamed(catalog.provider);
    const everything = [...scope.workloads, ...scope.daemons];
    this.referenced = referencedLabels(everything);
    this.addsSpot =
      options.allow?.includes("spot") === true &&
      options.maxSpotPercent !== 0 &&
      catalog.types.some(({ spotHourlyPrice }) => spotHourlyPrice);
    const optIns = new OptIns(catalog, scope.models, options, spotVerdicts(scope, options, this.addsSpot));
    this.optIns = optIns;
    this.tariff = new Tariff(catalog, options);
    this.quotas = quotaCaps(catalog, options.quota ?? []);
    this.roster = new Roster(scope);
    this.cautious = new Roster(scope, {
      headroom: (options.headroomPercent ?? 0) / 100,
      keyOf: (workload) => optIns.keyOf(workload),
      // A node that exists is the user's own choice.
      permits: (workload, node) => "name" in node || optIns.obstacle(workload, node) === undefined,
    });
    this.templates =
      scope.models.length > 0
        ? templatesOfNodes(scope.models, this.referenced, provider)
        : templatesForWorkloads(scope.workloads, provider);
    this.zones = zonesOf(this.roster, scope, provider, options, this.addsSpot);
    const hardKeys = referencedLabels(everything, true);
    this.isZonal = this.zones.names.length > 1 && ZONE_KEYS.some((key) => hardKeys.has(key));
    this.factory = new OfferFactory(catalog, scope, this.referenced, this.zones.names);
    this.allOffers = this.#createOffers();

    this.maxVcpu = isProvidersList(catalog, options)
      ? Math.max(
          DEFAULT_MAX_VCPU,
          maxOf(scope.workers, ({ capacity }) => capacity.cpuMillis / 1000),
        )
      : undefined;
    this.offers = this.#usableOffers();
  }

  /** Whether these are only the extra pods of a rolling update. */
  isSurge(workload: number): boolean {
    return this.scope.surges.has(this.roster.workloads[workload]);
  }

  /** Without the extra pods of rolling updates. */
  steady(pods: Pods): Pods {
    return new Map([...pods].filter(([w]) => !this.isSurge(w)));
  }

  /** A node's price with its fees. */
  costOf(node: PricedNode): number {
    return this.tariff.costOf(node);
  }

  /** Before commitments, volume discounts and the control plane. */
  costOfAll(nodes: PricedNode[]): number {
    return sumOf(nodes, (node) => this.costOf(node));
  }

  /** What a cluster of these nodes is billed. */
  billFor(placement: { node: PricedNode }[]): number {
    return this.tariff.totalOf(nodesIn(placement));
  }

  /** Room for pods, after DaemonSets and headroom. */
  roomOn(node: NodeSpec): number[] {
    return getOrCreate(this.#rooms, node, () => this.cautious.roomOn(node));
  }

  /** The offer in each zone that matters: in all of them if rules tell zones apart, else in one. */
  variantsOf(offer: Offer): Offer[] {
    return this.isZonal ? offer.inZones : [offer];
  }

  /** Whether an empty node of this kind is large enough for a pod of the workload. */
  hasRoomFor(workload: number, node: NodeSpec): boolean {
    const room = this.roomOn(node);
    return this.roster.sizes[workload].every((size, r) => size <= room[r]);
  }

  /** Whether an empty node of this kind takes a pod of the workload, as far as the node alone decides. */
  accepts(workload: number, node: NodeSpec): boolean {
    return (
      this.cautious.admits(workload, node) &&
      this.hasRoomFor(workload, node) &&
      this.daemonInTheWay(workload, node) === undefined
    );
  }

  /** Whether it `accepts` the workload in any zone that matters. */
  acceptsSomewhere(workload: number, offer: Offer): boolean {
    return this.variantsOf(offer).some((variant) => this.accepts(workload, variant));
  }

  /** Whether the quotas leave room for one such node. */
  isWithinQuotas(node: PricedNode): boolean {
    return this.quotas.every(
      ({ groupOf, weightOf, most }) => groupOf(node) === undefined || weightOf(node) <= most,
    );
  }

  /** A DaemonSet on the node that the workload's host ports or anti-affinity cannot live with. */
  daemonInTheWay(workload: number, node: NodeSpec): number | undefined {
    const others = constraintsOf(this.roster).separations[workload];
    return others.size === 0
      ? undefined
      : this.roster.daemons.find((daemon) => others.has(daemon) && this.roster.admits(daemon, node));
  }

  #createOffers(): Offer[] {
    const { catalog, factory, roster } = this;
    const wanted = new Set(
      roster.regular.flatMap((w) => roster.resources.filter((_, r) => roster.sizes[w][r] > 0)),
    );
    const hosted = new Set(this.scope.workers.map(instanceTypeOf).map(typeFinder(catalog)));
    // A provider's GPU and accelerator types are only ever worth their price to pods that request the hardware.
    const useful = candidateTypes(catalog, this.options).filter(
      (type) =>
        !isProvidersList(catalog, this.options) ||
        !hasAccelerator(type) ||
        hosted.has(type) ||
        Object.keys(type.extendedResources ?? {}).some((name) => wanted.has(name)),
    );
    // Of types that are equal in price and size the first wins: one of today's, or else the newest.
    const { generation } = providerNamed(catalog.provider);
    const types = sortBy(
      sortBy(useful, ({ name }) => name),
      (type) => (hosted.has(type) ? Number.NEGATIVE_INFINITY : -(generation(type) ?? 0)),
    );
    return this.templates
      .flatMap((template) =>
        types.flatMap((type) => CAPACITY_TYPES.map((capacityType) => ({ template, type, capacityType }))),
      )
      .filter(({ template, type, capacityType }) => factory.suits(template, type, capacityType))
      .map(({ template, type, capacityType }) => factory.create(template, type, capacityType))
      .filter(isDefined);
  }

  /** A node above the cap is offered only if it takes a workload that no smaller node does. */
  #usableOffers(): Offer[] {
    const isWithinCap = ({ type }: Offer): boolean => type.vcpu <= (this.maxVcpu ?? Number.POSITIVE_INFINITY);
    const examples = this.cautious.examplesAmong(this.roster.regular);
    // Under a change budget, a node that no pod can use may have to stay.
    const mayStay = new Set(
      (this.options.maxChanges === undefined ? [] : this.scope.workers).map((node) =>
        kindOf({ instanceType: instanceTypeOf(node) ?? "", capacityType: capacityTypeOf(node) }),
      ),
    );
    const admitted = this.allOffers.filter(
      (offer) =>
        this.isWithinQuotas(offer) &&
        this.variantsOf(offer).some(
          (variant) =>
            this.roomOn(variant).every((room) => room >= 0) &&
            (mayStay.has(kindOf(offer)) || examples.some((w) => this.cautious.admits(w, variant))),
        ),
    );
    const largestFirst = sortBy(admitted.filter(isWithinCap), ({ allocatable }) => -allocatable.cpuMillis);
    const oversized = this.roster.regular.filter(
      (w) => !largestFirst.some((offer) => this.acceptsSomewhere(w, offer)),
    );
    return admitted.filter(
      (offer) => isWithinCap(offer) || oversized.some((w) => this.acceptsSomewhere(w, offer)),
    );
  }
}
