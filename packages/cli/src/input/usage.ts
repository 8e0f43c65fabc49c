/** From flags to the usage in a snapshot. Each reader loads on demand. */
import type { Snapshot, Warning } from "@nodemix/core";
import { unique } from "@nodemix/core/model/collections";
import { InputError } from "@nodemix/core/model/errors";
import { describeSource, parseSpan, type Usage, type UsageSource } from "@nodemix/core/model/usage";
import type { HistoryOptions } from "@nodemix/core/read/usage/prometheus";
import { DEFAULT_WINDOW, LABEL_PAIR, policyOf } from "@nodemix/core/rightsize/options";
import type { Interfaces } from "@oclif/core";
import type { inputFlags } from "../flags/common.ts";
import { connectionOf } from "../flags/running.ts";
import { policyOptionsOf, type RightsizeFlags, withProjectDefaults } from "../flags/usage.ts";
import { Progress } from "../output/progress.ts";

type UsageFlags = Interfaces.InferredFlags<typeof inputFlags> & RightsizeFlags;

/**
 * Reads usage if a flag names a source or `rightsize` is set. With `-f`, only the Prometheus flags contact anything.
 * `morePercentiles` are read beside the one that the flags ask for.
 */
export async function withUsage(
  snapshot: Snapshot,
  flags: UsageFlags,
  morePercentiles: number[] = [],
): Promise<Snapshot> {
  const namesPrometheus = flags.prometheus !== undefined || flags["prometheus-service"] !== undefined;
  const named = flags.usage === "auto" ? undefined : flags.usage;
  if (namesPrometheus && named && named !== "prometheus")
    throw new InputError(`--usage ${named} and a Prometheus are two sources. Name one of them.`);
  const workloads = [...snapshot.workloads, ...snapshot.daemons];
  if (!(namesPrometheus || flags.usage || flags.rightsize) || workloads.length === 0) return snapshot;
  if (flags.filename && !namesPrometheus) {
    if (flags.window)
      throw new InputError(
        "--window cannot change usage that files hold. Pass it with --prometheus, or to snapshot.",
      );
    return withStored(snapshot, named);
  }

  const { window = DEFAULT_WINDOW, "prometheus-label": pairs = [] } = withProjectDefaults(flags);
  const progress = new Progress();
  const options: HistoryOptions = {
    window: { endSeconds: Math.floor(Date.now() / 1000), seconds: parseSpan(window) as number },
    percentiles: unique([...morePercentiles, policyOf(policyOptionsOf(flags)).cpuPercentile]),
    labels: Object.fromEntries(pairs.map((pair) => LABEL_PAIR.exec(pair)?.slice(1) ?? [])),
    onProgress: (read, all) => progress.show(`Reading usage: namespace ${read + 1} of ${all}`),
  };
  const read = async (): Promise<{ usage: Usage[]; warnings: Warning[] }> => {
    if (flags.prometheus === undefined) {
      const { readClusterUsage } = await import("@nodemix/core/read/usage/cluster-usage");
      const service = flags["prometheus-service"] === "auto" ? undefined : flags["prometheus-service"];
      return readClusterUsage(connectionOf(flags), workloads, {
        ...options,
        service,
        source: namesPrometheus ? "prometheus" : named,
      });
    }
    const { endpointAt } = await import("@nodemix/core/read/usage/prometheus-url");
    const { readPrometheus } = await import("@nodemix/core/read/usage/prometheus");
    const token = flags["prometheus-token"] ?? process.env.NODEMIX_PROMETHEUS_TOKEN;
    const endpoint = endpointAt({ url: flags.prometheus, token, headers: flags["prometheus-header"] });
    const { usage, warnings } = await readPrometheus(endpoint, workloads, options);
    return { usage: [usage], warnings };
  };
  const { usage, warnings } = await read().finally(() => progress.clear());
  const kept = named
    ? []
    : (snapshot.usage ?? []).filter(({ source }) => usage.every((each) => each.source !== source));
  return { ...snapshot, usage: [...usage, ...kept], warnings: [...snapshot.warnings, ...warnings] };
}

function withStored(snapshot: Snapshot, source: UsageSource | undefined): Snapshot {
  if (!source) return snapshot;
  const usage = snapshot.usage?.filter((each) => each.source === source) ?? [];
  if (usage.length > 0) return { ...snapshot, usage };
  const remedy = {
    prometheus: "Pass --prometheus URL or --prometheus-service auto",
    vpa: "Add the output of `kubectl get vpa -A -o json` with -f",
    "metrics-server": "Add the output of `kubectl get podmetrics -A -o json` with -f",
  }[source];
  throw new InputError(`The files hold no usage from ${describeSource({ source })}. ${remedy}.`);
}
