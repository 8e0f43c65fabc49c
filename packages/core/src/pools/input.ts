/** `-f` arguments as a whole: the workloads and nodes that `read` finds in them, and the pools that they define. */
import type { Snapshot } from "../model/snapshot.ts";
import { type ManifestOptions, readObjects } from "../read/manifests.ts";

export async function readManifests(paths: string[], options: ManifestOptions = {}): Promise<Snapshot> {
  const { snapshot, poolFiles } = await readObjects(paths, {
    ...options,
    isPoolTemplate: async (file) => (await import("./read.ts")).isPoolTemplate(file),
  });
  if (poolFiles.length === 0) return snapshot;
  for (const file of poolFiles) options.onPoolFile?.(file);
  const { withPoolFiles } = await import("./read.ts");
  return withPoolFiles(snapshot, poolFiles);
}
