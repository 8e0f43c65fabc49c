export type Labels = Record<string, string>;

export interface Requirement {
  key: string;
  operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt";
  values: string[];
}

/** Matches when all of its requirements hold, so the empty selector matches everything. */
export type Selector = Requirement[];

export const HOSTNAME = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const REGION = "topology.kubernetes.io/region";
export const INSTANCE_TYPE = "node.kubernetes.io/instance-type";
export const ARCH = "kubernetes.io/arch";
export const OS = "kubernetes.io/os";
/** The one field that `matchFields` can name. We treat it as a label. */
export const NODE_NAME = "metadata.name";

/** The annotations by which a pod or a node tells an autoscaler whether it may be evicted. */
export const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";
export const SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/** The deprecated spellings, which kubelets and cloud controllers still set. */
export const LEGACY_LABELS: Labels = {
  [ARCH]: "beta.kubernetes.io/arch",
  [OS]: "beta.kubernetes.io/os",
  [INSTANCE_TYPE]: "beta.kubernetes.io/instance-type",
  [REGION]: "failure-domain.beta.kubernetes.io/region",
  [ZONE]: "failure-domain.beta.kubernetes.io/zone",
};

/** Every key whose value is the node's zone. CSI drivers each bring their own. */
export const ZONE_KEYS = [
  ZONE,
  LEGACY_LABELS[ZONE],
  "topology.ebs.csi.aws.com/zone",
  "topology.gke.io/zone",
  "topology.disk.csi.azure.com/zone",
];

export function labelOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

/** A well-known label under its current or its deprecated key. */
export function wellKnownLabel(labels: Labels, key: string): string | undefined {
  return labelOf(labels, key) ?? labelOf(labels, LEGACY_LABELS[key]);
}

export function selectorOf(labels: Labels): Selector {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [value] }));
}

export function matches(selector: Selector, labels: Labels): boolean {
  return selector.every((requirement) => satisfies(requirement, labelOf(labels, requirement.key)));
}

export function satisfies({ operator, values }: Requirement, value: string | undefined): boolean {
  if (value === undefined) return operator === "NotIn" || operator === "DoesNotExist";
  switch (operator) {
    case "In":
      return values.includes(value);
    case "NotIn":
      return !values.includes(value);
    case "Exists":
      return true;
    case "DoesNotExist":
      return false;
    case "Gt":
      return integer(value) > integer(values[0]);
    case "Lt":
      return integer(value) < integer(values[0]);
  }
}

function integer(text: string): number {
  return /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
}

export function describeSelector(selector: Selector): string {
  const describe = ({ key, operator, values }: Requirement): string =>
    operator === "In" && values.length === 1
      ? `${key}=${values[0]}`
      : `${key} ${operator} ${values.join(",")}`.trim();
  return selector.map(describe).join(" and ");
}

export function filterLabels(labels: Labels, keep: (key: string) => boolean): Labels {
  const kept = Object.entries(labels).filter(([key]) => keep(key));
  return Object.fromEntries(kept.sort(([a], [b]) => (a < b ? -1 : 1)));
}
