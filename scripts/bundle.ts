/** Bundles entry points with every dependency, the solver and the catalogs, so that a package needs nothing else. */
import { copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";

const COMMON: BuildOptions = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  sourcemap: process.argv.includes("--sourcemap"),
  legalComments: "none",
  logLevel: "warning",
};

/** ES modules whose chunks load on demand, so that a run on files never pays for the Kubernetes client. */
export const MODULES: BuildOptions = {
  splitting: true,
  format: "esm",
  // Bundled CommonJS code still expects these.
  banner: {
    js: `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url), __filename = import.meta.filename, __dirname = import.meta.dirname;`,
  },
};

/** Replaces `dist` in the current folder. Chunks lie directly in it, because the solver looks for highs.wasm beside its own. */
export async function bundle(...builds: BuildOptions[]): Promise<void> {
  await rm("dist", { recursive: true, force: true });
  const results = await Promise.all(builds.map((each) => build({ ...COMMON, ...each, metafile: true })));
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  await copyFile(createRequire(import.meta.url).resolve("highs/runtime"), "dist/highs.wasm");
  await writeFile("dist/THIRD-PARTY-LICENSES.txt", await licencesOf(inputs));
}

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
