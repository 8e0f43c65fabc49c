#!/usr/bin/env node
/** `kubectl-nodemix`. It imports nothing that an old Node lacks, since krew and the archives cannot check the version. */
import manifest from "../../../package.json" with { type: "json" };
import { IS_NODE_SUPPORTED } from "./shell/node-version.ts";

if (IS_NODE_SUPPORTED) await (await import("./shell/run.ts")).run(process.argv.slice(2));
else {
  console.error(
    `error: nodemix needs Node.js ${manifest.engines.node}, and ${process.execPath} is ${process.version}.`,
  );
  process.exitCode = 2;
}
