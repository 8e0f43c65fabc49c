import { formatBytes } from "./quantity.ts";

/** Whole numbers. Any further resource goes by its Kubernetes name, such as `nvidia.com/gpu`. */
export interface Resources {
  cpuMillis: number;
  memoryBytes: number;
  pods: number;
  [name: string]: number;
}

export const EPHEMERAL_STORAGE = "ephemeral-storage";
/** Block volumes that a node can attach. Kubernetes keeps this limit on the CSINode; we count it as a resource. */
export const ATTACHED_VOLUMES = "attachable-volumes";
export const NVIDIA_GPU = "nvidia.com/gpu";

export function noResources(): Resources {
  return { cpuMillis: 0, memoryBytes: 0, pods: 0 };
}

export function amountOf(resources: Partial<Resources>, name: string): number {
  return Object.hasOwn(resources, name) ? (resources[name] ?? 0) : 0;
}

/** `base` plus `times` × `extra`. */
export function addResources(base: Resources, extra: Partial<Resources>, times = 1): Resources {
  const sum = { ...base };
  for (const name of Object.keys(extra)) sum[name] = amountOf(base, name) + times * amountOf(extra, name);
  return sum;
}

export function sumResources(all: Iterable<Partial<Resources>>): Resources {
  let sum = noResources();
  for (const resources of all) sum = addResources(sum, resources);
  return sum;
}

export function maxResources(base: Resources, other: Partial<Resources>): Resources {
  const max = { ...base };
  for (const name of Object.keys(other)) max[name] = Math.max(amountOf(base, name), amountOf(other, name));
  return max;
}

export function minResources(base: Resources, other: Resources): Resources {
  const min = { ...base };
  for (const name of Object.keys(base)) min[name] = Math.min(base[name], amountOf(other, name));
  return min;
}

/** The first resource of which `requests` wants more than `room` has. */
export function shortage(requests: Resources, room: Resources): string | undefined {
  return Object.keys(requests).find((name) => requests[name] > 0 && requests[name] > amountOf(room, name));
}

/** CPU, memory and pod slots, then every other resource that something requests. */
export function resourceNames(requests: Resources[]): string[] {
  const core = Object.keys(noResources());
  const requested = requests.flatMap((each) => Object.keys(each).filter((name) => each[name] > 0));
  return [...new Set([...core, ...requested.sort()])];
}

/** "1.5 CPU", "4 GiB of memory", "2 nvidia.com/gpu". */
export function describeAmount(name: string, amount: number): string {
  if (name === "cpuMillis") return `${amount / 1000} CPU`;
  if (name === "pods") return `${amount} pod slots`;
  if (name === "memoryBytes") return `${formatBytes(amount)} of memory`;
  return isMeasuredInBytes(name) ? `${formatBytes(amount)} of ${name}` : `${amount} ${name}`;
}

export function isMeasuredInBytes(name: string): boolean {
  return name === "memoryBytes" || name === EPHEMERAL_STORAGE || name.startsWith("hugepages-");
}
