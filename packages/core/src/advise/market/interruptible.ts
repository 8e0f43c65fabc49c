/** Which workloads can bear the loss of their nodes at short notice. */
import { groupBy, sumOf } from "../../model/collections.ts";
import { labelOf } from "../../model/labels.ts";
import { ATTACHED_VOLUMES, amountOf } from "../../model/resources.ts";
import { globPattern } from "../../model/text.ts";
import type { Workload } from "../../model/workload.ts";
import type { AdviseOptions } from "../options.ts";
import type { Scope } from "../scope/scope.ts";

/** On a pod template: "true" or "false". */
const SPOT_MARK = "nodemix/spot";

const STATELESS_KINDS = ["Deployment", "ReplicaSet", "ReplicationController", "Rollout", "DeploymentConfig"];

/** By workload id: true if it may go on spot, false if it must not, and absent if nothing speaks for or against. */
export function spotVerdicts(
  { steady }: Scope,
  options: AdviseOptions,
  addsSpot: boolean,
): Map<string, boolean> {
  const [allowed, refused] = [options.spotWorkloads, options.onDemandWorkloads].map((globs = []) => {
    const patterns = globs.map(globPattern);
    return ({ id, namespace, name }: Workload): boolean =>
      patterns.some((pattern) => [id, `${namespace}/${name}`, name].some((text) => pattern.test(text)));
  });
  const verdicts = new Map<string, boolean>();
  for (const [id, variants] of groupBy(steady, (workload) => workload.id)) {
    const isMarked = (value: string): boolean =>
      variants.some(({ pod }) => labelOf(pod.labels, SPOT_MARK) === value);
    if (refused(variants[0]) || (isMarked("false") && !allowed(variants[0]))) verdicts.set(id, false);
    else if (addsSpot && (allowed(variants[0]) || isMarked("true") || isInterruptible(variants)))
      verdicts.set(id, true);
  }
  return verdicts;
}

function isInterruptible(variants: Workload[]): boolean {
  const isStateless = ({ kind, pod }: Workload): boolean =>
    STATELESS_KINDS.includes(kind) &&
    pod.volumeAffinity.length + amountOf(pod.requests, ATTACHED_VOLUMES) === 0 &&
    pod.safeToEvict !== false &&
    !pod.doNotDisrupt;
  return variants.every(isStateless) && sumOf(variants, ({ replicas }) => replicas) > 1;
}
