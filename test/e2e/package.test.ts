/** Installs the package as users do. It is built from a copy of the checkout, so other tests keep their `dist`. */
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { tempFolder } from "../support/cli.ts";
import { deployment, listOf } from "../support/objects.ts";
import { ROOT } from "../support/shared.ts";

const NPM_FLAGS = ["--prefer-offline", "--no-audit", "--no-fund"];

/** Without what `npm test` and git hooks add to the environment, which would lead back to the checkout. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache)$)|GIT_|INIT_CWD$)/.test(name),
  ),
);
env.PATH = env.PATH.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);

const run = async (cwd, program, args, more = {}) =>
  (await promisify(execFile)(program, args, { cwd, env: { ...env, ...more } })).stdout;
const succeeds = (program, ...args) =>
  run(ROOT, program, args).then(
    () => true,
    () => false,
  );

const hasKubectl = process.env.CI === "true" || (await succeeds("kubectl", "kustomize", "--help"));
const isCheckout = await succeeds("git", "ls-files", "--error-unmatch", "package.json");

async function expectAdviceFrom(binFolder) {
  const cwd = tempFolder({ "web.json": listOf([deployment("web", { replicas: 6, cpu: "700m" })]) });
  const [program, ...plugin] = hasKubectl ? ["kubectl", "nodemix"] : ["kubectl-nodemix"];
  const args = [...plugin, "advise", "-f", "web.json", "--provider", "gcp", "-o", "json"];
  const isolated = { PATH: binFolder + delimiter + env.PATH, HOME: cwd, KUBECONFIG: join(cwd, "none") };
  const { plan, demand } = JSON.parse(await run(cwd, program, args, isolated));
  expect(demand.pods).toBe(6);
  expect(plan.lowerBound).toBeGreaterThan(0);
}

describe.runIf(isCheckout)("outside the checkout, `kubectl nodemix advise` works", () => {
  let source = "";

  beforeAll(async () => {
    source = mkdtempSync(join(tmpdir(), "nodemix-source-"));
    const files = await run(ROOT, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    for (const file of files.split("\0").filter((name) => name && existsSync(join(ROOT, name)))) {
      cpSync(join(ROOT, file), join(source, file));
    }
    const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"].flatMap(
      (each) => ["-c", each],
    );
    for (const args of [["init"], ["add", "."], [...settings, "commit", "-m", "Copy"]])
      await run(source, "git", args);
  });
  afterAll(() => rmSync(source, { recursive: true, force: true }));

  test("from `npm pack`, with nothing more to download", async () => {
    const project = tempFolder({ "package.json": "{}" });
    const packed = await run(source, "npm", [
      "pack",
      "--silent",
      "--pack-destination",
      project,
      ...NPM_FLAGS,
    ]);
    await run(project, "npm", ["install", "--offline", `./${packed.trim()}`, ...NPM_FLAGS]);
    await expectAdviceFrom(join(project, "node_modules/.bin"));
  });

  test("from a git URL, in a project", async () => {
    const project = tempFolder({ "package.json": "{}" });
    await run(project, "npm", ["install", `git+${pathToFileURL(source)}`, ...NPM_FLAGS]);
    await expectAdviceFrom(join(project, "node_modules/.bin"));
  });

  test("from a git URL, globally", async () => {
    const prefix = tempFolder();
    const flags = ["--global", "--install-links", "--prefix", prefix, ...NPM_FLAGS];
    await run(prefix, "npm", ["install", `git+${pathToFileURL(source)}`, ...flags]);
    await expectAdviceFrom(join(prefix, "bin"));
  });
});
