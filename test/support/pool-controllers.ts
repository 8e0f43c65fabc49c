/** Stand-ins for Karpenter and Cluster API on the rig: they turn NodeClaims and replicas into Nodes, and no more. */
import { setTimeout as sleep } from "node:timers/promises";
import { range } from "@nodemix/core/model/collections";
import { node } from "./objects.ts";

export const KARPENTER = "karpenter.sh/v1";
export const CLUSTER_API = "cluster.x-k8s.io/v1beta1";
const INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io/v1beta2";
export const TYPE = "node.kubernetes.io/instance-type";
const DEPLOYMENT = "cluster.x-k8s.io/deployment-name";

/** `old` costs twice what `new` does for the same room. */
export const PRICES =
  "name,vcpu,memory_gib,price_on_demand,allocatable_cpu_millis,allocatable_memory_mib\nold,4,16,0.4,4000,16384\nnew,4,16,0.2,4000,16384\n";
export const machineNode = (name, type, labels = {}) =>
  node(name, { type, cpu: "4", memory: "16Gi", pods: 110, labels });

export function definePools(api) {
  return Promise.all([
    api.define(KARPENTER, "NodePool"),
    api.define(KARPENTER, "NodeClaim"),
    api.define(CLUSTER_API, "MachineDeployment", "Namespaced"),
    api.define(CLUSTER_API, "Machine", "Namespaced"),
    api.define(INFRASTRUCTURE, "AWSMachineTemplate", "Namespaced"),
  ]);
}

/** With `replicas` it is static, and the stand-in starts its nodes. */
export function nodePool(
  name,
  { requirements = [{ key: TYPE, operator: "In", values: ["old"] }], replicas = undefined } = {},
) {
  const spec = {
    nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" },
    requirements,
  };
  return {
    apiVersion: KARPENTER,
    kind: "NodePool",
    metadata: { name },
    spec: { replicas, template: { spec } },
  };
}

export const karpenterNodes = (pool, count) =>
  range(count).map((n) => machineNode(`${pool}-old-${n}`, "old", { "karpenter.sh/nodepool": pool }));

export function machineDeployment(name, type, replicas) {
  const infrastructureRef = { apiVersion: INFRASTRUCTURE, kind: "AWSMachineTemplate", name };
  const machine = { clusterName: "test", bootstrap: { configRef: { name: "workers" } }, infrastructureRef };
  return [
    {
      apiVersion: INFRASTRUCTURE,
      kind: "AWSMachineTemplate",
      metadata: { name },
      spec: { template: { spec: { instanceType: type } } },
    },
    {
      apiVersion: CLUSTER_API,
      kind: "MachineDeployment",
      metadata: { name },
      spec: { clusterName: "test", replicas, template: { spec: machine } },
    },
  ];
}

/** While `isPaused` is set on the result, no node comes. `log` has each node that came, and each that Cluster API ended. */
export function startPoolControllers(api) {
  const state = { isPaused: false, log: [] };
  const launched = new Set();
  let [isStopped, serial] = [false, 0];
  const launch = (object) => {
    state.log.push(`+${object.metadata.labels[TYPE]}`);
    return api.create(object);
  };

  async function karpenter() {
    for (const { metadata, spec } of await api.list(KARPENTER, "NodeClaim")) {
      if (launched.has(metadata.name) || state.isPaused) continue;
      launched.add(metadata.name);
      const made = machineNode(
        metadata.name,
        spec.requirements.find(({ key }) => key === TYPE).values[0],
        metadata.labels,
      );
      await launch({ ...made, metadata: { ...made.metadata, annotations: metadata.annotations } });
    }
    for (const { metadata, spec } of await api.list(KARPENTER, "NodePool")) {
      if (spec.replicas === undefined || state.isPaused) continue;
      const [type] = spec.template.spec.requirements.find(({ key }) => key === TYPE).values;
      const labels = { "karpenter.sh/nodepool": metadata.name };
      // It only ever grows a pool, and never replaces a node that was deleted.
      const made = [...launched].filter((name) => name.startsWith(`${metadata.name}/`)).length;
      if (made >= spec.replicas) continue;
      launched.add(`${metadata.name}/${made}`);
      await launch(machineNode(`${metadata.name}-${made}`, type, labels));
    }
  }

  async function clusterApi() {
    const machines = await api.list(CLUSTER_API, "Machine");
    for (const { metadata, spec } of await api.list(CLUSTER_API, "MachineDeployment")) {
      const own = machines.filter((machine) => machine.metadata.labels[DEPLOYMENT] === metadata.name);
      if (own.length > spec.replicas) {
        const marked = own.find(
          (machine) => machine.metadata.annotations?.["cluster.x-k8s.io/delete-machine"],
        );
        state.log.push(marked ? "-marked" : "-unmarked");
        await api.remove({
          apiVersion: "v1",
          kind: "Node",
          metadata: { name: (marked ?? own[0]).metadata.name },
        });
        await api.remove(marked ?? own[0]);
      }
      if (own.length >= spec.replicas || state.isPaused) continue;
      const { name: templateName, ...reference } = spec.template.spec.infrastructureRef;
      const template = await api.get({ ...reference, metadata: { name: templateName } });
      const name = `${metadata.name}-abc-${serial++}`;
      await api.create({
        apiVersion: CLUSTER_API,
        kind: "Machine",
        metadata: { name, labels: { [DEPLOYMENT]: metadata.name } },
      });
      const made = machineNode(name, template.spec.template.spec.instanceType);
      const facts = {
        machine: name,
        "cluster-namespace": "default",
        "owner-kind": "MachineSet",
        "owner-name": `${metadata.name}-abc`,
      };
      made.metadata.annotations = Object.fromEntries(
        Object.entries(facts).map(([key, value]) => [`cluster.x-k8s.io/${key}`, value]),
      );
      await launch(made);
    }
  }

  const running = (async () => {
    for (; !isStopped; await sleep(100)) await Promise.allSettled([karpenter(), clusterApi()]);
  })();
  return Object.assign(state, {
    stop() {
      isStopped = true;
      return running;
    },
  });
}
