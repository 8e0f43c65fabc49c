/** The memory of `watch` under churn on a real control plane. Usage: watch-soak.ts [MINUTES] [COMMAND_FILE] */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { range } from "@nodemix/core/model/collections";
import { pick, seededRandom } from "@nodemix/core/model/random";
import { startControlPlane, until } from "../support/control-plane.ts";
import { deployment, runningPod } from "../support/objects.ts";
import { machineNode, PRICES } from "../support/pool-controllers.ts";
import { BIN } from "../support/shared.ts";

const [minutes = "60", command = BIN] = process.argv.slice(2);
const [NODES, APPS, REPLICAS] = [10, 20, 3];
const RESTART_EVERY_MINUTES = 20;
const random = seededRandom(1);

const plane = await startControlPlane();
const { api } = plane;
let [serial, changes, lines] = [0, 0, 0];
const nodes = await api.createAll(range(NODES).map((n) => machineNode(`node-${n}`, "old")));

/** Each has a name, labels and requests that were never seen before, so that any cache of them would grow. */
async function createApp() {
  const cpu = `${100 + Math.floor(400 * random())}m`;
  const app = deployment(`app-${serial++}`, { replicas: REPLICAS, cpu });
  const pods = range(REPLICAS).map((index) => runningPod(app, index, pick(nodes, random).metadata.name));
  for (const { metadata } of pods)
    metadata.ownerReferences[0] = { ...metadata.ownerReferences[0], apiVersion: "apps/v1", uid: "none" };
  return api.createAll([app, ...pods]);
}

const apps = await Promise.all(range(APPS).map(createApp));
const catalog = join(plane.folder, "prices.csv");
writeFileSync(catalog, PRICES);
const flags = [
  "--kubeconfig",
  plane.kubeconfig,
  "--catalog",
  catalog,
  "--listen",
  "0",
  "--interval",
  "15s",
  "--hold",
  "1m",
];
const child = spawn(process.execPath, [command, "watch", "-o", "json", ...flags], {
  env: { NODEMIX_OFFLINE: "1" },
});
let origin = "";
createInterface({ input: child.stdout }).on("line", () => lines++);
createInterface({ input: child.stderr }).on("line", (line) => {
  origin ||= /http:\/\/[\d.:]+/.exec(line)?.[0] ?? "";
});

async function sample() {
  const text = await (await fetch(`${origin}/metrics`)).text();
  const metric = (name) => Number(new RegExp(`^${name} (.*)`, "m").exec(text)[1]);
  const [rss, heap] = ["process_resident_memory_bytes", "nodejs_heap_size_used_bytes"].map(
    (name) => metric(name) / 2 ** 20,
  );
  return { rss, heap, solves: metric("nodemix_solves_total"), relists: metric("nodemix_relists_total") };
}

try {
  await until("the first advice", () => lines > 0);
  const started = Date.now();
  // A solve and the garbage between two collections come and go. A leak would raise each minute's floor.
  const floors = [];
  for (let minute = 1; minute <= Number(minutes); minute++) {
    const samples = [];
    while (Date.now() - started < minute * 60_000) {
      await Promise.all(apps.shift().map(api.remove));
      apps.push(await createApp());
      changes += 2 * (REPLICAS + 1);
      samples.push(await sample());
      await sleep(500);
    }
    if (samples.length === 0) continue;
    const [rss, heap] = ["rss", "heap"].map((name) => Math.min(...samples.map((each) => each[name])));
    const { solves, relists } = samples.at(-1);
    floors.push({ rss, heap });
    console.log(
      `minute ${minute}: resident ${rss.toFixed(0)} MiB, heap ${heap.toFixed(1)} MiB; ${changes} changes, ${solves} solves, ${lines} lines, ${relists} relists`,
    );
    if (minute % RESTART_EVERY_MINUTES === 0 && minute < Number(minutes)) {
      await plane.restartApiServer();
      await until("the connection", () => api.list("v1", "Node").catch(() => false));
    }
  }
  const quarter = Math.max(1, Math.floor(floors.length / 4));
  const floorOf = (some, name) => Math.min(...some.map((each) => each[name])).toFixed(1);
  for (const name of ["rss", "heap"])
    console.log(
      `${name}: ${floorOf(floors.slice(quarter, 2 * quarter), name)} MiB in the second quarter, ${floorOf(floors.slice(-quarter), name)} MiB in the last`,
    );
} finally {
  if (child.kill()) await once(child, "exit");
  await plane.stop();
}
