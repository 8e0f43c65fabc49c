/** Bundles the commands with every dependency, the solver and the catalogs, so that the package needs nothing else. */
import { chmod, copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";

await rm("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: {
    "kubectl-nodemix": "src/main.ts",
    commands: "src/commands/index.ts",
    worker: "src/worker.ts",
  },
  outdir: "dist",
  bundle: true,
  // Chunks load on demand, so a run on files never pays for the Kubernetes client.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Only oclif's development mode loads TypeScript.
  external: ["typescript"],
  // Bundled CommonJS code still expects these.
  banner: {
    js: `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url), __filename = import.meta.filename, __dirname = import.meta.dirname;`,
  },
  sourcemap: process.argv.includes("--sourcemap"),
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
});
await chmod("dist/kubectl-nodemix.js", 0o755);
await copyFile(createRequire(import.meta.url).resolve("highs/runtime"), "dist/highs.wasm");
await writeFile("dist/THIRD-PARTY-LICENSES.txt", await licencesOf(Object.keys(metafile.inputs)));

async function licencesOf(inputs: string[]): Promise<string> {
  const folders = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  );
  const sections = [...folders].sort().map(async (folder) => {
    const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
    const file = (await readdir(folder)).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? await readFile(join(folder, file), "utf8") : ""}`;
  });
  return (await Promise.all(sections)).join(`\n${"-".repeat(80)}\n`);
}
