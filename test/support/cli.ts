import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { BIN, ISOLATED, ROOT } from "./shared.ts";

/** Runs the built command. */
export async function nodemix(args, { input = "", env = {}, cwd = ROOT, isPipeClosed = false } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...ISOLATED, ...env } });
  child.stdin.on("error", () => {}).end(input);
  if (isPipeClosed) child.stdout.destroy();
  const [stdout, stderr, [status]] = await Promise.all([
    isPipeClosed ? "" : text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { status, stdout, stderr, json: () => JSON.parse(stdout) };
}

/** Starts the built command and leaves it running, at most until the test ends. Its output so far is on the result. */
export function startNodemix(args, { env = {} } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd: ROOT, env: { ...ISOLATED, ...env } });
  const exit = once(child, "close").then(([status]) => status);
  const run = {
    stdout: "",
    stderr: "",
    exit,
    stop: (signal = "SIGTERM") => (child.kill(signal) ? exit : Promise.resolve(child.exitCode)),
  };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      run[name] += chunk;
    });
  }
  onTestFinished(() => run.stop("SIGKILL"));
  return run;
}

/** The environment in which the command's process runs this module first. */
export const preloading = (script) => ({
  NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(script)}`,
});

/** A folder with these files, removed when the test ends. */
export function tempFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "nodemix-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
