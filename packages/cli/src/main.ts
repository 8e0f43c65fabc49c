#!/usr/bin/env node
/** `kubectl-nodemix`. It imports nothing that an old Node lacks, since krew and the archives cannot check the version. */
import util from "node:util";
import manifest from "../../../package.json" with { type: "json" };

// The newest part of Node that the program cannot load without.
if ("styleText" in util) await (await import("./shell/run.ts")).run(process.argv.slice(2));
else {
  console.error(
    `error: nodemix needs Node.js ${manifest.engines.node}, and ${process.execPath} is ${process.version}.`,
  );
  process.exitCode = 2;
}
