/** For `describe.skipIf` and `test.skipIf`. In CI nothing is skipped, so a test that lacks its program fails. */
import { spawnSync } from "node:child_process";

export function skipsUnless(isInstalled, reason) {
  const skips = !isInstalled && process.env.CI !== "true";
  if (skips) process.stderr.write(`Skipped ${reason}.\n`);
  return skips;
}

/** The arguments must make the program succeed and do nothing, as `--version` does. */
export function skipsWithout(program, ...args) {
  return skipsUnless(spawnSync(program, args).status === 0, `the tests that need ${program}`);
}
