/** New pools for provisioners, which take a choice of types and no count. */
import { groupBy, unique } from "../../model/collections.ts";
import { ARCH, INSTANCE_TYPE, ZONE } from "../../model/labels.ts";
import { CAPACITY_TYPE, zoneLabel } from "../traits.ts";
import type { Group, Place } from "./groups.ts";
import { object } from "./managed.ts";

const NODE_CLASSES: Record<string, { group: string; kind: string; oldVersion: string }> = {
  aws: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", oldVersion: "v1beta1" },
  azure: { group: "karpenter.azure.com", kind: "AKSNodeClass", oldVersion: "v1alpha2" },
};

/** Groups that differ only in type share a pool, which takes the name of the one that it stands for. */
function merged(groups: Group[]): { name: string; first: Group; all: Group[] }[] {
  const alike = [
    ...groupBy(groups, ({ labels, taints, isSpot, basedOn }) =>
      JSON.stringify([labels, taints, isSpot, basedOn]),
    ).values(),
  ];
  const wanted = alike.map(([{ basedOn, isSpot, labels, taints, name }]) => {
    const isGeneral = Object.keys(labels).length + taints.length === 0;
    return basedOn.length === 1 ? basedOn[0] : isGeneral ? (isSpot ? "spot" : "general") : name;
  });
  return alike.map((all, index) => ({
    name: wanted.indexOf(wanted[index]) === index ? wanted[index] : all[0].name,
    first: all[0],
    all,
  }));
}

export function karpenter(version: "v1" | "v1beta1"): (groups: Group[], place: Place) => object[] {
  return (groups, { provider, region }) =>
    merged(groups).map(({ name, first, all }) => {
      const { group, kind, oldVersion } = NODE_CLASSES[provider];
      const choices = {
        [INSTANCE_TYPE]: all.map(({ type }) => type),
        [ARCH]: all.map(({ isArm }) => (isArm ? "arm64" : "amd64")),
        [CAPACITY_TYPE]: [first.isSpot ? "spot" : "on-demand"],
        [ZONE]: all.flatMap(({ zones }) => zones).map((zone) => zoneLabel(zone, region)),
      };
      const requirements = Object.entries(choices)
        .filter(([, values]) => values.length > 0)
        .map(([key, values]) => ({ key, operator: "In", values: unique(values).sort() }));
      const api = version === "v1" ? { group } : { apiVersion: `${group}/${oldVersion}` };
      return object(`karpenter.sh/${version}`, "NodePool", name, {
        template: {
          metadata: { labels: first.labels },
          spec: { nodeClassRef: { ...api, kind, name: "default" }, requirements, taints: first.taints },
        },
      });
    });
}

export function computeClass(groups: Group[]): object[] {
  return merged(groups).map(({ name, first, all }) =>
    object("cloud.google.com/v1", "ComputeClass", name, {
      nodePoolAutoCreation: { enabled: true },
      nodePoolConfig: { nodeLabels: first.labels, taints: first.taints },
      priorityDefaults: { location: { zones: unique(all.flatMap(({ zones }) => zones)).sort() } },
      priorities: Array.from(
        groupBy(all, ({ type }) => type).values(),
        ([{ type, isSpot, gpu, maxPods }]) => ({
          machineType: type,
          spot: isSpot,
          gpu,
          maxPodsPerNode: maxPods,
        }),
      ),
    }),
  );
}
