import { hasAccelerator, type InstanceType } from "../model/catalog.ts";
import type { Labels } from "../model/labels.ts";
import { DEFAULT_MAX_PODS, type Taint } from "../model/node.ts";
import { GIB, MIB } from "../model/quantity.ts";
import { ATTACHED_VOLUMES, NVIDIA_GPU } from "../model/resources.ts";
import type { Provider } from "./providers.ts";
import { allocatableCpuMillis, EVICTION_MIB, tieredMemoryMib, wholeMibAsBytes } from "./reserve.ts";

export const AZURE_SPOT_TAINT: Taint = {
  key: "kubernetes.azure.com/scalesetpriority",
  value: "spot",
  effect: "NoSchedule",
};

const NAME = /^Standard_(?<series>[A-Z]+)\d+(-\d+)?(?<traits>[a-z]*)/;
/** From this minor version on, AKS reserves memory by pod slots instead of by size. */
const RESERVE_BY_PODS_SINCE = 29;

export const azure: Provider = {
  defaultRegion: "eastus",
  regionPattern: /^[a-z]*(north|south|east|west|central)[a-z]*\d?$|^usgov[a-z]+$/,
  allocatable(type, { maxPods = type.maxPods ?? DEFAULT_MAX_PODS, kubernetesMinor = RESERVE_BY_PODS_SINCE }) {
    const nominalMib = type.memoryGib * 1024;
    // Fitted to real nodes so that none has less.
    const capacityMib = 0.98 * nominalMib - 110;
    const reservedMib =
      kubernetesMinor >= RESERVE_BY_PODS_SINCE
        ? Math.min(20 * maxPods + 50, nominalMib / 4) + EVICTION_MIB
        : tieredMemoryMib(nominalMib, 1024) + 750;
    return {
      cpuMillis: allocatableCpuMillis(type.vcpu, [0.06, 0.04, 0.02, 0.01]),
      memoryBytes: wholeMibAsBytes(capacityMib - reservedMib),
      pods: maxPods,
      [ATTACHED_VOLUMES]: type.maxVolumes ?? Math.min(32, Math.ceil(2 * type.vcpu)),
    };
  },
  ephemeralStorageBytes: 110 * GIB,
  systemPods: { cpuMillis: 226, memoryBytes: 300 * MIB, pods: 5 },
  generation(type) {
    if (hasAccelerator(type)) return undefined;
    const version = Number(type.name.match(/_v(\d+)$/)?.[1] ?? 1);
    // Fsv2 and Bsv2 have the processors of the D series' v4 and v5.
    if (version === 2 && type.name.startsWith("Standard_F")) return 4;
    return type.name.startsWith("Standard_B") ? version + 3 : version;
  },
  oldestCurrentGeneration: 4,
  typeLabels,
  typeLabelPattern: /^karpenter\.azure\.com\/sku-|^(kubernetes\.azure\.com\/)?accelerator$/,
  capacityLabels: {
    "on-demand": {},
    spot: { "kubernetes.azure.com/priority": "spot", "kubernetes.azure.com/scalesetpriority": "spot" },
  },
  spotTaint: AZURE_SPOT_TAINT,
  hasPodLimitByPool: true,
  skipsNodesWithLocalStorage: false,
  zones: (region) => [1, 2, 3].map((number) => `${region}-${number}`),
};

function typeLabels(type: InstanceType): Labels {
  const name = NAME.exec(type.name)?.groups;
  const version = type.name.match(/_v(\d+)$/)?.[1];
  const gpus = type.extendedResources?.[NVIDIA_GPU];
  const traits = Object.entries({
    name: type.name,
    family: name?.series[0],
    series: name && `${name.series}${name.traits}${version ? `_v${version}` : ""}`,
    version: version ?? 1,
    cpu: type.vcpu,
    memory: Math.round(type.memoryGib * 1024),
    "gpu-name": gpus && type.gpuModel?.toUpperCase(),
    "gpu-count": gpus,
    "gpu-manufacturer": gpus && "nvidia",
  }).filter(([, value]) => value !== undefined);
  return {
    ...Object.fromEntries(traits.map(([key, value]) => [`karpenter.azure.com/sku-${key}`, String(value)])),
    ...(gpus && { "kubernetes.azure.com/accelerator": "nvidia", accelerator: "nvidia" }),
  };
}
