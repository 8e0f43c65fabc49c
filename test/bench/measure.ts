import { spawnSync } from "node:child_process";
import { BIN, EMBEDDED_PRICES } from "../support/shared.ts";

// No benchmark depends on the prices that this machine has cached.
Object.assign(process.env, EMBEDDED_PRICES);

/** Makes the measured process report its own use of CPU and memory, workers included. */
const REPORT_USAGE = `data:text/javascript,
  import { writeSync } from "node:fs"; import { isMainThread } from "node:worker_threads";
  if (isMainThread) process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

/** Runs the built command with `-o json`. `usage` is its seconds, CPU seconds and MiB, as table cells. */
export function measured(args, stdin = "ignore") {
  const start = performance.now();
  const { status, output } = spawnSync(
    process.execPath,
    ["--import", REPORT_USAGE, BIN, ...args, "-o", "json"],
    {
      stdio: [stdin, "pipe", "pipe", "pipe"],
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    },
  );
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) throw new Error(`${args.join(" ")} exited with ${status}: ${output[2]}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3]);
  return {
    result: JSON.parse(output[1]),
    usage: [seconds.toFixed(1), ((userCPUTime + systemCPUTime) / 1e6).toFixed(1), Math.round(maxRSS / 1024)],
  };
}

/** The result of some work in this process, and the CPU seconds that it took. */
export async function timed(work) {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  return { result, seconds: (user + system) / 1e6 };
}

/** A row of a Markdown table, from cells or lists of them. */
export function printRow(...cells) {
  console.log(`| ${cells.flat().join(" | ")} |`);
}
