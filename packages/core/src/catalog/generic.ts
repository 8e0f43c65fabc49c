import { DEFAULT_MAX_PODS } from "../model/node.ts";
import { GIB, MIB } from "../model/quantity.ts";
import type { Provider } from "./providers.ts";
import { allocatableCpuMillis, EVICTION_MIB, wholeMibAsBytes } from "./reserve.ts";

/** Machines of an unknown provider run a kubelet with its defaults, which reserve nothing. */
export const generic: Provider = {
  defaultRegion: "",
  allocatable: (type, settings) => ({
    cpuMillis: Math.floor(type.vcpu * 1000),
    memoryBytes: wholeMibAsBytes(type.memoryGib * 1024 - EVICTION_MIB),
    pods: settings.maxPods ?? type.maxPods ?? DEFAULT_MAX_PODS,
  }),
  ephemeralStorageBytes: 85 * GIB,
  generation: () => undefined,
  oldestCurrentGeneration: 0,
  typeLabels: () => ({}),
  capacityLabels: { "on-demand": {}, spot: { "node.kubernetes.io/lifecycle": "spot" } },
  zones: (region) => ["a", "b", "c"].map((letter) => `${region || "zone"}-${letter}`),
};

/** No real LKE node was at hand, so this takes the cautious figures of Linode's Karpenter provider. */
export const linode: Provider = {
  ...generic,
  defaultRegion: "us-east",
  regionPattern: /^[a-z]{2}-((north|south|east|west|central)+|[a-z]{3}(-\d)?)$/,
  // Calico, kube-proxy and the CSI driver. Calico's own manifest asks for this CPU.
  systemPods: { cpuMillis: 250, memoryBytes: 250 * MIB, pods: 3 },
  allocatable: (type, settings) => ({
    ...generic.allocatable(type, settings),
    cpuMillis: allocatableCpuMillis(type.vcpu),
    memoryBytes: wholeMibAsBytes(type.memoryGib * 1024 * 0.925 - EVICTION_MIB),
  }),
  zones: (region) => [region],
};
