/** New pools for the formats that run machines of their own. */
import { boundsOf, type Group, type Place, taintStrings, variable } from "./groups.ts";
import { CLUSTER_NAME, object } from "./managed.ts";

/** A field that means something by being there, such as `spotMarketOptions: {}`. */
export const PRESENT = Object.freeze({});

const present = (isOn: boolean): object | undefined => (isOn ? PRESENT : undefined);
const imageOf = ({ isArm }: Group): string => variable(isArm ? "image arm64" : "image");

/** The API version, the kind's prefix and the fields of each provider's machine template. */
const TEMPLATES: Record<string, (group: Group, region: string) => [string, string, object]> = {
  aws: ({ type, isSpot }) => [
    "v1beta2",
    "AWS",
    {
      instanceType: type,
      iamInstanceProfile: "nodes.cluster-api-provider-aws.sigs.k8s.io",
      spotMarketOptions: present(isSpot),
    },
  ],
  azure: ({ type, isSpot }) => [
    "v1beta1",
    "Azure",
    {
      vmSize: type,
      osDisk: { osType: "Linux", diskSizeGB: 128 },
      sshPublicKey: variable("ssh public key"),
      spotVMOptions: present(isSpot),
    },
  ],
  gcp: (group) => [
    "v1beta1",
    "GCP",
    { instanceType: group.type, image: imageOf(group), provisioningModel: group.isSpot ? "Spot" : undefined },
  ],
  linode: (group, region) => ["v1alpha2", "Linode", { type: group.type, region, image: imageOf(group) }],
};

/** Cluster Autoscaler scales the sets that have these. */
function scalingAnnotations({ range }: Group, domain: string): object | undefined {
  const key = `${domain}/cluster-api-autoscaler-node-group`;
  return range && { [`${key}-min-size`]: String(range.min), [`${key}-max-size`]: String(range.max) };
}

export function clusterApi(groups: Group[], { provider, region }: Place): object[] {
  return groups.flatMap((group) => {
    const { name, count, zones, labels, taints, maxPods } = group;
    const [version, prefix, spec] = TEMPLATES[provider](group, region);
    const infrastructureRef = {
      apiVersion: `infrastructure.cluster.x-k8s.io/${version}`,
      kind: `${prefix}MachineTemplate`,
      name,
    };
    const configRef = {
      apiVersion: "bootstrap.cluster.x-k8s.io/v1beta1",
      kind: "KubeadmConfigTemplate",
      name,
    };
    const kubeletExtraArgs = {
      "cloud-provider": "external",
      "node-labels":
        Object.entries(labels)
          .map((pair) => pair.join("="))
          .join() || undefined,
      "max-pods": maxPods?.toString(),
    };
    const machine = {
      clusterName: CLUSTER_NAME,
      version: variable("kubernetes version"),
      failureDomain: provider === "linode" ? undefined : zones[0],
      bootstrap: { configRef },
      infrastructureRef,
    };
    return [
      object(
        "cluster.x-k8s.io/v1beta1",
        "MachineDeployment",
        name,
        {
          clusterName: CLUSTER_NAME,
          replicas: count,
          selector: PRESENT,
          template: { spec: machine },
        },
        { annotations: scalingAnnotations(group, "cluster.x-k8s.io") },
      ),
      object(infrastructureRef.apiVersion, infrastructureRef.kind, name, { template: { spec } }),
      object(configRef.apiVersion, configRef.kind, name, {
        template: { spec: { joinConfiguration: { nodeRegistration: { kubeletExtraArgs, taints } } } },
      }),
    ];
  });
}

export function kops(groups: Group[], { provider, region }: Place): object[] {
  return groups.map((group) => {
    const spot =
      provider === "aws"
        ? { mixedInstancesPolicy: { instances: [group.type], onDemandBase: 0, onDemandAboveBase: 0 } }
        : { gcpProvisioningModel: "SPOT" };
    const spec = {
      role: "Node",
      machineType: group.type,
      ...(group.isSpot && spot),
      // kOps starts a group at its minimum, and may have no autoscaler.
      minSize: group.count,
      maxSize: boundsOf(group).max,
      ...(provider === "aws" ? { subnets: group.zones } : { subnets: [region], zones: group.zones }),
      kubelet: { maxPods: group.maxPods },
      nodeLabels: group.labels,
      taints: taintStrings(group),
    };
    return object("kops.k8s.io/v1alpha2", "InstanceGroup", group.name, spec, {
      labels: { "kops.k8s.io/cluster": CLUSTER_NAME },
    });
  });
}

const INFRASTRUCTURE_ID = variable("infrastructure id");

const PROVIDER_SPECS: Record<string, (group: Group, region: string) => object> = {
  aws: (group, region) => ({
    kind: "AWSMachineProviderConfig",
    instanceType: group.type,
    spotMarketOptions: present(group.isSpot),
    placement: { region, availabilityZone: group.zones[0] },
    ami: { id: imageOf(group) },
    iamInstanceProfile: { id: `${INFRASTRUCTURE_ID}-worker-profile` },
    securityGroups: [{ id: variable("security group id") }],
    subnet: { id: variable(`subnet ${group.zones[0] ?? ""}`) },
    blockDevices: [{ ebs: { volumeSize: 120, volumeType: "gp3" } }],
  }),
  gcp: (group, region) => ({
    kind: "GCPMachineProviderSpec",
    machineType: group.type,
    preemptible: group.isSpot || undefined,
    region,
    zone: group.zones[0],
    projectID: variable("project id"),
    disks: [{ boot: true, autoDelete: true, sizeGb: 128, image: imageOf(group) }],
    networkInterfaces: [{ network: variable("network"), subnetwork: variable("subnet") }],
    serviceAccounts: [
      { email: variable("service account"), scopes: ["https://www.googleapis.com/auth/cloud-platform"] },
    ],
    tags: [`${INFRASTRUCTURE_ID}-worker`],
  }),
  azure: (group, region) => ({
    kind: "AzureMachineProviderSpec",
    vmSize: group.type,
    spotVMOptions: present(group.isSpot),
    location: region,
    zone: group.zones[0],
    image: { resourceID: imageOf(group) },
    osDisk: { osType: "Linux", diskSizeGB: 128, managedDisk: { storageAccountType: "Premium_LRS" } },
    resourceGroup: variable("resource group"),
    vnet: variable("network"),
    subnet: variable("subnet"),
  }),
};

export function openshift(groups: Group[], { provider, region }: Place): object[] {
  const [apiVersion, namespace] = ["machine.openshift.io/v1beta1", "openshift-machine-api"];
  const prefix = "machine.openshift.io/cluster-api-";
  const cluster = { [`${prefix}cluster`]: INFRASTRUCTURE_ID };
  return groups.map((group) => {
    const matchLabels = { ...cluster, [`${prefix}machineset`]: group.name };
    const value = {
      apiVersion,
      ...PROVIDER_SPECS[provider](group, region),
      credentialsSecret: {
        name: `${provider}-cloud-credentials`,
        namespace: provider === "azure" ? namespace : undefined,
      },
      userDataSecret: { name: "worker-user-data" },
    };
    const template = {
      metadata: {
        labels: { ...matchLabels, [`${prefix}machine-role`]: "worker", [`${prefix}machine-type`]: "worker" },
      },
      spec: { metadata: { labels: group.labels }, taints: group.taints, providerSpec: { value } },
    };
    return object(
      apiVersion,
      "MachineSet",
      group.name,
      { replicas: group.count, selector: { matchLabels }, template },
      { namespace, labels: cluster, annotations: scalingAnnotations(group, "machine.openshift.io") },
    );
  });
}

export function gardener(groups: Group[], { provider, region }: Place): object[] {
  const workers = groups.map((group) => ({
    name: group.name,
    machine: { type: group.type, architecture: group.isArm ? "arm64" : undefined },
    minimum: boundsOf(group).min,
    maximum: boundsOf(group).max,
    zones: group.zones,
    volume: { size: "50Gi" },
    kubernetes: { kubelet: { maxPods: group.maxPods } },
    labels: group.labels,
    taints: group.taints,
  }));
  return [
    object("core.gardener.cloud/v1beta1", "Shoot", CLUSTER_NAME, {
      region,
      provider: { type: provider, workers },
    }),
  ];
}
