import type { Facts } from "@nodemix/core/check/facts";
import { rankTypes } from "@nodemix/core/check/ranking";
import { sameShape } from "@nodemix/core/check/same-shape";
import type { InstanceType } from "@nodemix/core/model/catalog";
import { monthly } from "@nodemix/core/model/figures";
import { escaped } from "@nodemix/core/model/markdown";
import type { NodePool } from "@nodemix/core/model/pool";
import { describeAmount } from "@nodemix/core/model/resources";
import { plural } from "@nodemix/core/model/text";
import { type Hover, MarkupKind, type Position } from "vscode-languageserver";
import type { Place } from "./place.ts";

const ALTERNATIVES = 3;

export function hover({ facts, path, positions }: Place, position: Position): Hover | undefined {
  const offset = positions.offsetAt(position);
  for (const pool of facts.pools) {
    const written = pool.source.instanceTypes.find(
      ({ range }) => range.file === path && range.start <= offset && offset <= range.end,
    );
    const type = facts.prices.typeNamed(written?.name);
    if (!written || !type) continue;
    const value = aboutType(facts, pool, type).join("  \n");
    return { contents: { kind: MarkupKind.Markdown, value }, range: positions.rangeOf(written.range) };
  }
  return undefined;
}

/** "4 vCPUs, 16 GiB, amd64". */
export function specsOf({
  vcpu,
  memoryGib,
  arch,
  burstable,
  extendedResources = {},
  gpuModel,
  localDiskGib,
  networkGbps,
}: InstanceType): string {
  return [
    plural(vcpu, "vCPU"),
    `${memoryGib} GiB`,
    arch,
    burstable && "burstable",
    ...Object.entries(extendedResources).map(([name, count]) => `${count} × ${gpuModel ?? name}`),
    localDiskGib && `${Math.round(localDiskGib)} GiB local disk`,
    networkGbps && `${networkGbps} Gbit/s`,
  ]
    .filter(Boolean)
    .join(", ");
}

function aboutType(facts: Facts, pool: NodePool, type: InstanceType): string[] {
  const { seating, prices } = facts;
  const [node] = seating.samples(pool, type);
  const amounts = (values: number[]): string =>
    ["cpuMillis", "memoryBytes", "pods"]
      .map((name, r) => describeAmount(name, Math.max(0, values[r])))
      .join(", ");
  const price = (hourly: number | null | undefined, kind: string): string[] =>
    typeof hourly === "number" ? [`${monthly(hourly)} a month ($${hourly} an hour) ${kind}`] : [];
  const costs = [...price(type.hourlyPrice, "on demand"), ...price(type.spotHourlyPrice, "on spot")].join(
    "; ",
  );
  const { cpuMillis, memoryBytes, pods } = node.allocatable;
  const lines = [
    `Allocatable: ${amounts([cpuMillis, memoryBytes, pods])}`,
    `After DaemonSets: ${amounts(seating.roomOn(node))}`,
    `Price: ${costs || "unknown"}`,
    `Source: ${prices.describe()}`,
    ...alternatives(facts, pool, type),
  ];
  return [`**${escaped(type.name)}**: ${escaped(specsOf(type))}`, ...lines.map(escaped)];
}

/** One line, since a hover is short and shares its room with the diagnostics. */
function alternatives(facts: Facts, pool: NodePool, type: InstanceType): string[] {
  const forWorkloads = rankTypes(facts, pool).flatMap(({ type: other, estimate, isOffLimits }) =>
    estimate && !isOffLimits ? `${estimate.nodes} × ${other.name} (${monthly(estimate.hourlyCost)})` : [],
  );
  const alike = sameShape(facts, pool, type).map(
    (other) => `${other.name} (${monthly(other.hourlyPrice ?? 0)})`,
  );
  const [lead, items] =
    forWorkloads.length > 0
      ? ["For these pods, if tightly packed", forWorkloads]
      : ["Of the same shape", alike];
  return items.length > 0 ? [`${lead}: ${items.slice(0, ALTERNATIVES).join(", ")}`] : [];
}
