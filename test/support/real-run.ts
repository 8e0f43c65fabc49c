/** Tries a plan on a real control plane of its own: nodes first, then the workloads, through the real controllers. */
import { readFileSync } from "node:fs";
import { sumOf } from "@nodemix/core/model/collections";
import { seededRandom, shuffled } from "@nodemix/core/model/random";
import { startControlPlane, until } from "./control-plane.ts";

const REPLICATED = ["Deployment", "StatefulSet"];
/** Longer than the scheduler's longest back-off, after which it would have tried a Pending pod again. */
const QUIET_MS = 11_000;
const POLLING = { intervalMs: 250, timeoutMs: 900_000 };
const QUICK_POLLING = { intervalMs: 20 };

const idOf = ({ kind, metadata }) => `${metadata.namespace ?? "default"}/${kind}/${metadata.name}`;

/**
 * `objects` are the user's manifests, `nodes` the plan's Node objects, and `patches` the plan's.
 * With an odd `seed` the workloads come all at once, so the scheduler can sort its backlog by priority. With an even
 * one, each waits for the one before it.
 * Returns all `pods`, those left `pending`, and the number of pods that were `preempted` on the way.
 */
export async function runOnRealScheduler({ objects, nodes, patches = [], seed }) {
  const plane = await startControlPlane();
  const { api } = plane;
  try {
    const isWorkload = ({ kind }) => kind === "DaemonSet" || REPLICATED.includes(kind);
    const known = new Set(objects.map(idOf));
    const additions = patches.filter((patch) => !known.has(idOf(patch)));
    for (const object of [...objects.filter((each) => !isWorkload(each)), ...additions])
      await api.create(object);
    const workloads = await Promise.all(
      objects.filter(isWorkload).map((each) => patched(api, each, patches)),
    );
    await api.createAll(nodes);
    await Promise.all([
      plane.startScheduler({ args: { vmodule: "preemption=2" } }),
      plane.startControllers(),
    ]);

    // On a new node the DaemonSet pods come first.
    const daemonSets = await api.createAll(workloads.filter(({ kind }) => kind === "DaemonSet"));
    const daemonPods = sumOf(await Promise.all(daemonSets.map((each) => wantedPods(api, each))), Number);
    await settled(api, daemonPods);

    const replicated = workloads.filter(({ kind }) => REPLICATED.includes(kind));
    let podCount = daemonPods;
    for (const workload of shuffled(replicated, seededRandom(seed))) {
      await api.create(withoutKubelet(workload));
      podCount += workload.spec.replicas ?? 1;
      if (seed % 2 === 0)
        await until("the scheduler to try each pod", () => hasTried(api, podCount), QUICK_POLLING);
    }
    const pods = await settled(api, podCount);
    const log = readFileSync(plane.logFile("kube-scheduler"), "utf8");
    return {
      pods,
      pending: pods.filter(({ spec }) => !spec.nodeName),
      preempted: log.split("preempted victim").length - 1,
    };
  } finally {
    await plane.stop();
  }
}

/** The API server applies the patches, while no controller runs yet. */
async function patched(api, workload, patches) {
  const own = patches.filter((patch) => idOf(patch) === idOf(workload));
  if (own.length === 0) return workload;
  let result = await api.create(workload);
  for (const patch of own) result = await api.patch(patch);
  await api.remove(workload);
  return { ...workload, spec: result.spec };
}

/** No pod ever becomes Ready here, so a StatefulSet must not wait for that. */
function withoutKubelet(workload) {
  if (workload.kind !== "StatefulSet") return workload;
  return { ...workload, spec: { ...workload.spec, podManagementPolicy: "Parallel" } };
}

async function wantedPods(api, daemonSet) {
  const status = await until("the DaemonSet controller", async () => {
    const { status } = await api.get(daemonSet);
    return status.observedGeneration && status;
  });
  return status.desiredNumberScheduled;
}

/** Listing every pod at each turn would slow down what we wait for. */
async function exist(api, count) {
  const { items, metadata } = await api.request("GET", "/api/v1/pods?limit=1");
  return items.length + (metadata.remainingItemCount ?? 0) >= count;
}

const unplaced = (api) => api.list("v1", "Pod", { fieldSelector: "spec.nodeName=", resourceVersion: "0" });

async function hasTried(api, count) {
  return (await exist(api, count)) && (await unplaced(api)).every(({ status }) => status.conditions);
}

/** The pods, once this many exist and each has a node or has long been refused one. */
async function settled(api, count) {
  let last = { names: "", since: 0 };
  const isQuiet = (waiting) => {
    const names = waiting.map(({ metadata }) => metadata.name).join();
    if (names !== last.names || waiting.some(({ status }) => !status.conditions))
      last = { names, since: Date.now() };
    return waiting.length === 0 || Date.now() - last.since > QUIET_MS;
  };
  return until(
    `${count} pods to settle`,
    async () => {
      if (!(await exist(api, count)) || !isQuiet(await unplaced(api))) return false;
      const pods = await api.list("v1", "Pod");
      return pods.length === count && isQuiet(pods.filter(({ spec }) => !spec.nodeName)) && pods;
    },
    POLLING,
  );
}
