/** The catalog of a cluster, and what its pools cost. */

import type { Billing } from "../advise/billing/billing.ts";
import type { BilledNode } from "../advise/billing/commitments.ts";
import { withOwnPrices } from "../advise/billing/prices.ts";
import { Tariff } from "../advise/billing/tariff.ts";
import { embeddedCatalogs } from "../catalog/embedded.ts";
import { readRows } from "../catalog/files.ts";
import { loadCatalog } from "../catalog/load.ts";
import { type Catalog, HOURS_PER_MONTH, type InstanceType, priceOf } from "../model/catalog.ts";
import { getOrCreate, isDefined, range, sumOf } from "../model/collections.ts";
import { MAX_POOL_NODES } from "../model/limits.ts";
import { type Node, osOf } from "../model/node.ts";
import type { NodePool } from "../model/pool.ts";
import { roundMoney } from "../model/priced-node.ts";
import { capacityTypeAt, hasUnknownNodes, usualType } from "../pools/nodes.ts";
import type { Settings } from "./project/schema.ts";

export class Prices {
  readonly tariff: Tariff;

  /** `elsewhere` has the provider's types in all regions, by lower-case name. */
  constructor(
    readonly catalog: Catalog,
    readonly elsewhere: Map<string, InstanceType>,
    billing: Billing = {},
  ) {
    this.tariff = new Tariff(catalog, billing);
  }

  static async load(settings: Settings, pools: NodePool[], nodes?: Node[]): Promise<Prices> {
    const { catalog: files = [], provider, region } = settings;
    const catalog = await loadCatalog({ files, provider, region, pools, nodes });
    const rows = await Promise.all(files.map(readRows));
    const embedded = await embeddedCatalogs(catalog.provider ?? pools[0]?.provider ?? "");
    const all = [...embedded.flatMap(({ types }) => types), ...rows.flat().map(({ type }) => type)];
    const elsewhere = new Map<string, InstanceType>();
    for (const type of all) getOrCreate(elsewhere, type.name.toLowerCase(), () => type);
    return new Prices(withOwnPrices(catalog, settings), elsewhere, settings);
  }

  typeNamed(name: string | undefined): InstanceType | undefined {
    return this.tariff.typeOf({ instanceType: name ?? "" });
  }

  /** False where the catalog is that of another cloud, and so says nothing about the pool. */
  covers({ provider }: NodePool): boolean {
    const { catalog } = this;
    if (provider && catalog.provider) return provider === catalog.provider;
    return catalog.origin === "file" || !catalog.isFallback;
  }

  /** The region whose prices stand in for those of the pool's own, if any does. */
  standIn({ region }: NodePool): string | undefined {
    return region !== this.catalog.region ? this.catalog.region : undefined;
  }

  /** With fees, and without commitments. Null if the count, the type or a price is unknown. */
  hourlyCostOf(pool: NodePool): number | null {
    const nodes = this.#nodesOf(pool);
    return nodes && sumOf(nodes, (node) => this.tariff.costOf(node));
  }

  /** By how much the bill falls if one of the pools changes. Leaving a paid commitment idle saves nothing. */
  savingOf(pools: NodePool[], pool: NodePool, change: Partial<NodePool>): number | null {
    const others = pools.filter((each) => each !== pool && this.#nodesOf(each));
    const [before, after] = [pool, { ...pool, ...change }].map((each) => this.totalOf([...others, each]));
    return before === null || after === null ? null : roundMoney(before - after);
  }

  #nodesOf(pool: NodePool): BilledNode[] | null {
    // A provider's prices are for Linux.
    const isPriced = osOf(pool) === "linux" || this.catalog.origin === "file";
    if (pool.count === 0) return [];
    const type = this.typeOf(pool);
    if (
      pool.count === undefined ||
      pool.count > MAX_POOL_NODES ||
      !type ||
      !isPriced ||
      hasUnknownNodes(pool)
    )
      return null;
    const nodes = range(pool.count)
      .map((n) => capacityTypeAt(pool, n))
      .map((capacityType) => ({
        instanceType: type.name,
        capacityType,
        hourlyPrice: priceOf(type, capacityType),
      }));
    return nodes.some(({ hourlyPrice }) => hourlyPrice === null) ? null : nodes;
  }

  /** The type that its nodes are taken to have. */
  typeOf(pool: NodePool): InstanceType | undefined {
    const type = usualType(pool, this.catalog);
    return typeof type === "object" ? type : undefined;
  }

  /** The whole bill. Null if the cost of any pool is unknown. */
  totalOf(pools: NodePool[]): number | null {
    const nodes = pools.map((pool) => this.#nodesOf(pool));
    return nodes.every(isDefined) ? this.tariff.totalOf(nodes.flat()) : null;
  }

  /** "us-east-1, AWS list prices, dated 2026-01-20". */
  describe(): string {
    const { region, source, date } = this.catalog;
    return `${region ? `${region}, ` : ""}${source}, dated ${date}`;
  }
}

export function hasUnknown(
  { unknown }: NodePool,
  ...fields: NodePool["unknown"][number]["field"][]
): boolean {
  return unknown.some(({ field }) => fields.includes(field));
}

/** To the cent. */
export function monthlyUsd(hourlyUsd: number): number {
  return Math.round(hourlyUsd * HOURS_PER_MONTH * 100) / 100;
}
