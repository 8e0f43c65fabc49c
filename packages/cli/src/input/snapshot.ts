import type { Snapshot } from "@nodemix/core";
import { countText } from "@nodemix/core/model/figures";
import type { ManifestOptions } from "@nodemix/core/read/manifests";
import type { Interfaces } from "@oclif/core";
import type { inputFlags } from "../flags/common.ts";
import { Progress } from "../output/progress.ts";

/** Each reader loads on demand: the Kubernetes client alone takes longer to load than a small run takes. */
export async function readInput(
  flags: Partial<Interfaces.InferredFlags<typeof inputFlags>> & Pick<ManifestOptions, "stdin">,
  onPoolFile?: ManifestOptions["onPoolFile"],
  onFile?: ManifestOptions["onFile"],
): Promise<Snapshot> {
  const { filename, namespace, stdin } = flags;
  const progress = new Progress();
  if (filename) {
    // Whatever writes to our stdin may be prompting on the same line.
    if (!filename.includes("-")) progress.show(`Reading ${filename.join(", ")}…`);
    const { readManifests } = await import("@nodemix/core/pools/input");
    return readManifests(filename, { namespace, stdin, onPoolFile, onFile }).finally(() => progress.clear());
  }
  const { readCluster } = await import("@nodemix/core/read/cluster/cluster");
  return readCluster({
    kubeconfig: flags.kubeconfig,
    context: flags.context,
    namespace: namespace || undefined,
    labelSelector: flags.selector,
    as: flags.as,
    asGroups: flags["as-group"],
    requestTimeoutMillis: flags["request-timeout"],
    onProgress: (resource, count) => progress.show(`Reading ${resource}: ${countText(count)}`),
  }).finally(() => progress.clear());
}
