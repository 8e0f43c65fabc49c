/** New pools for the formats that drive EKS, GKE and AKS. Undefined and empty fields are left out when printed. */
import {
  amiTypeOf,
  boundsOf,
  countPerZone,
  type Group,
  type Place,
  taintStrings,
  upperCaseTaints,
  variable,
} from "./groups.ts";

export const CLUSTER_NAME = variable("cluster name");

export function object(
  apiVersion: string,
  kind: string,
  name: string,
  spec: object,
  metadata?: object,
): object {
  return { apiVersion, kind, metadata: { name, ...metadata }, spec };
}

export function eksctl(groups: Group[], { region }: Place): object[] {
  const managedNodeGroups = groups.map((group) => ({
    name: group.name,
    instanceType: group.type,
    spot: group.isSpot || undefined,
    desiredCapacity: group.count,
    minSize: boundsOf(group).min,
    maxSize: boundsOf(group).max,
    availabilityZones: group.zones,
    maxPodsPerNode: group.maxPods,
    labels: group.labels,
    taints: group.taints,
  }));
  return [
    {
      apiVersion: "eksctl.io/v1alpha5",
      kind: "ClusterConfig",
      metadata: { name: CLUSTER_NAME, region },
      managedNodeGroups,
    },
  ];
}

function eksFields(group: Group): object {
  return {
    clusterName: CLUSTER_NAME,
    instanceTypes: [group.type],
    amiType: amiTypeOf(group),
    capacityType: group.isSpot ? "SPOT" : "ON_DEMAND",
    scalingConfig: { desiredSize: group.count, minSize: boundsOf(group).min, maxSize: boundsOf(group).max },
    labels: group.labels,
  };
}

function subnetsOf({ zones }: Group): string[] {
  return (zones.length > 0 ? zones : [""]).map((zone) => variable(`subnet ${zone}`));
}

function gkeFields(group: Group, { region }: Place): object {
  return {
    location: region,
    nodeLocations: group.zones,
    // A node count would be restored at each sync, against the autoscaler.
    [group.range ? "initialNodeCount" : "nodeCount"]: countPerZone(group),
    autoscaling: group.range && { totalMinNodeCount: group.range.min, totalMaxNodeCount: group.range.max },
    maxPodsPerNode: group.maxPods,
    nodeConfig: {
      machineType: group.type,
      spot: group.isSpot || undefined,
      guestAccelerator: group.gpu && [group.gpu],
      labels: group.labels,
      taint: upperCaseTaints(group),
    },
  };
}

function aksFields(group: Group): object {
  return {
    mode: "User",
    vmSize: group.type,
    ...(group.range && { enableAutoScaling: true, minCount: group.range.min, maxCount: group.range.max }),
    maxPods: group.maxPods,
    nodeLabels: group.labels,
    nodeTaints: taintStrings(group),
  };
}

export function ack(groups: Group[], { region }: Place): object[] {
  return groups.map((group) =>
    object(
      "eks.services.k8s.aws/v1alpha1",
      "Nodegroup",
      group.name,
      {
        name: group.name,
        ...eksFields(group),
        taints: upperCaseTaints(group),
        nodeRole: variable("node role arn"),
        subnets: subnetsOf(group),
      },
      { annotations: { "services.k8s.aws/region": region } },
    ),
  );
}

export function configConnector(groups: Group[], place: Place): object[] {
  return groups.map((group) =>
    object("container.cnrm.cloud.google.com/v1beta1", "ContainerNodePool", group.name, {
      clusterRef: { name: CLUSTER_NAME },
      ...gkeFields(group, place),
    }),
  );
}

export function azureServiceOperator(groups: Group[]): object[] {
  return groups.map((group) =>
    object("containerservice.azure.com/v1api20240901", "ManagedClustersAgentPool", group.name, {
      owner: { name: CLUSTER_NAME },
      ...aksFields(group),
      count: group.count,
      availabilityZones: group.zones,
      scaleSetPriority: group.isSpot ? "Spot" : undefined,
    }),
  );
}

export function crossplane(groups: Group[], place: Place): object[] {
  return groups.map((group) => {
    const resource = (service: string, kind: string, forProvider: object): object =>
      object(`${service}.${place.provider}.upbound.io/v1beta2`, kind, group.name, { forProvider });
    if (place.provider === "gcp")
      return resource("container", "NodePool", { cluster: CLUSTER_NAME, ...gkeFields(group, place) });
    if (place.provider === "aws") {
      const access = { nodeRoleArn: variable("node role arn"), subnetIds: subnetsOf(group) };
      return resource("eks", "NodeGroup", {
        region: place.region,
        ...eksFields(group),
        taint: upperCaseTaints(group),
        ...access,
      });
    }
    return resource("containerservice", "KubernetesClusterNodePool", {
      kubernetesClusterIdRef: { name: CLUSTER_NAME },
      ...aksFields(group),
      nodeCount: group.count,
      zones: group.zones,
      priority: group.isSpot ? "Spot" : undefined,
    });
  });
}
