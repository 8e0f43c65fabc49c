/** The time to replay a day on 1,000 pods in 100 workloads that all have an HPA, under each node autoscaler. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { advise, loadCatalog, nodeObjects, parseLoadCurve, simulate } from "@nodemix/core";
import { snapshotOf } from "../support/objects.ts";
import { ROOT } from "../support/shared.ts";
import { hpa } from "../support/usage.ts";
import { services } from "./cases.ts";
import { timed } from "./measure.ts";

const [daemon, ...workloads] = services({ pods: 1000, workloads: 100 });
const scalers = workloads.map(({ metadata, spec }) => hpa(metadata.name, { maxReplicas: 3 * spec.replicas }));
const firstColumns = readFileSync(join(ROOT, "examples/load.csv"), "utf8").replace(/,[^,\n]*$/gm, "");
const curve = parseLoadCurve(firstColumns, "load.csv");
const catalog = await loadCatalog({ provider: "aws" });
const today = await advise(snapshotOf(daemon, workloads), catalog, { types: ["m5.4xlarge"], baselines: [] });

console.log("| Autoscaler | Run | USD | Pending pod-minutes | Evictions |\n| --- | --- | --: | --: | --: |");
for (const labels of [{}, { "karpenter.sh/nodepool": "default" }]) {
  const nodes = nodeObjects(today.plan).items;
  for (const { metadata } of nodes) Object.assign(metadata.labels, labels);
  const { result, seconds } = await timed(() =>
    simulate(snapshotOf(daemon, workloads, scalers, nodes), catalog, curve, { interpolate: true }),
  );
  for (const { autoscaler, name, totalCost, pendingPodMinutes, evictions } of result.runs)
    console.log(
      `| ${autoscaler} | ${name} | ${totalCost.toFixed(0)} | ${pendingPodMinutes} | ${evictions} |`,
    );
  console.error(`${seconds.toFixed(0)} CPU seconds, with the plan`);
}
