/** How long the built command takes to show each help page, and to complete a word. */
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { range } from "@nodemix/core/model/collections";
import { COMMANDS } from "../../packages/cli/src/commands/index.ts";
import { ROOT } from "../support/shared.ts";

const RUNS = 7;

function row(program, args) {
  const file = join(ROOT, "packages/cli/dist", `${program}.js`);
  const script = 'TIMEFORMAT="%R %U %S"; { time "$@" >/dev/null; } 2>&1';
  const runs = range(RUNS).map(() => {
    const times = execFileSync("bash", ["-c", script, "-", process.execPath, file, ...args], {
      encoding: "utf8",
    });
    const [wall, user, system] = times.split(" ").map(Number);
    return [wall, user + system];
  });
  const median = (index) => runs.map((run) => run[index]).sort((a, b) => a - b)[RUNS >> 1];
  console.log(`| \`${[program, ...args].join(" ")}\` | ${median(0).toFixed(2)} | ${median(1).toFixed(2)} |`);
}

console.log("| Command | Seconds | CPU seconds |\n| --- | ---: | ---: |");
for (const path of [[], ...Object.keys(COMMANDS).map((id) => id.split(":"))])
  row("kubectl-nodemix", [...path, "--help"]);
row("kubectl_complete-nodemix", ["advise", "--f"]);
