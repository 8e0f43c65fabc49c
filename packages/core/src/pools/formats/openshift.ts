import { type Adapter, ATTACHED_GPU_GAP, type Layout, spotSwitch } from "../layout.ts";
import type { Objects } from "../objects.ts";
import type { Field } from "../text/field.ts";

/** By the key under which each provider keeps the type. */
const PROVIDERS: Record<string, (value: Field) => Partial<Layout>> = {
  instanceType: (value) => ({
    provider: "aws",
    location: value.at("placement.region"),
    impliedZones: value.at("placement.availabilityZone").each,
    image: value.at("ami"),
    capacity: spotSwitch([value.at("spotMarketOptions"), {}]),
  }),
  machineType: (value) => ({
    provider: "gcp",
    location: value.at("zone"),
    impliedZones: value.at("zone").each,
    image: value.at("disks.image"),
    capacity: spotSwitch([value.at("preemptible"), true, false], [value.at("provisioningModel"), "Spot"]),
    gap: value.at("gpus").exists ? ATTACHED_GPU_GAP : undefined,
  }),
  vmSize: (value) => ({
    provider: "azure",
    location: value.at("location"),
    impliedZones: value.at("zone").each,
    image: value.at("image"),
    capacity: spotSwitch([value.at("spotVMOptions"), {}]),
  }),
};

export const openshift: Adapter = (objects) =>
  objects.ofKind(/^machine\.openshift\.io\/\w+ MachineSet$/).map((set) => layoutOf(set, objects));

function layoutOf(set: Field, objects: Objects): Layout {
  const machine = set.at("spec.template.spec");
  const value = machine.at("providerSpec.value");
  const typeKey = Object.keys(PROVIDERS).find((key) => value.child(key).exists);
  const autoscaler = objects
    .ofKind(/^autoscaling\.openshift\.io\/\w+ MachineAutoscaler$/)
    .find((each) => objects.target(each.at("spec.scaleTargetRef"), each)?.is(set));
  return {
    format: "openshift",
    parts: autoscaler ? [set, autoscaler] : [set],
    name: set.at("metadata.name"),
    nameLabels: [],
    cluster: set.at("metadata.labels").child("machine.openshift.io/cluster-api-cluster").text,
    ...(typeKey
      ? { type: value.child(typeKey), ...PROVIDERS[typeKey](value) }
      : { gap: "its providerSpec names no instance type" }),
    min: autoscaler?.at("spec.minReplicas"),
    max: autoscaler?.at("spec.maxReplicas"),
    desired: set.at("spec.replicas"),
    defaultCount: 1,
    labels: [machine.at("metadata.labels")],
    extraLabels: { "node-role.kubernetes.io/worker": "" },
    taints: [machine.at("taints")],
    fixed: [],
  };
}
