/** Picks the catalog for a request: the user's files, or the embedded one for the provider and region. */
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import type { Catalog, InstanceType } from "../model/catalog.ts";
import { groupBy, isDefined, sortBy, unique } from "../model/collections.ts";
import { InputError } from "../model/errors.ts";
import { instanceTypeOf, isWorker, type Node, providerOf, regionOf } from "../model/node.ts";
import type { NodePool } from "../model/pool.ts";
import { didYouMean, listOf } from "../model/text.ts";
import { readTextFile } from "../read/text-file.ts";
import { type CatalogRow, parseCatalogCsv } from "./csv.ts";
import { EMBEDDED_PROVIDERS, embeddedCatalogs } from "./embedded.ts";
import { canonicalProvider, PROVIDER_NAMES, providerNamed } from "./providers.ts";

export interface CatalogRequest {
  files?: string[];
  provider?: string;
  region?: string;
  /** Their labels supply the provider and region where those are not given. */
  nodes?: Node[];
  /** So do these, where the nodes do not. */
  pools?: NodePool[];
}

const DEFAULT_PROVIDER = "aws";

/**
 * What the user names must exist. What the nodes say is a preference: without prices for it the default
 * stands in, and `advise` warns that the catalog is for another place.
 */
export async function loadCatalog(request: CatalogRequest = {}): Promise<Catalog> {
  const { files = [], region } = request;
  const provider = request.provider && canonicalProvider(request.provider);
  const home = locationOf(request.nodes ?? [], request.pools);
  return files.length > 0
    ? loadFiles(files, { provider, region }, home)
    : loadEmbedded({ provider, region }, home);
}

export interface Location {
  provider?: string;
  region?: string;
}

/** Where most of the worker nodes are. */
export function locationOf(nodes: Node[], pools: NodePool[] = []): Location {
  const workers = nodes.some(isWorker) ? nodes.filter(isWorker) : nodes;
  const commonest = (values: (string | undefined)[]): string | undefined =>
    sortBy(groupBy(values.filter(isDefined), String), ([, group]) => -group.length).at(0)?.[0];
  const region = commonest(workers.map(regionOf)) ?? commonest(pools.map((pool) => pool.region));
  const types = [
    ...workers.map(instanceTypeOf).filter(isDefined),
    ...pools.flatMap((pool) => pool.instanceTypes),
  ];
  return {
    provider:
      commonest(workers.map(providerOf)) ??
      commonest(pools.map((pool) => pool.provider)) ??
      commonest(types.map(providerOfType)),
    region,
  };
}

/** For nodes that carry no label of their cloud, as on self-managed clusters. */
function providerOfType(name: string): string | undefined {
  if (/^standard_/i.test(name)) return "azure";
  if (/^[a-z]+\d+[a-z-]*\.(nano|micro|small|medium|\d*x?large|metal)/.test(name)) return "aws";
  if (/^g\d-(standard|dedicated|highmem|nanode|premium)-/.test(name) && !name.startsWith("g2"))
    return "linode";
  return /^[a-z]\d[a-z]?-(standard|highmem|highcpu|custom|micro|small|medium)/.test(name) ? "gcp" : undefined;
}

async function loadEmbedded(named: Location, home: Location): Promise<Catalog> {
  if (named.provider && !PROVIDER_NAMES.includes(named.provider)) {
    const hint = didYouMean(named.provider, PROVIDER_NAMES);
    throw new InputError(
      `Unknown provider "${named.provider}".${hint} Use ${EMBEDDED_PROVIDERS.join(", ")}, or pass a price list with --catalog.`,
    );
  }
  const known =
    named.provider ??
    EMBEDDED_PROVIDERS.find((name) => name === home.provider) ??
    (await providerWithRegion(named.region));
  const provider = known ?? DEFAULT_PROVIDER;
  const catalogs = await embeddedCatalogs(provider);
  const inRegion = (region: string | undefined): Catalog | undefined =>
    catalogs.find((each) => each.region === region);
  const catalog = named.region
    ? inRegion(named.region)
    : (inRegion(home.region) ?? inRegion(providerNamed(provider).defaultRegion));
  if (catalog) return { ...catalog, isFallback: known === undefined };

  const regions = catalogs.map(({ region }) => region ?? "");
  const alternative =
    regions.length > 0
      ? `, or choose an embedded region with --region (${provider}: ${regions.join(", ")})`
      : "";
  throw new InputError(
    `No prices for ${[known, named.region].filter(Boolean).join(" ")} are embedded. Pass its price list with --catalog FILE (a CSV with name, vcpu, memory_gib and price_on_demand)${alternative}.`,
  );
}

async function providerWithRegion(region: string | undefined): Promise<string | undefined> {
  if (!region) return undefined;
  const catalogs = (await Promise.all(EMBEDDED_PROVIDERS.map(embeddedCatalogs))).flat();
  return catalogs.find((each) => each.region === region)?.provider;
}

async function loadFiles(files: string[], named: Location, home: Location): Promise<Catalog> {
  const source = unique(files.map((file) => basename(file))).join(", ");
  const all = (await Promise.all(unique(files).map(readRows))).flat();
  if (all.length === 0)
    throw new InputError(`${files.join(", ")}: lists no instance type. Add a row under the header.`);

  const ofProvider = narrow(
    all,
    "provider",
    ({ type }) => type.provider,
    named.provider,
    [home.provider],
    source,
  );
  const provider = ofProvider.value ?? named.provider ?? home.provider;
  // A region's default only applies where the user has named the provider.
  const fallback = named.provider && providerNamed(provider).defaultRegion;
  const { rows, value: region = named.region ?? (provider === home.provider ? home.region : undefined) } =
    narrow(ofProvider.rows, "region", (row) => row.region, named.region, [home.region, fallback], source);
  for (const [name, [first, ...others]] of groupBy(rows, ({ type }) => type.name)) {
    const other = others.find(({ type }) => JSON.stringify(type) !== JSON.stringify(first.type));
    if (other)
      throw new InputError(
        `${other.place}: ${name} is also listed, differently, at ${first.place}. Keep one.`,
      );
  }
  return {
    origin: "file",
    provider,
    region,
    source,
    date: rows.map(({ date }) => date ?? "").sort()[0],
    types: await completed([...new Map(rows.map(({ type }) => [type.name, type])).values()], provider),
  };
}

/**
 * A bare list of a cloud's prices must not make its arm64 types amd64. So hardware that a row leaves empty
 * comes from the embedded type of the same name and size. Pod slots are a setting, and keep their default.
 */
async function completed(types: CatalogRow["type"][], provider: string | undefined): Promise<InstanceType[]> {
  const embedded = (await embeddedCatalogs(provider ?? "")).flatMap((catalog) => catalog.types);
  const byName = new Map(embedded.map((type) => [type.name, type]));
  return types.map((type) => {
    const namesake = byName.get(type.name);
    const known =
      namesake?.vcpu === type.vcpu && namesake.memoryGib === type.memoryGib ? namesake : undefined;
    return {
      ...type,
      arch: type.arch ?? known?.arch ?? "amd64",
      burstable: type.burstable ?? known?.burstable,
      maxVolumes: type.maxVolumes ?? known?.maxVolumes,
      gpuModel: type.gpuModel ?? known?.gpuModel,
      extendedResources: type.extendedResources ?? known?.extendedResources,
    };
  });
}

/** A row without a date is as old as its file. */
async function readRows(file: string): Promise<CatalogRow[]> {
  const rows = parseCatalogCsv(await readTextFile(file), file);
  const saved = (await stat(file)).mtime.toISOString().slice(0, 10);
  return rows.map((row) => ({ ...row, date: row.date ?? saved }));
}

/** The rows for one value of a column, with those that leave it empty. */
function narrow(
  rows: CatalogRow[],
  column: "provider" | "region",
  valueIn: (row: CatalogRow) => string | undefined,
  named: string | undefined,
  preferred: (string | undefined)[],
  source: string,
): { rows: CatalogRow[]; value?: string } {
  const values = unique(rows.map(valueIn).filter(isDefined)).sort();
  if (values.length === 0) return { rows };
  const value =
    named ?? (values.length === 1 ? values[0] : preferred.find((each) => each && values.includes(each)));
  if (!value || !values.includes(value)) {
    const problem = value ? `has no prices for the ${column} ${value}` : `covers several ${column}s`;
    throw new InputError(`${source} ${problem}. Pass --${column} with one of: ${listOf(values, 30)}.`);
  }
  return { rows: rows.filter((row) => (valueIn(row) ?? value) === value), value };
}
