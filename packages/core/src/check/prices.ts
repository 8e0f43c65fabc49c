/** The catalog of a cluster, and what its pools cost. */
import { parseCatalogCsv } from "../catalog/csv.ts";
import { embeddedCatalogs } from "../catalog/embedded.ts";
import { loadCatalog } from "../catalog/load.ts";
import { type Catalog, HOURS_PER_MONTH, type InstanceType, priceOf } from "../model/catalog.ts";
import { getOrCreate, range, sumOf } from "../model/collections.ts";
import type { Node } from "../model/node.ts";
import type { NodePool } from "../model/pool.ts";
import { capacityTypeAt, hasUnknownNodes, usualType } from "../pools/nodes.ts";
import { readTextFile } from "../read/text-file.ts";
import type { Settings } from "./project/schema.ts";

/** More than any cluster has: a slip of the keyboard. */
const MAX_NODES = 15_000;

export class Prices {
  readonly #types: Map<string, InstanceType>;

  /** `elsewhere` has the provider's types in all regions, by lower-case name. */
  constructor(
    readonly catalog: Catalog,
    readonly elsewhere: Map<string, InstanceType>,
  ) {
    this.#types = new Map(catalog.types.map((type) => [type.name.toLowerCase(), type]));
  }

  static async load(settings: Settings, pools: NodePool[], nodes?: Node[]): Promise<Prices> {
    const { catalog: files = [], provider, region } = settings;
    const catalog = await loadCatalog({ files, provider, region, pools, nodes });
    const rows = await Promise.all(
      files.map(async (file) => parseCatalogCsv(await readTextFile(file), file)),
    );
    const embedded = await embeddedCatalogs(catalog.provider ?? pools[0]?.provider ?? "");
    const all = [...embedded.flatMap(({ types }) => types), ...rows.flat().map(({ type }) => type)];
    const elsewhere = new Map<string, InstanceType>();
    for (const type of all) getOrCreate(elsewhere, type.name.toLowerCase(), () => type);
    return new Prices(catalog, elsewhere);
  }

  typeNamed(name: string | undefined): InstanceType | undefined {
    return this.#types.get(name?.toLowerCase() ?? "");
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

  /** Null if the count, the type or a price is unknown. */
  hourlyCostOf(pool: NodePool, nodeFee = 0): number | null {
    const isLinux =
      (pool.labels["kubernetes.io/os"] ?? "linux") === "linux" || this.catalog.origin === "file";
    if (pool.count === 0) return 0;
    const type = this.typeOf(pool);
    if (pool.count === undefined || !type || !isLinux || hasUnknownNodes(pool)) return null;
    const prices = range(Math.min(pool.count, MAX_NODES)).map((n) => priceOf(type, capacityTypeAt(pool, n)));
    return prices.includes(null) || pool.count > MAX_NODES
      ? null
      : sumOf(prices, (price) => (price ?? 0) + nodeFee);
  }

  /** The type that its nodes are taken to have. */
  typeOf(pool: NodePool): InstanceType | undefined {
    const type = usualType(pool, this.catalog);
    return typeof type === "object" ? type : undefined;
  }

  /** Null if that of any pool is unknown. */
  totalOf(pools: NodePool[], nodeFee = 0): number | null {
    const costs = pools.map((pool) => this.hourlyCostOf(pool, nodeFee));
    return costs.includes(null) ? null : sumOf(costs, Number);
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
