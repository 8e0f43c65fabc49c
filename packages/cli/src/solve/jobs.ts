/** What the worker thread can do. Inputs and results are plain data. */
import type {
  Advice,
  AdviseOptions,
  BatchOptions,
  Catalog,
  JobList,
  MigrationOptions,
  SizeOptions,
  Sizing,
  Snapshot,
  TotalsTradeoffOptions,
  Tradeoffs,
} from "@nodemix/core";
import { advise } from "@nodemix/core/advise/advise";
import type { Half } from "@nodemix/core/model/half";
import type { LoadCurve } from "@nodemix/core/simulate/curve";
import type { SimulateOptions } from "@nodemix/core/simulate/simulate";
import type { simulateSpot } from "@nodemix/core/spot/simulate/simulate";
import type { RevisionRequest } from "@nodemix/core/watch/revise";

export interface Question {
  snapshot: Snapshot;
  catalog: Catalog;
  options: AdviseOptions;
}

export interface JobHooks<Interim> {
  isOutOfTime: () => boolean;
  onInterim?: (interim: Interim) => void;
  onExplaining?: (solvesLeft: number) => void;
  half?: Half;
}

/** `advise` loads with the worker, while the input is being read. Every other job imports its code on demand. */
export const JOBS = {
  advise: ({ snapshot, catalog, options }: Question, hooks: JobHooks<Advice>) =>
    advise(snapshot, catalog, options, hooks),
  batch: async (
    input: { jobs: JobList; catalog: Catalog; options: BatchOptions },
    hooks: JobHooks<never>,
  ) => {
    const { batch } = await import("@nodemix/core/batch/batch");
    return batch(input.jobs, input.catalog, input.options, hooks);
  },
  revise: async (request: RevisionRequest, { isOutOfTime }: JobHooks<never>) =>
    (await import("@nodemix/core/watch/revise")).revise(request, isOutOfTime),
  drainObstacle: async (input: Omit<Question, "options"> & { nodes: string[] }) => {
    const { drainObstacle } = await import("@nodemix/core/migrate/drain-check");
    return drainObstacle(input.snapshot, input.catalog, input.nodes);
  },
  migrate: async (input: Omit<Question, "options"> & { advice: Advice; options: MigrationOptions }) => {
    const { planMigration } = await import("@nodemix/core/migrate/migrate");
    return planMigration(input.snapshot, input.catalog, input.advice, input.options);
  },
  simulate: async (
    input: Question & { curve: LoadCurve; options: SimulateOptions },
    hooks: JobHooks<never>,
  ) => {
    const { simulate } = await import("@nodemix/core/simulate/simulate");
    return simulate(input.snapshot, input.catalog, input.curve, input.options, hooks);
  },
  spotSimulate: async (input: Parameters<typeof simulateSpot>) =>
    (await import("@nodemix/core/spot/simulate/simulate")).simulateSpot(...input),
  size: async (input: { catalogs: Catalog[]; options: SizeOptions }, hooks: JobHooks<Sizing>) => {
    const { size } = await import("@nodemix/core/size/size");
    return size(input.catalogs, input.options, hooks);
  },
  tradeoffs: async (
    input: Omit<Question, "catalog"> & { catalogs: Catalog[] },
    hooks: JobHooks<Tradeoffs>,
  ) => {
    const { tradeoffs } = await import("@nodemix/core/tradeoffs/cluster");
    return tradeoffs(input.snapshot, input.catalogs, input.options, hooks);
  },
  totalsTradeoffs: async (
    input: { catalogs: Catalog[]; options: TotalsTradeoffOptions },
    hooks: JobHooks<Tradeoffs>,
  ) => {
    const { totalsTradeoffs } = await import("@nodemix/core/tradeoffs/totals");
    return totalsTradeoffs(input.catalogs, input.options, hooks);
  },
};

export type JobName = keyof typeof JOBS;
export type InputOf<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type ResultOf<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;
export type InterimOf<Name extends JobName> =
  Parameters<(typeof JOBS)[Name]> extends [unknown, JobHooks<infer Interim>] ? Interim : never;

export interface JobRequest {
  name: JobName;
  input: unknown;
  /** In the milliseconds of `Date.now()`. */
  deadline: number;
  wantsInterim: boolean;
  half?: Half;
}

export type JobMessage<Name extends JobName> =
  { interim: InterimOf<Name> } | { solvesLeft: number } | { result: ResultOf<Name> };
