/** Builds all that a release consists of into `release/`. It publishes nothing. Needs tar and zip. */
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { stringify } from "yaml";
import manifest from "../package.json" with { type: "json" };

const { name, version, description, bin, engines } = manifest;
const OUT = resolve(import.meta.dirname, "../release");
const STEM = `${name}-v${version}`;

const { values } = parseArgs({
  options: { url: { type: "string", default: pathToFileURL(OUT).href }, homepage: { type: "string" } },
});
for (const [option, value] of Object.entries(values)) {
  if (URL.canParse(value)) continue;
  console.error(`error: --${option} takes a URL, and "${value}" is none.`);
  process.exit(2);
}

function run(cwd: string, program: string, ...args: string[]): void {
  // Otherwise the tar of macOS adds a hidden file for each real one.
  execFileSync(program, args, {
    cwd,
    stdio: ["ignore", 2, 2],
    env: { ...process.env, COPYFILE_DISABLE: "1" },
  });
}

function sha256Of(file: string): string {
  return createHash("sha256")
    .update(readFileSync(join(OUT, file)))
    .digest("hex");
}

/** Both hold the npm package as it is, with a launcher for each program at the top. */
function buildArchives(): void {
  run(OUT, "tar", "-xzf", `${name}-${version}.tgz`);
  const [unix, windows] = [join(OUT, "package"), join(OUT, "windows")];
  cpSync(unix, windows, { recursive: true });
  for (const [program, path] of Object.entries(bin)) {
    // A script, since krew unpacks no symbolic links.
    writeFileSync(join(unix, program), `#!/usr/bin/env node\nimport("./${path}");\n`, { mode: 0o755 });
    writeFileSync(join(windows, `${program}.cmd`), `@node "%~dp0${path.replaceAll("/", "\\")}" %*\r\n`);
  }
  run(unix, "tar", "-czf", `../${STEM}.tar.gz`, ...readdirSync(unix));
  run(windows, "zip", "-qrX", `../${STEM}-windows.zip`, ".");
  for (const folder of [unix, windows]) rmSync(folder, { recursive: true });
}

/** Without Windows, where krew can only link to an .exe. */
function krewManifest(): object {
  const archive = `${STEM}.tar.gz`;
  return {
    apiVersion: "krew.googlecontainertools.github.com/v1alpha2",
    kind: "Plugin",
    metadata: { name: "nodemix" },
    spec: {
      version: `v${version}`,
      homepage: values.homepage,
      shortDescription: "Find the cheapest node mix for a cluster",
      description: `${description}.\nIt reads a live cluster or manifests, and needs no agent or account.\n`,
      caveats: `It needs Node.js ${engines.node} on your PATH. For shell completion:
  cd "\${KREW_ROOT:-$HOME/.krew}/bin"
  ln -sf ../store/nodemix/v${version}/kubectl_complete-nodemix .
`,
      platforms: [
        {
          selector: { matchExpressions: [{ key: "os", operator: "In", values: ["darwin", "linux"] }] },
          uri: `${values.url.replace(/\/$/, "")}/${archive}`,
          sha256: sha256Of(archive),
          bin: name,
        },
      ],
    },
  };
}

const root = resolve(OUT, "..");
rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT);
run(root, "npm", "pack", "--silent", "--pack-destination", OUT);
run(root, "npm", "run", "package:vscode");
renameSync(join(root, "nodemix.vsix"), join(OUT, `nodemix-${version}.vsix`));
buildArchives();
writeFileSync(join(OUT, "nodemix.yaml"), stringify(krewManifest()));

const checksums = readdirSync(OUT)
  .map((file) => `${sha256Of(file)}  ${file}\n`)
  .join("");
writeFileSync(join(OUT, "SHA256SUMS"), checksums);
process.stdout.write(checksums);
