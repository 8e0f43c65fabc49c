import type { Resources } from "./resources.ts";
import type { Warning } from "./snapshot.ts";

/** `count` jobs that are alike, under one name. */
export interface BatchJob {
  name: string;
  /** Of one job, with one pod slot. */
  requests: Resources;
  minutes: number;
  count: number;
}

export interface JobList {
  /** No two have the same name. */
  jobs: BatchJob[];
  warnings?: Warning[];
}
