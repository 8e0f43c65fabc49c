/** The managed pools of each cloud, through its own command. */
import type { Labels } from "../../model/labels.ts";
import { type Node, zoneOf } from "../../model/node.ts";
import { AKS_NAMES, GKE_NAMES, OBJECT_NAMES, slugOf } from "../../pools/edit/names.ts";
import { amiTypeOf, taintStrings, upperCaseTaints } from "../../pools/emit/groups.ts";
import { NO_ZONE } from "../../pools/nodes.ts";
import { writtenZone } from "../../pools/traits.ts";
import type { Owner, Shell } from "./owner.ts";
import { type Syntax, sh } from "./shell.ts";

const pairs = (labels: Labels): string[] => Object.entries(labels).map((pair) => pair.join("="));
const cluster = (shell: Shell): Syntax => shell.variable("CLUSTER", "the cluster's name");
const region = (shell: Shell): Syntax | string =>
  shell.region ?? shell.variable("REGION", "the cluster's region");

/** The last part of the node's provider id. */
function instanceId({ name }: Node, { kubectl }: Shell): Syntax {
  return sh`"$(${kubectl} get node -o 'jsonpath={.spec.providerID}' -- ${name} | sed 's|.*/||')"`;
}

const nodegroup = (name: string, shell: Shell): Syntax =>
  sh`--region=${region(shell)} --cluster-name=${cluster(shell)} --nodegroup-name=${name}`;

export const eks: Owner = {
  names: OBJECT_NAMES,
  note: "A node group only changes size within its limits: lower the minimum of those that shrink, and raise the maximum of those that grow.",
  create(group, { count }, shell) {
    const { name, type, isSpot, zones, labels, taints } = group;
    const subnets = (zones.length > 0 ? zones : [""]).map((zone) =>
      shell.variable(
        slugOf(`subnet ${zone}`, "_").toUpperCase(),
        `the id of the nodes' subnet${zone && ` in ${zone}`}`,
      ),
    );
    return [
      sh`aws eks create-nodegroup ${nodegroup(name, shell)} --instance-types=${type}
        --capacity-type=${isSpot ? "SPOT" : "ON_DEMAND"} --ami-type=${amiTypeOf(group)}
        --scaling-config=minSize=${count},desiredSize=${count},maxSize=${2 * group.count}
        --node-role=${shell.variable("NODE_ROLE", "the ARN of the nodes' IAM role")} --subnets ${subnets}
        ${pairs(labels).length > 0 && sh`--labels=${JSON.stringify(labels)}`}
        ${taints.length > 0 && sh`--taints=${JSON.stringify(upperCaseTaints(group))}`}`,
    ];
  },
  discard: ({ name }, _batch, shell) => [sh`aws eks delete-nodegroup ${nodegroup(name, shell)}`],
  resize: ({ name, size }, shell) => [
    sh`aws eks update-nodegroup-config ${nodegroup(name, shell)} --scaling-config=desiredSize=${size}`,
  ],
  remove: (nodes, _pool, shell) =>
    nodes.map(
      (node) =>
        sh`aws autoscaling terminate-instance-in-auto-scaling-group --region=${region(shell)}
          --should-decrement-desired-capacity --instance-id=${instanceId(node, shell)}`,
    ),
};

/** Self-managed groups, which the EKS API does not know. Their successors are managed. */
export const eksctl: Owner = {
  ...eks,
  resize: ({ name, size }, shell) => [
    sh`eksctl scale nodegroup --region=${region(shell)} --cluster=${cluster(shell)} --name=${name} --nodes=${size}`,
  ],
};

const location = (shell: Shell): Syntax =>
  sh`--location=${shell.variable("LOCATION", "the cluster's region, or its zone if it is zonal")}`;

export const gke: Owner = {
  names: GKE_NAMES,
  isZonal: true,
  create: (group, { count }, shell) => [
    sh`gcloud container node-pools create ${group.name} --cluster=${cluster(shell)} ${location(shell)}
      --machine-type=${group.type} --num-nodes=${count}
      ${group.zones.length > 0 && sh`--node-locations=${group.zones.join()}`}
      ${group.isSpot && "--spot"}
      ${group.gpu && sh`--accelerator=type=${group.gpu.type},count=${group.gpu.count}`}
      ${group.maxPods !== undefined && sh`--max-pods-per-node=${group.maxPods}`}
      ${pairs(group.labels).length > 0 && sh`--node-labels=${pairs(group.labels).join()}`}
      ${group.taints.length > 0 && sh`--node-taints=${taintStrings(group).join()}`}`,
  ],
  discard: ({ name }, _batch, shell) => [
    sh`gcloud container node-pools delete ${name} --cluster=${cluster(shell)} ${location(shell)}`,
  ],
  resize: ({ name, size, zoneCount }, shell) => [
    sh`gcloud container clusters resize ${cluster(shell)} ${location(shell)} --node-pool=${name}
      --num-nodes=${Math.ceil(size / zoneCount)}`,
  ],
  remove: (nodes, _pool, shell) =>
    nodes.map((node) => {
      const zone = sh`--zone=${zoneOf(node) ?? shell.variable("ZONE", "the nodes' zone")}`;
      const creator = sh`gcloud compute instances describe ${zone} '--format=value(metadata.items.created-by)'`;
      return sh`gcloud compute instance-groups managed delete-instances "$(${creator} ${node.name} | sed 's|.*/||')"
        ${zone} --instances=${node.name}`;
    }),
};

const agentPool = (shell: Shell): Syntax =>
  sh`--resource-group=${shell.variable("RESOURCE_GROUP", "the cluster's resource group")} --cluster-name=${cluster(shell)}`;

export const aks: Owner = {
  names: AKS_NAMES,
  note: "AKS only scales a pool by hand while its autoscaler is off, and keeps at least one system pool with nodes.",
  create(group, { count }, shell) {
    const zones = group.zones.filter((zone) => zone !== NO_ZONE).map((zone) => writtenZone(zone, "azure"));
    const isSystem = group.like?.labels["kubernetes.azure.com/mode"] === "system" && !group.isSpot;
    return [
      sh`az aks nodepool add ${agentPool(shell)} --name=${group.name} --node-vm-size=${group.type} --node-count=${count}
        ${isSystem && "--mode=System"}
        ${zones.length > 0 && ["--zones", zones]}
        ${group.isSpot && ["--priority=Spot", "--eviction-policy=Delete"]}
        ${group.maxPods !== undefined && sh`--max-pods=${group.maxPods}`}
        ${pairs(group.labels).length > 0 && ["--labels", pairs(group.labels)]}
        ${group.taints.length > 0 && sh`--node-taints=${taintStrings(group).join()}`}`,
    ];
  },
  discard: ({ name }, _batch, shell) => [sh`az aks nodepool delete ${agentPool(shell)} --name=${name}`],
  resize: ({ name, size }, shell) => [
    sh`az aks nodepool scale ${agentPool(shell)} --name=${name} --node-count=${size}`,
  ],
  remove: (nodes, { name }, shell) => [
    sh`az aks nodepool delete-machines ${agentPool(shell)} --nodepool-name=${name}
      --machine-names ${nodes.map((node) => node.name)}`,
  ],
};

const clusterId = (shell: Shell): Syntax => shell.variable("CLUSTER_ID", "the LKE cluster's number");

/** LKE numbers its pools. One that we create is found by its tag. */
function poolId(name: string, shell: Shell): Syntax | string {
  if (/^\d+$/.test(name)) return name;
  return sh`"$(linode-cli lke pools-list ${clusterId(shell)} --json |
    jq --arg tag ${name} '.[] | select(.tags | index($tag)).id')"`;
}

export const lke: Owner = {
  names: OBJECT_NAMES,
  create: ({ name, type, labels, taints }, { count }, shell) => [
    sh`linode-cli lke pool-create ${clusterId(shell)} --type=${type} --count=${count} --tags=${name}
      ${pairs(labels).length > 0 && sh`--labels=${JSON.stringify(labels)}`}
      ${taints.map(({ key, value = "", effect }) => sh`--taints.key=${key} --taints.value=${value} --taints.effect=${effect}`)}`,
  ],
  discard: ({ name }, _batch, shell) => [
    sh`linode-cli lke pool-delete ${clusterId(shell)} ${poolId(name, shell)}`,
  ],
  resize: ({ name, size }, shell) => [
    sh`linode-cli lke pool-update ${clusterId(shell)} ${poolId(name, shell)} --count=${size}`,
  ],
  remove: (nodes, { name, size }, shell) =>
    // A pool cannot be empty.
    size === 0
      ? [sh`linode-cli lke pool-delete ${clusterId(shell)} ${poolId(name, shell)}`]
      : nodes.map(
          (node) => sh`linode-cli lke node-delete ${clusterId(shell)} ${node.name.replace(/^lke\d+-/, "")}`,
        ),
};
