/** The size of a report on 150,000 pods in 2,000 workloads and 200 namespaces, and the time to render it. */
import { advise, loadCatalog } from "@nodemix/core";
import { REPORT_FORMATS, renderReport } from "../../packages/cli/src/report/render.ts";
import { snapshotOf } from "../support/objects.ts";
import { services } from "./cases.ts";
import { timed } from "./measure.ts";

const objects = services({ pods: 150_000, workloads: 2000 });
for (const [index, { metadata }] of objects.entries()) metadata.namespace = `team-${index % 200}`;
const catalog = await loadCatalog({ provider: "aws" });
// Small nodes are the worst case: there are more of them to draw.
const advice = await advise(snapshotOf(objects), catalog, {
  fit: "packed",
  baselines: [],
  types: ["*.4xlarge"],
});

console.log(`${advice.demand.pods} pods on ${advice.plan.nodes.length} nodes\n`);
console.log("| Format | Bytes | CPU seconds |\n| --- | --: | --: |");
for (const format of REPORT_FORMATS) {
  const { result: bytes, seconds } = await timed(async () =>
    Buffer.byteLength(await renderReport({ advice }, format)),
  );
  console.log(`| ${format} | ${bytes.toLocaleString("en-US")} | ${seconds.toFixed(1)} |`);
}
