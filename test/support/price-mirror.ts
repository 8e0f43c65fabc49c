/** A loopback mirror of the price sources, with small feeds of our own or the recordings in ../shared. */
import { readFileSync } from "node:fs";
import { onTestFinished, vi } from "vitest";
import { tempFolder } from "./cli.ts";
import { serve } from "./servers.ts";
import { shared } from "./shared.ts";

/**
 * Each route is the end of a path, with what to answer: text, bytes, data as JSON, or a function of the URL and
 * the response that returns one of these or answers by itself. `routes` may be changed later.
 */
export async function mirrorOf(routes) {
  const requests = [];
  const { url } = await serve(async (request, response) => {
    const address = new URL(request.url, "http://mirror");
    requests.push({ url: request.url, headers: request.headers, method: request.method, at: Date.now() });
    const route = Object.keys(routes).find((end) => decodeURIComponent(address.pathname).endsWith(end));
    const answer = routes[route];
    if (answer === undefined) return response.writeHead(404).end();
    const body = typeof answer === "function" ? await answer(address, response) : answer;
    if (body === undefined || body === response) return;
    response.end(typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  return { url, requests, routes };
}

/** An empty cache for the code in this process, until the test ends. */
export function privateCache() {
  const folder = tempFolder();
  vi.stubEnv("NODEMIX_CACHE_DIR", folder);
  onTestFinished(() => vi.unstubAllEnvs());
  return folder;
}

export const AWS_ON_DEMAND = "/Linux/index.json";
export const AZURE_PRICES = "/api/retail/prices";
export const LINODE_PLANS = "/v4/linode/types";

export const IRISH_TYPES = [
  ["m5.large", 2, 8, 0.11],
  ["m5.xlarge", 4, 16, 0.22],
  ["m6g.large", 2, 8, 0.09],
  ["c5.large", 2, 4, 0.1],
];

/** Of `[name, vcpu, memoryGib, price, storage?]`. */
export function awsOnDemand(rows = IRISH_TYPES, { location = "EU (Ireland)", date = "2026-06-01" } = {}) {
  const entries = rows.map(([name, vcpu, gib, price, storage = "EBS only"]) => [
    name,
    { "Instance Type": name, vCPU: `${vcpu}`, Memory: `${gib} GiB`, price: `${price}`, Storage: storage },
  ]);
  return {
    manifest: { hawkFilePublicationDate: `${date}T10:00:00Z`, currencyCode: "USD" },
    regions: { [location]: Object.fromEntries(entries) },
  };
}

/** Every feed of eu-west-1. */
export function awsRoutes() {
  const spot = (region, prices) => {
    const columns = (USD) => [
      { name: "mswin", prices: { USD: "0.9" } },
      { name: "linux", prices: { USD } },
    ];
    const sizes = Object.entries(prices).map(([size, usd]) => ({ size, valueColumns: columns(usd) }));
    return { region, instanceTypes: [{ sizes }] };
  };
  const plan = (price) => ({ regions: { "EU (Ireland)": { a: { "ec2:InstanceType": "m5.large", price } } } });
  const regions = [
    spot("eu-west-1-dub-1", { "m5.large": "0.07" }),
    spot("eu-west-1", { "m5.large": "4.0E-2", "m5.xlarge": "N/A*", "c5.large": "0.12" }),
  ];
  return {
    [AWS_ON_DEMAND]: awsOnDemand(),
    "/1 year/No Upfront/EU (Ireland)/Linux/Shared/index.json": plan("0.08"),
    "/3 year/No Upfront/EU (Ireland)/Linux/Shared/index.json": plan("0.06"),
    "/spot.json": { config: { regions } },
    "/spot-advisor-data.json": { spot_advisor: { "eu-west-1": { Linux: { "m5.large": { s: 60, r: 1 } } } } },
  };
}

export const azureRow = (size, retailPrice, extra = {}) => ({
  armSkuName: `Standard_${size}`,
  armRegionName: "westeurope",
  currencyCode: "USD",
  retailPrice,
  unitOfMeasure: "1 Hour",
  type: "Consumption",
  productName: "Virtual Machines Some Series",
  skuName: size,
  effectiveStartDate: "2025-01-01T00:00:00Z",
  isPrimaryMeterRegion: true,
  ...extra,
});

/** Pages the rows as the API does, with links to another host than the mirror and a `$top` that it would refuse. */
export const azurePages =
  (rows, size = 1000) =>
  ({ searchParams }, response) => {
    if (searchParams.has("$top")) return response.writeHead(400).end();
    const skip = Number(searchParams.get("$skip"));
    const Items = rows.slice(skip, skip + size);
    const link = `https://vendor.invalid:443${AZURE_PRICES}?api-version=1&$top=-980&$skip=${skip + size}`;
    return { Items, Count: Items.length, NextPageLink: skip + size < rows.length ? link : null };
  };

export const linodePlan = (id, vcpus, gib, hourly, extra = {}) => ({
  id,
  vcpus,
  memory: gib * 1024,
  price: { hourly, monthly: Math.round(hourly * 666) },
  ...extra,
});

export const linodeRoutes = () => ({
  [LINODE_PLANS]: {
    data: [linodePlan("g6-standard-2", 2, 4, 0.036), linodePlan("g6-standard-4", 4, 8, 0.072)],
  },
  "/v4/regions": { data: ["us-east", "eu-west", "br-gru"].map((id) => ({ id, country: id.slice(0, 2) })) },
});

export const recording = (path) => readFileSync(shared("public/prices", path));
