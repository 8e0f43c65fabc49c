/** One control plane for the tests of a file that move pools. Each test finds it without nodes, pods or pools. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sumOf } from "@nodemix/core/model/collections";
import { afterAll, afterEach, beforeAll, beforeEach } from "vitest";
import { DRAIN_CONTROLLERS, startControlPlane, until } from "./control-plane.ts";
import {
  CLUSTER_API,
  definePools,
  KARPENTER,
  PRICES,
  startPoolControllers,
  TYPE,
} from "./pool-controllers.ts";

const KINDS = [
  ["apps/v1", "Deployment"],
  ["apps/v1", "ReplicaSet"],
  ["policy/v1", "PodDisruptionBudget"],
  [KARPENTER, "NodePool"],
  [KARPENTER, "NodeClaim"],
  [CLUSTER_API, "MachineDeployment"],
  [CLUSTER_API, "Machine"],
  ["infrastructure.cluster.x-k8s.io/v1beta2", "AWSMachineTemplate"],
  ["v1", "Node"],
  ["v1", "Pod"],
  ["v1", "Event"],
];

export function usePoolCluster() {
  const cluster = {
    plane: undefined,
    api: undefined,
    pools: undefined,
    catalog: "",
    pods: () => cluster.api.list("v1", "Pod", { namespace: "default" }),
    nodes: () => cluster.api.list("v1", "Node"),
    types: async () => (await cluster.nodes()).map(({ metadata }) => metadata.labels[TYPE]).sort(),
    events: (query) => cluster.api.list("v1", "Event", query),
    /** The scheduler leaves one whenever it finds no node for a pod, however briefly. */
    refusals: async () =>
      (await cluster.events({ fieldSelector: "reason=FailedScheduling" })).map(({ message }) => message),
    allRunning: (count) =>
      until(`${count} running pods`, async () => {
        const pods = await cluster.pods();
        return pods.length === count && pods.every(({ status }) => status.phase === "Running");
      }),
    /** Once the scheduler knows the nodes. What it refused until then is forgotten. */
    async run(...workloads) {
      await cluster.api.createAll(workloads);
      await cluster.allRunning(sumOf(workloads, ({ spec }) => spec.replicas ?? 0));
      await cluster.api.removeAll("v1", "Event");
    },
  };
  beforeAll(async () => {
    cluster.plane = await startControlPlane({
      scheduler: true,
      controllers: DRAIN_CONTROLLERS,
      kubelet: true,
    });
    cluster.api = cluster.plane.api;
    cluster.catalog = join(cluster.plane.folder, "prices.csv");
    writeFileSync(cluster.catalog, PRICES);
    await definePools(cluster.api);
  });
  afterAll(() => cluster.plane?.stop());
  beforeEach(async () => {
    const clear = async () => {
      for (const kind of KINDS) await cluster.api.removeAll(...kind);
      return (await cluster.api.list("apps/v1", "ReplicaSet")).length + (await cluster.pods()).length === 0;
    };
    await until("an empty cluster", clear);
    cluster.pools = startPoolControllers(cluster.api);
  });
  afterEach(() => cluster.pools.stop());
  return cluster;
}
