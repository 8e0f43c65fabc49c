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
  plugins: [
    {
      // Ink would look for React's devtools wherever a user has set DEV=true.
      name: "no-devtools",
      setup: (build) => build.onLoad({ filter: /ink[\\/]build[\\/]devtools\.js$/ }, () => ({ contents: "" })),
    },
  ],
  // React's development build is several times slower.
  define: { "process.env.NODE_ENV": '"production"' },
});
await chmod("dist/kubectl-nodemix.js", 0o755);
