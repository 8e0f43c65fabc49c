/** The cost of reading a dump of 150,000 running pods, the most that Kubernetes supports. Build first. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { deployment, listOf, runningPod } from "../support/objects.ts";
import { EMBEDDED_PRICES, ROOT } from "../support/shared.ts";

const [WORKLOADS, REPLICAS, NODES] = [2000, 75, 5000];
const conditions = ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) => ({
  type,
  status: "True",
}));
const tolerations = ["not-ready", "unreachable"].map((name) => ({
  key: `node.kubernetes.io/${name}`,
  operator: "Exists",
  effect: "NoExecute",
}));

const pods = Array.from({ length: WORKLOADS * REPLICAS }, (_, index) => {
  const app = Math.floor(index / REPLICAS);
  const volumes = [{ name: `kube-api-access-${index}`, projected: {} }];
  const owner = deployment(`app-${app}`, { cpu: `${50 + app}m`, tolerations, volumes });
  const containerStatuses = [{ name: "app", containerID: `containerd://${index}` }];
  const status = { phase: "Running", conditions, containerStatuses };
  return { ...runningPod(owner, index, `node-${index % NODES}`), status };
});

const folder = mkdtempSync(join(tmpdir(), "nodemix-bench-"));
const [dump, meter] = [join(folder, "pods.json"), join(folder, "meter.mjs")];
writeFileSync(dump, listOf(pods));
writeFileSync(meter, `process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())));`);
const bin = join(ROOT, "packages/cli/dist/kubectl-nodemix.js");
const args = ["--import", pathToFileURL(meter).href, bin, "snapshot", "-f", dump];
const { stderr } = spawnSync(process.execPath, args, {
  stdio: ["ignore", "ignore", "pipe"],
  env: { ...process.env, ...EMBEDDED_PRICES },
});
const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(String(stderr));
const seconds = ((userCPUTime + systemCPUTime) / 1e6).toFixed(1);
console.log(
  `${pods.length} pods in ${Math.round(statSync(dump).size / 1e6)} MB: ${seconds} s of CPU, ${Math.round(maxRSS / 1024)} MiB`,
);
rmSync(folder, { recursive: true });
