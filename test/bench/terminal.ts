/** The time from a key to the frame that answers it, in the built command and a real terminal, on 150,000 pods. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { repeat } from "@nodemix/core/model/collections";
import { listOf } from "../support/objects.ts";
import { openTerminal } from "../support/terminal.ts";
import { services } from "./cases.ts";

const ACTIONS = {
  "Open the 150,000 pods": ["4"],
  "Scroll a line": ["G", ...repeat("k", 60)],
  "Scroll a screen": ["g", ...repeat("PageDown", 60)],
  "Type a search": [..."/service-19", "Escape"],
  "Order by a column": repeat("o", 5),
  "Change the view": [..."12356781235678"],
};

const folder = mkdtempSync(join(tmpdir(), "nodemix-bench-"));
writeFileSync(join(folder, "pods.json"), listOf(services({ pods: 150_000, workloads: 2000 })));
const sizes = [
  { columns: 80, rows: 24 },
  { columns: 200, rows: 50 },
];
const results = [];
for (const size of sizes) results.push(await measure(size));
rmSync(folder, { recursive: true });

console.log(
  `| Median milliseconds (of CPU) | ${sizes.map(({ columns, rows }) => `${columns}x${rows}`).join(" | ")} |`,
);
console.log("| --- | ---: | ---: |");
for (const action of Object.keys(ACTIONS))
  console.log(`| ${action} | ${results.map((result) => result[action]).join(" | ")} |`);

async function measure(size) {
  const terminal = await openTerminal({ ...size, cwd: folder });
  await terminal.run("exec kubectl-nodemix -f pods.json --fit packed --baselines none");
  await terminal.waitFor("Recommended");

  // In control mode tmux takes keys and reports output over a pipe, with no process to start for each key.
  const control = spawn("tmux", ["-S", await terminal.format("#{socket_path}"), "-C", "attach"]);
  let output = "";
  control.stdout.on("data", (chunk) => {
    output += chunk;
  });
  await once(control.stdout, "data");
  const pid = await terminal.format("#{pane_pid}");
  const cpuMillis = () => Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6;
  const millisFor = async (key) => {
    output = "";
    const [start, cpuStart] = [performance.now(), cpuMillis()];
    control.stdin.write(`send-keys ${key}\n`);
    while (!output.includes("[?2026l")) await once(control.stdout, "data");
    return [performance.now() - start, cpuMillis() - cpuStart];
  };

  const result = {};
  for (const [action, keys] of Object.entries(ACTIONS)) {
    const times = [];
    for (const key of keys) times.push(await millisFor(key));
    const median = (index) =>
      Math.round(times.map((each) => each[index]).sort((a, b) => a - b)[times.length >> 1]);
    result[action] = `${median(0)} (${median(1)})`;
  }
  await terminal.close();
  return result;
}
