import type { Workload } from "./workload.ts";

const TEMPLATE = ["spec", "template", "spec"];

/** Where each kind keeps its pod spec. That of a Job or a bare pod cannot be changed once it exists. */
const POD_SPECS = new Map<string, { path: string[]; apiVersion?: string }>([
  ["Deployment", { path: TEMPLATE, apiVersion: "apps/v1" }],
  ["StatefulSet", { path: TEMPLATE, apiVersion: "apps/v1" }],
  ["DaemonSet", { path: TEMPLATE, apiVersion: "apps/v1" }],
  ["ReplicaSet", { path: TEMPLATE, apiVersion: "apps/v1" }],
  ["ReplicationController", { path: TEMPLATE, apiVersion: "v1" }],
  ["CronJob", { path: ["spec", "jobTemplate", ...TEMPLATE], apiVersion: "batch/v1" }],
  ["Job", { path: TEMPLATE }],
  ["Pod", { path: ["spec"] }],
]);

export function podSpecPath(kind: string): string[] | undefined {
  return POD_SPECS.get(kind)?.path;
}

export function isPatchable({ kind }: Workload): boolean {
  return POD_SPECS.get(kind)?.apiVersion !== undefined;
}

/** A strategic-merge patch, for a workload that `isPatchable`. */
export function templatePatch({ kind, namespace, name }: Workload, podSpec: object): object {
  const { apiVersion, path = [] } = POD_SPECS.get(kind) ?? {};
  return {
    apiVersion,
    kind,
    metadata: { name, namespace },
    ...path.reduceRight<object>((inner, key) => ({ [key]: inner }), podSpec),
  };
}
