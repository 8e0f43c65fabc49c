import { chmod } from "node:fs/promises";
import { bundle, MODULES } from "../../../scripts/bundle.ts";

await bundle({
  ...MODULES,
  entryPoints: {
    "kubectl-nodemix": "src/main.ts",
    commands: "src/commands/index.ts",
    worker: "src/worker.ts",
    "analysis-worker": "../language-server/src/analysis-worker.ts",
  },
  // Only oclif's development mode loads TypeScript.
  external: ["typescript"],
});
await chmod("dist/kubectl-nodemix.js", 0o755);
