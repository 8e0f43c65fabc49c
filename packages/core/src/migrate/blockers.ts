/** What keeps a node from being drained. */
import { coveredBy, frozenByBudgets } from "../autoscalers/eviction.ts";
import { getOrCreate } from "../model/collections.ts";
import { DO_NOT_DISRUPT, describeSelector, labelOf, SAFE_TO_EVICT } from "../model/labels.ts";
import type { Blocker, OwnerName } from "../model/migration.ts";
import { type Node, STAGE_LABEL } from "../model/node.ts";
import type { DisruptionBudget } from "../model/snapshot.ts";
import type { Workload } from "../model/workload.ts";
import { groupNameOf, ownerOf } from "./commands/owners.ts";
import type { Failure } from "./rehearsal.ts";
import type { Start } from "./start.ts";

export type Cause = Pick<Blocker, "code" | "subject" | "message">;
/** By node. */
export type Causes = Map<number, Cause[]>;

/** What limits a controller that carries out the stages. */
export interface Reach {
  /** It can add and remove only their nodes. */
  owners?: OwnerName[];
  /** Why each of these nodes could not be drained a while ago. */
  failedDrains?: Record<string, string>;
}

/** The nodes that must not be drained, however much room there is. */
export function undrainable(
  { roster, workers, today }: Start,
  budgets: DisruptionBudget[],
  reach: Reach = {},
): Causes {
  const byWorkload = roster.regular.map((w) => ownCauses(roster.workloads[w]));
  for (const [w, budget] of frozenByBudgets(roster, budgets)) byWorkload[w].push(frozen(budget));
  const covering = new Map<number, DisruptionBudget[]>();
  for (const budget of budgets)
    for (const w of coveredBy(roster, budget)) getOrCreate(covering, w, () => []).push(budget);
  for (const [w, some] of covering)
    if (some.length > 1) byWorkload[w].push(overlapping(roster.workloads[w], some));

  // The model keeps room for a CronJob between its runs, on a node of its own choice. No pod is there to evict.
  const isIdle = ({ kind, runsOn }: Workload, { name }: Node): boolean =>
    kind === "CronJob" && !Object.hasOwn(runsOn, name);
  const all = today.map(({ pods }, n): [number, Cause[]] => [
    n,
    [
      ...nodeCauses(workers[n]),
      ...outOfReach(workers[n], reach),
      ...[...pods.keys()].flatMap((w) => (isIdle(roster.workloads[w], workers[n]) ? [] : byWorkload[w])),
    ],
  ]);
  return new Map(all.filter(([, causes]) => causes.length > 0));
}

const idOf = ({ namespace, name }: DisruptionBudget): string => `${namespace}/${name}`;

function frozen(budget: DisruptionBudget): Cause {
  const { minAvailable, maxUnavailable } = budget;
  const rule =
    maxUnavailable === undefined ? `minAvailable: ${minAvailable}` : `maxUnavailable: ${maxUnavailable}`;
  return {
    code: "disruption-budget",
    subject: idOf(budget),
    message: `The disruption budget ${idOf(budget)} (${rule}) allows no eviction. Relax it, or add a replica.`,
  };
}

function overlapping({ id }: Workload, budgets: DisruptionBudget[]): Cause {
  return {
    code: "disruption-budget",
    subject: id,
    message: `${id} is under several disruption budgets (${budgets.map(idOf).join(", ")}), and the API server evicts no such pod. Leave it under one.`,
  };
}

function ownCauses({ id, kind, pod }: Workload): Cause[] {
  const causes: Cause[] = [];
  const add = (code: Cause["code"], words: string): number =>
    causes.push({ code, subject: id, message: `${id} ${words}` });
  if (kind === "Pod") add("bare-pod", "has no controller to bring it back. Move it by hand.");
  if (pod.safeToEvict === false || pod.doNotDisrupt) {
    const annotation = pod.doNotDisrupt ? DO_NOT_DISRUPT : `${SAFE_TO_EVICT}=false`;
    add("do-not-evict", `is annotated ${annotation}. Remove that, or wait for it to end.`);
  }
  if (pod.usesLocalStorage && pod.safeToEvict !== true) {
    add(
      "local-storage",
      `keeps data on its node (emptyDir or hostPath). If that may be lost, annotate its pods ${SAFE_TO_EVICT}=true.`,
    );
  }
  return causes;
}

function nodeCauses({ name, labels, scaleDownDisabled, doNotDisrupt }: Node): Cause[] {
  // A migration protects the nodes that it adds in the same way, but only against Karpenter.
  const isProtected = doNotDisrupt && !(STAGE_LABEL in labels);
  if (!scaleDownDisabled && !isProtected) return [];
  const annotation = scaleDownDisabled
    ? "cluster-autoscaler.kubernetes.io/scale-down-disabled"
    : DO_NOT_DISRUPT;
  return [
    {
      code: "do-not-evict",
      subject: name,
      message: `The node ${name} is annotated ${annotation}. Remove that.`,
    },
  ];
}

function outOfReach(node: Node, { owners, failedDrains = {} }: Reach): Cause[] {
  const [pool, failure] = [groupNameOf(node), labelOf(failedDrains, node.name)];
  if (owners?.includes(ownerOf(node)) === false) {
    const message = `The pool ${pool} is no Kubernetes object that --apply can change. advise --steps has the commands for it.`;
    return [{ code: "other-owner", subject: pool, message }];
  }
  const message = `The last drain of ${node.name} failed: ${failure}.`;
  return failure === undefined ? [] : [{ code: "failed-drain", subject: node.name, message }];
}

/** `renamedPool` is the pool that the workload selects by name, if its successor has another. */
export function causeOf(workload: Workload, { rule }: Failure, renamedPool?: string): Cause {
  const { id, pod } = workload;
  if (renamedPool !== undefined) {
    const message = `${id} selects the pool ${renamedPool} by name, and the new pool needs another. Select both by a label of your own.`;
    return { code: "pool-selector", subject: id, message };
  }
  if (rule) {
    const hint = rule.includes("topology spread")
      ? "A cordoned node still counts as a domain, unless the constraint has nodeTaintsPolicy: Honor."
      : "Relax that rule, or move it by hand.";
    return { code: "placement-rule", subject: id, message: `${id} ${rule} wherever there is room. ${hint}` };
  }
  if (pod.volumeAffinity.length > 0) return boundToVolume(workload);
  const message = `${id} would find no room once the other pods have spread. Plan with --headroom, or move it first.`;
  return { code: "no-room", subject: id, message };
}

export function boundToVolume({ id, pod }: Workload): Cause {
  const place = pod.volumeAffinity.map((terms) => terms.map(describeSelector).join(" or ")).join(" and ");
  return {
    code: "zonal-volume",
    subject: id,
    message: `${id} has a volume that only attaches where ${place}, and no other node there has room for it. Copy the volume, or allow new nodes there.`,
  };
}
