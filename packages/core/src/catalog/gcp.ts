import { hasAccelerator } from "../model/catalog.ts";
import { DEFAULT_MAX_PODS } from "../model/node.ts";
import { GIB, MIB } from "../model/quantity.ts";
import { ATTACHED_VOLUMES } from "../model/resources.ts";
import { acceleratorLabel } from "./gpus.ts";
import type { Provider } from "./providers.ts";
import { allocatableCpuMillis, EVICTION_MIB, tieredMemoryMib, wholeMibAsBytes } from "./reserve.ts";

const SHARED_CORE = /^e2-(micro|small|medium)$/;
/** These two regions have no zone "a". */
const ZONE_LETTERS: Record<string, string> = { "us-east1": "bcd", "europe-west1": "bcd" };

export const gcp: Provider = {
  defaultRegion: "us-central1",
  regionPattern: /^[a-z]+-(north|south|east|west|central)+\d+$/,
  allocatable(type, settings) {
    const nominalMib = type.memoryGib * 1024;
    const isSharedCore = SHARED_CORE.test(type.name);
    const reservedMib = (nominalMib <= 1024 ? 255 : tieredMemoryMib(nominalMib, 1000)) + EVICTION_MIB;
    return {
      cpuMillis: isSharedCore ? 940 : allocatableCpuMillis(type.vcpu),
      memoryBytes: wholeMibAsBytes(capacityMib(nominalMib) - reservedMib),
      pods: settings.maxPods ?? type.maxPods ?? DEFAULT_MAX_PODS,
      [ATTACHED_VOLUMES]: type.maxVolumes ?? (isSharedCore ? 15 : 127),
    };
  },
  ephemeralStorageBytes: 43 * GIB,
  systemPods: { cpuMillis: 454, memoryBytes: 656 * MIB, pods: 5 },
  generation: (type) =>
    hasAccelerator(type) ? undefined : Number(/^[a-z](\d)/.exec(type.name)?.[1]) || undefined,
  oldestCurrentGeneration: 2,
  typeLabels: (type) => ({
    "cloud.google.com/machine-family": type.name.split("-")[0],
    ...(type.gpuModel && { "cloud.google.com/gke-accelerator": acceleratorLabel(type.gpuModel) }),
  }),
  typeLabelPattern:
    /^cloud\.google\.com\/(machine-family|gke-accelerator|gke-cpu-scaling-level|gke-memory-gb-scaling-level)/,
  capacityLabels: {
    "on-demand": {},
    spot: { "cloud.google.com/gke-spot": "true", "cloud.google.com/gke-provisioning": "spot" },
  },
  hasPodLimitByPool: true,
  sustainedUse: new Map(Object.entries({ n1: 0.3, m1: 0.3, m2: 0.3, n2: 0.2, n2d: 0.2, c2: 0.2 })),
  zones: (region) => [...(ZONE_LETTERS[region] ?? "abc")].map((letter) => `${region}-${letter}`),
};

/** Cluster Autoscaler's figures for the kernel's share are within 0.2% of real nodes; we take off 0.4% more. */
function capacityMib(nominalMib: number): number {
  const kernelMib =
    nominalMib / 64 +
    16 +
    Math.min(0.00175 * nominalMib, 248) +
    (nominalMib > 3072 ? 64 : 0) +
    (nominalMib <= 8192 ? 8 : 0);
  return 0.996 * nominalMib - kernelMib;
}
