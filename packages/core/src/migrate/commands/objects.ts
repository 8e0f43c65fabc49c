/** Pools that are Kubernetes objects, through kubectl and jq. `watch --apply` makes the same changes by itself. */
import { range } from "../../model/collections.ts";
import { DO_NOT_DISRUPT, INSTANCE_TYPE, ZONE } from "../../model/labels.ts";
import { type Node, STAGE_LABEL } from "../../model/node.ts";
import { OBJECT_NAMES } from "../../pools/edit/names.ts";
import { CAPACITY_TYPE, writtenZone } from "../../pools/traits.ts";
import type { Batch, Owner, Shell } from "./owner.ts";
import { comment, type Syntax, sh } from "./shell.ts";

export const DELETE_MACHINE = "cluster.x-k8s.io/delete-machine";
export const DEPLOYMENT_NAME = "cluster.x-k8s.io/deployment-name";
/** Of the labels by which a ClusterClass claims an object. */
export const TOPOLOGY_PREFIX = "topology.cluster.x-k8s.io/";
/** Where the machine templates of Cluster API's providers keep the instance type. */
export const TYPE_FIELDS = ["instanceType", "vmSize", "type"];

const oneLine = (program: string): string => program.replace(/\s*\n\s*/g, " ");

/** A NodePool that does not list its types is left alone: the operator's own rules decide what it may launch. */
const ADMIT_TYPE = oneLine(`(.spec.template.spec.requirements[] |
  select(.key == "${INSTANCE_TYPE}" and .operator == "In").values) |= (. + [$type] | unique)`);

/** The NodePool's other requirements stay, since those on labels of the user's own decide which labels a node gets. */
const NODE_CLAIMS = oneLine(`$ARGS.positional[] as $name | {apiVersion, kind: "NodeClaim",
  metadata: {name: $name, annotations: (.spec.template.metadata.annotations + {"${DO_NOT_DISRUPT}": "true"}),
    labels: (.spec.template.metadata.labels + {"karpenter.sh/nodepool": .metadata.name, "${STAGE_LABEL}": $stage}),
    ownerReferences: [{apiVersion, kind, name: .metadata.name, uid: .metadata.uid}]},
  spec: (.spec.template.spec | .requirements = [(.requirements[]? | select(.key | in($node) | not) | del(.minValues)),
    ($node | to_entries[] | {key, operator: "In", values: [.value]})])}`);

/** They are known in advance, so that a rollback finds the claims even when their label is gone. */
export function nodeClaimNames(nodePool: string, { id, count }: Batch): string[] {
  // Short enough for a label's value, like the names that Karpenter gives.
  const stem = nodePool.slice(0, 40).replace(/[-.]+$/, "");
  return range(count).map((n) => `${stem}-${id}-${n}`);
}

export const karpenter: Owner = {
  names: OBJECT_NAMES,
  isZonal: true,
  takesAnyType: true,
  note: "Karpenter only launches what a NodePool admits, so first widen any requirement on family, size or architecture that rules out the new types.",
  create({ name, type, isSpot, zones }, batch, { kubectl }) {
    const nodePool = sh`${kubectl} get nodepools.karpenter.sh -o json -- ${name}`;
    const node = {
      [INSTANCE_TYPE]: type,
      [CAPACITY_TYPE]: isSpot ? "spot" : "on-demand",
      [ZONE]: zones.at(0),
    };
    return [
      sh`${nodePool} | jq --arg type ${type} ${ADMIT_TYPE} | ${kubectl} replace -f -`,
      sh`${nodePool} | jq --arg stage ${batch.id} --argjson node ${JSON.stringify(node)}
        ${NODE_CLAIMS} --args ${nodeClaimNames(name, batch)} | ${kubectl} create -f -`,
    ];
  },
  discard: ({ name }, batch, { kubectl }) => [
    sh`${kubectl} delete nodeclaims.karpenter.sh --ignore-not-found -- ${nodeClaimNames(name, batch)}`,
  ],
  // Karpenter launches whatever the evicted pods need.
  resize: () => [],
  // Its finalizer ends the machine.
  remove: (nodes, _pool, { kubectl }) => [sh`${kubectl} delete node -- ${nodes.map(({ name }) => name)}`],
};

/** Until the end, Karpenter must not take the new nodes for spare ones. */
export function releaseNodeClaims({ kubectl }: Shell): Syntax[] {
  return [
    sh`${kubectl} annotate nodeclaims.karpenter.sh,nodes -l ${STAGE_LABEL} ${DO_NOT_DISRUPT}-`,
    sh`${kubectl} label nodeclaims.karpenter.sh,nodes -l ${STAGE_LABEL} ${STAGE_LABEL}-`,
  ];
}

const DEPLOYMENTS = "machinedeployments.cluster.x-k8s.io";

function management(like: Node | undefined, shell: Shell): Syntax {
  const context = shell.variable(
    "MANAGEMENT_CONTEXT",
    "the kubeconfig context of Cluster API's management cluster",
  );
  return sh`kubectl --context=${context} --namespace=${like?.machine?.namespace ?? "default"}`;
}

const COPY_TEMPLATE = oneLine(`{apiVersion, kind, metadata: {name: $name}, spec} | .spec.template.spec |=
  with_entries(if .key | IN(${TYPE_FIELDS.map((field) => `"${field}"`).join(", ")}) then .value = $type else . end)`);

const COPY_DEPLOYMENT =
  oneLine(`{"${DEPLOYMENT_NAME}": $name} as $own | {apiVersion, kind, metadata: {name: $name}, spec} |
  .spec.replicas = $count | .spec.selector = {matchLabels: $own} | .spec.template.metadata.labels |=
  (. // {} | with_entries(select(.key | startswith("${TOPOLOGY_PREFIX}") | not))) + $own |
  .spec.template.spec.infrastructureRef.name = $name |
  if $zone != "" then .spec.template.spec.failureDomain = $zone else . end`);

export const clusterApi: Owner = {
  names: OBJECT_NAMES,
  isZonal: true,
  note: "A new MachineDeployment is a copy of today's with another instance type. Check that its image and spot settings suit the plan.",
  create({ name, type, zones, like }, { count }, shell) {
    const kubectl = management(like, shell);
    const original = sh`${kubectl} get ${DEPLOYMENTS} -o json -- ${like?.machine?.deployment ?? ""}`;
    const template = sh`"$(${original} | jq -r '.spec.template.spec.infrastructureRef | .kind + "/" + .name')"`;
    const zone = writtenZone(zones.at(0) ?? "", like?.cloud);
    return [
      sh`${kubectl} get -o json ${template} | jq --arg name ${name} --arg type ${type} ${COPY_TEMPLATE} |
        ${kubectl} create -f -`,
      sh`${original} | jq --arg name ${name} --argjson count ${count} --arg zone ${zone} ${COPY_DEPLOYMENT} |
        ${kubectl} create -f -`,
    ];
  },
  discard: ({ name, like }, _batch, shell) => [
    sh`${management(like, shell)} delete ${DEPLOYMENTS} -- ${name}`,
  ],
  resize: ({ name, like, size }, shell) => [
    sh`${management(like, shell)} patch ${DEPLOYMENTS} --type=merge -p ${JSON.stringify({ spec: { replicas: size } })} -- ${name}`,
  ],
  remove: (nodes, pool, shell) => [
    sh`${management(pool.like, shell)} annotate --overwrite machines.cluster.x-k8s.io --
      ${nodes.map(({ machine }) => machine?.name)} ${DELETE_MACHINE}=yes`,
    ...clusterApi.resize(pool, shell),
  ],
};

/** Whoever we have no commands for. The script still waits for the nodes before it drains. */
export const other: Owner = {
  names: OBJECT_NAMES,
  note: "Lines that start with # are yours to carry out. --emit prints definitions for the new pools.",
  create: ({ name, type, isSpot, zones }, { count }) => [
    comment(
      `Create the pool ${name} with ${count} × ${type}${isSpot ? " spot" : ""} in ${zones.join(", ") || "any zone"}.`,
    ),
  ],
  discard: ({ name }) => [comment(`Delete the pool ${name}.`)],
  resize: ({ name, size }) => [comment(`Set the size of the pool ${name} to ${size}.`)],
  remove: (nodes, { name, size }) => [
    comment(
      `End the machines of ${nodes.map((node) => node.name).join(", ")}, which leaves ${size} in the pool ${name}.`,
    ),
  ],
};
