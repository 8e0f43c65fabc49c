/** Edits for pools that choose their nodes by rules: Karpenter's requirements and a ComputeClass's priorities. */
import { acceleratorLabel } from "../../catalog/gpus.ts";
import type { InstanceType } from "../../model/catalog.ts";
import { unique } from "../../model/collections.ts";
import { INSTANCE_TYPE, type Labels, labelOf, satisfies } from "../../model/labels.ts";
import type { CapacityType } from "../../model/node.ts";
import { NVIDIA_GPU } from "../../model/resources.ts";
import { keyOf, requirementOf } from "../formats/karpenter.ts";
import type { Layout } from "../layout.ts";
import type { Field } from "../text/field.ts";
import { assign, insert } from "../text/write.ts";
import { isTypeKey } from "../traits.ts";

/** Makes these the only values of the key. */
export function requireValues(requirements: Field, key: string, values: string[]): void {
  const listed = requirements.items.find(
    (item) => keyOf(item) === key && ["In", "Exists"].includes(item.at("operator").text ?? ""),
  );
  if (listed) {
    assign(listed.at("operator"), "In");
    const kept = listed.at("values").knownValues.filter((value) => values.includes(value));
    assign(listed.at("values"), unique([...kept, ...values]));
  } else {
    insert(requirements, requirements.items.length, { key, operator: "In", values });
  }
  for (const value of values) admit(requirements, { [key]: value }, (each) => each === key);
}

/** Widens the requirements, each as little as it can be, until a node with these labels meets them. */
export function admit(requirements: Field, labels: Labels, isJudged: (key: string) => boolean): void {
  for (const item of requirements.items.toReversed()) {
    const [requirement] = requirementOf(item);
    const value = requirement && labelOf(labels, requirement.key);
    if (!requirement || !isJudged(requirement.key) || satisfies(requirement, value)) continue;
    const [operator, values] = [item.at("operator").text, item.at("values")];
    const others = requirement.values.filter((each) => each !== value);
    const slack = { Gt: -1, Gte: 0, Lt: 1, Lte: 0 }[operator ?? ""];
    if (value !== undefined && operator === "In") insert(values, values.items.length, value);
    else if (operator === "NotIn" && others.length > 0) assign(values, others);
    else if (value !== undefined && slack !== undefined) assign(values, [String(Number(value) + slack)]);
    else assign(item, undefined);
  }
}

/** Whether `minValues` asks for more choice of types than a short list would leave. */
export function demandsChoice(requirements: Field): boolean {
  return requirements.items.some((item) => isTypeKey(keyOf(item)) && (item.at("minValues").count ?? 1) > 1);
}

/** Types that go are replaced where they stand, so that their priorities keep their other settings. */
export function assignRuleTypes({ format, rules, namedTypes = [] }: Layout, types: string[]): void {
  if (!rules) return;
  if (format !== "compute-class") {
    requireValues(rules.field, INSTANCE_TYPE, types);
    return;
  }
  const named = unique(namedTypes.map(({ text }) => text));
  const [gone, added] = [
    named.filter((name) => !types.includes(name ?? "")),
    types.filter((name) => !named.includes(name)),
  ];
  for (const field of namedTypes.toReversed()) {
    const index = gone.indexOf(field.text);
    if (index >= 0) assign(index < added.length ? field : field.parent, added[index]);
  }
  const spot = rules.field.items[0]?.at("spot").isTrue === true;
  for (const machineType of added.slice(gone.length))
    insert(rules.field, rules.field.items.length, { machineType, spot });
}

/** A priority like the class's first one, as far as pods can tell. */
export function priorityFor(
  type: InstanceType,
  capacityType: CapacityType,
  maxPods?: number,
  like?: Field,
): object {
  const count = type.extendedResources?.[NVIDIA_GPU];
  const inherited = ["location", "nodeLabels", "taints"].map((key) => [key, like?.child(key).value]);
  return {
    machineType: type.name,
    spot: capacityType === "spot",
    ...(count && type.gpuModel && { gpu: { type: acceleratorLabel(type.gpuModel), count } }),
    ...(maxPods && { maxPodsPerNode: maxPods }),
    ...Object.fromEntries(inherited.filter(([, value]) => value !== undefined)),
  };
}
