import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { nodemix, tempFolder } from "../support/cli.ts";
import { deployment } from "../support/objects.ts";
import { eksctl, group, manifests, WEB } from "../support/pool-files.ts";
import { BIN, ISOLATED } from "../support/shared.ts";

const inFolder = (files) => {
  const cwd = tempFolder(files);
  return (line, input = "") => nodemix(line.split(" "), { cwd, input });
};

test("prints findings in each format, and exits with 1", async () => {
  const run = inFolder({ "a,b.yaml": eksctl([group("m5.xlarg\u001b%", 2)]) });
  const [text, json, sarif, github] = await Promise.all(
    ["text", "json", "sarif", "github"].map((format) => run(`check -f a,b.yaml -o ${format}`)),
  );
  for (const { status, stdout } of [text, json, sarif, github]) {
    expect(status).toBe(1);
    expect(stdout).not.toContain("\u001b");
  }
  expect(text.stdout).toContain("a,b.yaml:8:19: error [unknown-type]");
  expect(json.json().findings).toMatchObject([
    { code: "unknown-type", severity: "error", file: "a,b.yaml", line: 8 },
  ]);
  const [{ tool, results }] = sarif.json().runs;
  expect(tool.driver.rules[results[0].ruleIndex].id).toBe("unknown-type");
  expect(results[0].locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: "a%2Cb.yaml" },
    region: { startLine: 8 },
  });
  expect(github.stdout).toMatch(/^::error file=a%2Cb\.yaml,line=8,col=19,.*::Unknown instance type .*%25/);
});

test("a project that PowerShell saved gets the findings of the clean one", async () => {
  const files = {
    "pools.yaml": eksctl([group("m5.2xlarge", 6)]),
    "apps.yaml": WEB,
    ".nodemix.yaml": "types: m5.*\n",
  };
  const resultOf = async (save) => {
    const saved = Object.entries(files).map(([name, text]) => [name, save(text)]);
    return (await inFolder(Object.fromEntries(saved))("check -o json")).json();
  };
  const clean = await resultOf((text) => text);
  expect(clean.clusters).toMatchObject([{ pods: 12 }]);
  expect(await resultOf((text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"))).toEqual(
    clean,
  );
});

test("--fail-on, --max-waste and --budget decide the exit code", async () => {
  const run = inFolder({ "pools.yaml": eksctl([group("m5.2xlarge", 6)]), "apps.yaml": WEB });
  const statusOf = async (flags) => (await run(`check -f . --types m5.* ${flags}`)).status;
  expect(await statusOf("--fail-on error --max-waste 95 --budget 1700")).toBe(0);
  expect(await statusOf("--fail-on warning")).toBe(1);
  expect(await statusOf("--fail-on none --max-waste 20")).toBe(1);
  expect(await statusOf("--fail-on none --budget 1600")).toBe(1);
});

test("broken input is an error that names its place", async () => {
  const run = inFolder({ "apps.yaml": WEB, "cut.yaml": "apiVersion: v1\nkind: [" });
  expect(await run("check -f cut.yaml")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/cut\.yaml:\d+: not valid YAML/),
  });
  expect(await run("check -f -", `${eksctl([group("m5.large", 2)])}  - name: [`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/stdin:\d+: not valid YAML/),
  });
  expect(await run("check -f apps.yaml")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("No node pools"),
  });
});

test("advise takes options and clusters from the project file, and flags outrank it", async () => {
  const run = inFolder({
    ".nodemix.yaml": `version: 1
types: m6a.*
baselines: none
clusters:
  prod: { pools: prod.yaml, workloads: apps/prod }
  dev: { pools: dev.yaml, workloads: apps/dev }`,
    "prod.yaml": eksctl([group("m5.2xlarge", 6)], { name: "prod" }),
    "dev.yaml": eksctl([group("m5.2xlarge", 2)], { name: "dev" }),
    "apps/prod/web.yaml": WEB,
    "apps/dev/web.yaml": manifests(deployment("web")),
  });
  const prod = (await run("advise --cluster-name prod -o json")).json();
  expect([prod.demand.pods, prod.plan.pools[0].instanceType, prod.baselines]).toEqual([
    12,
    expect.stringMatching(/^m6a/),
    [],
  ]);
  const dev = (await run("advise -f dev.yaml --types c6a.* -o json")).json();
  expect([dev.demand.pods, dev.plan.pools[0].instanceType]).toEqual([1, "c6a.large"]);
  expect(await run("advise -f apps")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("spans the clusters prod, dev"),
  });
  expect((await run("check --cluster-name dev -o json")).json().clusters).toMatchObject([
    { name: "dev", pods: 1 },
  ]);
});

test("reads a catalog from a shell's pipe", async () => {
  const cwd = tempFolder({
    "pools.yaml": eksctl([group("own.large", 2)]),
    "prices.csv": "name,vcpu,memory_gib,price_on_demand\nown.large,2,8,0.5\n",
  });
  const line = '"$0" "$1" check -f pools.yaml --catalog <(cat prices.csv) -o json';
  const { stdout } = await promisify(execFile)("bash", ["-c", line, process.execPath, BIN], {
    cwd,
    env: ISOLATED,
  });
  expect(JSON.parse(stdout).clusters).toMatchObject([{ monthlyCost: 730 }]);
});

test.each([
  [{ "apps/web.yaml": manifests(deployment("web", { replicas: -1 })) }, /^error: apps\/web.yaml:/],
  [{ ".nodemix.yaml": "colour: red" }, /^error: .nodemix.yaml:1: /],
  [{ ".nodemix.yaml": "catalog: [gone.csv]" }, /^error: gone.csv: /],
  [{ ".nodemix.yaml": "workloads: [gone]" }, /^error: .nodemix.yaml: gone matches no/],
])("an error spells paths from the current folder (%#)", async (files, message) => {
  const run = inFolder({ "pools.yaml": eksctl([group("m6a.large", 2)]), ...files });
  expect((await run("check -f .")).stderr).toMatch(message);
});
