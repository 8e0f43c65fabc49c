/** Installs the package as users do. It is built from a copy of the checkout, so other tests keep their `dist`. */
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { tempFolder } from "../support/cli.ts";
import { deployment, listOf } from "../support/objects.ts";
import { ROOT } from "../support/shared.ts";
import { skipsWithout } from "../support/skips.ts";

const WEB = listOf([deployment("web", { replicas: 6, cpu: "700m" })]);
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

const hasKubectl = !skipsWithout("kubectl", "kustomize", "--help");
const hasZip = !skipsWithout("zip", "-v") && !skipsWithout("unzip", "-v");
const isCheckout = await run(ROOT, "git", ["ls-files", "--error-unmatch", "package.json"]).then(
  Boolean,
  () => false,
);

async function expectAdviceFrom(binFolder) {
  const cwd = tempFolder({ "web.json": WEB });
  const [program, ...plugin] = hasKubectl ? ["kubectl", "nodemix"] : ["kubectl-nodemix"];
  const args = [...plugin, "advise", "-f", "web.json", "--provider", "gcp", "-o", "json"];
  const isolated = { PATH: binFolder + delimiter + env.PATH, HOME: cwd, KUBECONFIG: join(cwd, "none") };
  const { plan, demand } = JSON.parse(await run(cwd, program, args, isolated));
  expect(demand.pods).toBe(6);
  expect(plan.lowerBound).toBeGreaterThan(0);

  const [completer, ...request] = hasKubectl
    ? ["kubectl", "__complete", "nodemix"]
    : ["kubectl_complete-nodemix"];
  expect(await run(cwd, completer, [...request, "advise", "--fit", "p"], isolated)).toBe("packed\n:4\n");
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

  describe.runIf(hasZip)("from the files of `npm run release`", () => {
    const released = (ending) => {
      const folder = join(source, "release");
      return join(
        folder,
        readdirSync(folder).find((name) => name.endsWith(ending)),
      );
    };
    async function projectWithPackage(files = {}) {
      const project = tempFolder({ "package.json": "{}", ...files });
      await run(project, "npm", ["install", "--offline", released(".tgz"), ...NPM_FLAGS]);
      return project;
    }

    beforeAll(async () => {
      await run(source, "npm", ["ci", "--ignore-scripts", ...NPM_FLAGS]);
      await run(source, "npm", ["run", "release", "--", "--url", "https://example.com/v1/"]);
    }, 900_000);

    test("the package, with nothing more to download", async () => {
      await expectAdviceFrom(join(await projectWithPackage(), "node_modules/.bin"));
    });

    test("the package as a library: the manual's example runs and type-checks, and the schemas are there", async () => {
      const [, example] = /```js\n([\s\S]+?)\n```/.exec(readFileSync(join(ROOT, "docs/library.md"), "utf8"));
      const project = await projectWithPackage({
        "plan.mjs": example,
        "typed.mts": `${example}\n// @ts-expect-error\nawait advise(snapshot, catalog, { fit: "snug" });\n`,
        "manifests/web.json": WEB,
      });
      expect(await run(project, "node", ["plan.mjs", "manifests/"])).toMatch(
        /^\d+ x \S+\n[\s\S]*\d USD an hour/,
      );
      const strictly = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node", "--typeRoots"];
      await run(project, join(ROOT, "node_modules/.bin/tsc"), [
        ...strictly,
        join(ROOT, "node_modules/@types"),
        "typed.mts",
      ]);
      const require = createRequire(join(project, "plan.mjs"));
      for (const name of ["advice", "snapshot", "configuration"])
        expect(require(`kubectl-nodemix/schemas/${name}.json`).type).toBe("object");
    });

    test("the archive that the krew manifest names, through a link as krew makes it", async () => {
      const [{ uri, sha256, bin }] = parse(readFileSync(released("nodemix.yaml"), "utf8")).spec.platforms;
      const archive = released(uri.replace("https://example.com/v1/", ""));
      expect(createHash("sha256").update(readFileSync(archive)).digest("hex")).toBe(sha256);
      const [store, links] = [tempFolder(), tempFolder()];
      await run(store, "tar", ["-xzf", archive]);
      expect(readdirSync(store)).toContain("LICENSE");
      for (const name of [bin, "kubectl_complete-nodemix"]) symlinkSync(join(store, name), join(links, name));
      await expectAdviceFrom(links);
    });

    test("the Windows archive has the file that its launcher names, and the extension its server", async () => {
      const folder = tempFolder();
      for (const ending of [".zip", ".vsix"]) await run(folder, "unzip", ["-q", released(ending)]);
      const [, path] = /%~dp0(.*?)"/.exec(readFileSync(join(folder, "kubectl-nodemix.cmd"), "utf8"));
      expect(await run(folder, "node", [path.replaceAll("\\", "/"), "--version"])).toContain(
        "kubectl-nodemix/",
      );
      expect(readdirSync(join(folder, "extension/dist"))).toContain("server.js");
    });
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
