import { labelOf } from "../../model/labels.ts";
import type { OwnerName } from "../../model/migration.ts";
import { instanceTypeOf, isKarpenterNode, type Node, poolOf } from "../../model/node.ts";
import { aks, eks, eksctl, gke, lke } from "./clouds.ts";
import { clusterApi, karpenter, other } from "./objects.ts";
import type { Owner } from "./owner.ts";

export const OWNERS: Record<OwnerName, Owner> = {
  eks,
  eksctl,
  gke,
  aks,
  lke,
  karpenter,
  "cluster-api": clusterApi,
  other,
};

/** The first whose label a node has. */
const POOL_LABELS: [OwnerName, string][] = [
  ["eks", "eks.amazonaws.com/nodegroup"],
  ["eksctl", "alpha.eksctl.io/nodegroup-name"],
  ["gke", "cloud.google.com/gke-nodepool"],
  ["aks", "kubernetes.azure.com/agentpool"],
  ["aks", "agentpool"],
  ["lke", "lke.linode.com/pool-id"],
];

export function ownerOf(node: Node): OwnerName {
  if (isKarpenterNode(node)) return "karpenter";
  if (node.machine) return "cluster-api";
  return POOL_LABELS.find(([, key]) => labelOf(node.labels, key) !== undefined)?.[0] ?? "other";
}

/** For pools that follow none of today's. */
export function usualOwner(provider: string | undefined): OwnerName {
  const services: Record<string, OwnerName> = { aws: "eks", gcp: "gke", azure: "aks", linode: "lke" };
  return services[provider ?? ""] ?? "other";
}

export function groupNameOf(node: Node): string {
  const deployment = ownerOf(node) === "cluster-api" ? node.machine?.deployment : undefined;
  return deployment ?? poolOf(node) ?? instanceTypeOf(node) ?? "unknown";
}
