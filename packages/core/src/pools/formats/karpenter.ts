import { INSTANCE_TYPE, LEGACY_LABELS, type Requirement, satisfies, ZONE } from "../../model/labels.ts";
import type { Adapter, Layout } from "../layout.ts";
import { type Objects, signatureOf } from "../objects.ts";
import { type Field, stated } from "../text/field.ts";
import { CAPACITY_TYPE } from "../traits.ts";

const PROVIDERS: Record<string, string> = {
  EC2NodeClass: "aws",
  NodeClass: "aws",
  AKSNodeClass: "azure",
  GCENodeClass: "gcp",
  LinodeNodeClass: "linode",
};

export const karpenter: Adapter = (objects) =>
  objects.ofKind(/^karpenter\.sh\/\w+ NodePool$/).map((pool) => layoutOf(pool, objects));

function layoutOf(pool: Field, objects: Objects): Layout {
  const spec = pool.at("spec.template.spec");
  const field = spec.at("requirements");
  const rules = field.items.flatMap(requirementOf);
  const listed = (key: string): Field | undefined =>
    field.items.find((item) => keyOf(item) === key && item.at("operator").text === "In")?.at("values");
  const nodeClass = objects.target(spec.at("nodeClassRef"), pool);
  const capacityRules = rules.filter(({ key }) => key === CAPACITY_TYPE);
  // Karpenter takes spot wherever it may.
  const isSpot = capacityRules.length > 0 && capacityRules.every((rule) => satisfies(rule, "spot"));
  const replicas = pool.at("spec.replicas");
  return {
    format: signatureOf(pool).includes("v1beta1") ? "karpenter-v1beta1" : "karpenter",
    parts: [pool],
    name: pool.at("metadata.name"),
    nameLabels: ["karpenter.sh/nodepool"],
    provider: PROVIDERS[spec.at("nodeClassRef.kind").text ?? ""],
    rules: { field, alternatives: [rules] },
    namedTypes: listed(INSTANCE_TYPE)?.each ?? [],
    capacity: {
      spotPercent: isSpot ? 100 : 0,
      fields: field.items.filter((item) => keyOf(item) === CAPACITY_TYPE),
    },
    isProvisioned: !replicas.exists,
    desired: replicas.exists ? replicas : undefined,
    autoscales: !replicas.exists,
    impliedZones: listed(ZONE)?.each,
    spreads: true,
    labels: [pool.at("spec.template.metadata.labels")],
    taints: [spec.at("taints")],
    maxPods: stated(
      spec.at("kubelet.maxPods"),
      ...(nodeClass ? [nodeClass.at("spec.kubelet.maxPods"), nodeClass.at("spec.maxPods")] : []),
    ),
    fixed: [],
  };
}

/** Karpenter reads the deprecated keys as the current ones. */
export function keyOf(item: Field): string {
  const key = item.at("key").text ?? "";
  return Object.keys(LEGACY_LABELS).find((current) => LEGACY_LABELS[current] === key) ?? key;
}

/** Nothing for a requirement that is unknown or half-typed. */
export function requirementOf(item: Field): Requirement[] {
  if (item.expressions.length > 0) return [];
  const [key, operator, values] = [keyOf(item), item.at("operator").text, item.at("values").knownValues];
  switch (operator) {
    case "Gte":
      return [{ key, operator: "Gt", values: [String(Number(values[0]) - 1)] }];
    case "Lte":
      return [{ key, operator: "Lt", values: [String(Number(values[0]) + 1)] }];
    case "In":
    case "NotIn":
    case "Exists":
    case "DoesNotExist":
    case "Gt":
    case "Lt":
      return [{ key, operator, values }];
    default:
      return [];
  }
}
