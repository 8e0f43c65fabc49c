/** `advise --steps` from an over-provisioned fleet: how much of the plan's saving the stages reach, and in what time. */
import { advise, loadCatalog, planMigration } from "@nodemix/core";
import { range, sumOf } from "@nodemix/core/model/collections";
import { node, snapshotOf } from "../support/objects.ts";
import { services } from "./cases.ts";
import { timed } from "./measure.ts";

const TODAY = { type: "m5.4xlarge", cpu: "15890m", memory: "58Gi", pods: 234 };
const FILL = 0.55;
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [200, 3000, 12_000];

const rows = [];
for (const pods of sizes) {
  const workloads = services({ pods, workloads: Math.ceil(pods / 12) });
  const demand = snapshotOf(workloads);
  const requested = (name) => sumOf(demand.workloads, ({ replicas, pod }) => replicas * pod.requests[name]);
  const count = Math.ceil(
    Math.max(requested("cpuMillis") / 15_890, requested("memoryBytes") / (58 * 2 ** 30)) / FILL,
  );
  const labels = { "eks.amazonaws.com/nodegroup": "general" };
  const nodes = range(count).map((n) =>
    node(`node-${n}`, { ...TODAY, labels, zone: `us-east-1${"abc"[n % 3]}` }),
  );
  const snapshot = snapshotOf(workloads, nodes);
  const catalog = await loadCatalog({ provider: "aws", nodes: snapshot.nodes });
  const advice = await advise(snapshot, catalog, { baselines: [] });

  for (const maxChanges of [undefined, Math.max(4, Math.round(count / 50))]) {
    const { result, seconds } = await timed(() => planMigration(snapshot, catalog, advice, { maxChanges }));
    const { stages, hourlySaving, blockers, orders } = result;
    rows.push({
      pods,
      nodes: `${count} to ${advice.plan.nodes.length}`,
      "--max-changes": maxChanges ?? "none",
      stages: stages.length,
      "saving reached": `${((100 * hourlySaving) / advice.saving.hourly).toFixed(1)}%`,
      "blocked nodes": new Set(blockers.flatMap((blocker) => blocker.nodes)).size,
      "evictions per pod": (sumOf(stages, ({ podsMoved }) => podsMoved) / pods).toFixed(2),
      "runs held": `${orders?.held} of ${orders?.tried}`,
      "CPU s": seconds.toFixed(1),
    });
  }
}
console.table(rows);
