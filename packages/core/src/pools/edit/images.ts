/** Settings that were chosen for the old type, and may not suit the new one. */
import { hasAccelerator, type InstanceType } from "../../model/catalog.ts";
import { unique } from "../../model/collections.ts";
import type { Assignment, Layout } from "../layout.ts";

const TYPE_BOUND_KEY =
  /^(maxPrice|spotMaxPrice|minCpuPlatform|diskType|osDiskType|localSsdCount|\w+SsdConfig|guestAccelerators?|nodeGroupRef|reservationAffinity|capacityReservation\w*|efaEnabled|cpuCredits|kubeReserved)$|^capacity\.cluster-autoscaler\.kubernetes\.io\/(cpu|memory|gpu)|^machine\.openshift\.io\/(vCPU|memoryMb|GPU)$|\/node-template\/(resources\/|label\/.*instance-type)/;

export function typeBoundKeys({ parts }: Layout): string[] {
  const keys = parts.flatMap((part) => part.descendants).map(({ key }) => String(key));
  return unique(keys.filter((key) => TYPE_BOUND_KEY.test(key)));
}

/** What makes the image suit the type. Undefined if it is pinned to another architecture. */
export function imageChanges(
  { image }: Layout,
  from: InstanceType | undefined,
  to: InstanceType,
): Assignment[] | undefined {
  const changesArch = to.arch !== (from?.arch ?? to.arch);
  if (image?.key === "architecture") return changesArch ? [[image, to.arch]] : [];
  if (image?.key !== "amiType") return changesArch && image?.exists ? undefined : [];

  const gainsGpu = hasAccelerator(to) && from !== undefined && !hasAccelerator(from);
  if (!changesArch && !gainsGpu) return [];
  const [, family] = /^(AL2|AL2023|BOTTLEROCKET)_/.exec(image.text ?? "AL2023_") ?? [];
  if (!family) return changesArch ? undefined : [];
  const flavour = hasAccelerator(to)
    ? family === "AL2"
      ? "_GPU"
      : "_NVIDIA"
    : family === "AL2023"
      ? "_STANDARD"
      : "";
  return [[image, `${family}_${to.arch === "arm64" ? "ARM_64" : "x86_64"}${flavour}`]];
}
