// Runs turbo tasks with telemetry off, which only the environment can say, in a way that works in every shell.
// Its report goes to stderr, since `npm pack` prints the archive's name on stdout.
import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";

const turbo = createRequire(import.meta.url).resolve("turbo/bin/turbo");
const { status } = spawnSync(process.execPath, [turbo, "run", ...process.argv.slice(2)], {
  stdio: ["inherit", process.stderr, "inherit"],
  env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1" },
});
process.exitCode = status ?? 1;
