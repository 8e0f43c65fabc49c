import type { PoolDefinition } from "../pools/read.ts";
import type { PoolFile, SourceRange } from "../pools/text/source.ts";
import type { Analysis } from "./analysis/analyze.ts";
import type { Prices } from "./prices.ts";
import type { Settings } from "./project/schema.ts";
import type { Seating } from "./seating.ts";

/** All that the rules know of one cluster. */
export interface Facts {
  name: string;
  settings: Settings;
  files: PoolFile[];
  pools: PoolDefinition[];
  prices: Prices;
  seating: Seating;
  /** Absent without workloads, and until it is computed. It names pools and has no positions, so it outlives an edit. */
  analysis?: Analysis;
  /** Where a workload is defined, if that is in a file. */
  locate(workloadId: string): SourceRange | undefined;
}

/** The place for a finding about a pool's type. */
export function typeRange({ source }: PoolDefinition): SourceRange {
  return source.instanceTypes[0]?.range ?? source.name;
}

/** The pools that the same workloads may use, this one included. */
export function peersOf(pool: PoolDefinition, pools: PoolDefinition[]): PoolDefinition[] {
  const taintsOf = ({ taints }: PoolDefinition): string =>
    JSON.stringify(taints.map(({ key, value }) => [key, value]).sort());
  return pools.filter((other) => taintsOf(other) === taintsOf(pool));
}
