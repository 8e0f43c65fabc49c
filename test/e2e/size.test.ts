import { expect, test } from "vitest";
import { nodemix, tempFolder } from "../support/cli.ts";
import { deployment, listOf } from "../support/objects.ts";

const HEADER = "name,vcpu,memory_gib,price_on_demand\n";
const FILES = {
  "racks.csv": `${HEADER}compute,4,4,0.12\n<b>general,2,8,0.1\n`,
  "cloud.csv": `${HEADER}memory,1,16,0.09\n`,
  "plans/totals.yaml": "cpu: 18\nmemory: 48Gi\nraw: true\ncatalog: [../racks.csv, ../cloud.csv]\n",
  "bad.yaml": "cpu: 18\nmemory: lots\n",
  "app.json": listOf([deployment("web", { replicas: 6, cpu: "1", memory: "3Gi" })]),
};
const run = (line, input) => nodemix(line.split(" "), { cwd: tempFolder(FILES), input });
const fleetOf = ({ plan }) =>
  plan.pools.map(({ provider, instanceType, count }) => [provider, instanceType, count]);

test("size treats each catalog file as a provider, and flags outrank the totals file", async () => {
  const both = (await run("size -f plans/totals.yaml -o json")).json();
  expect(both.plan).toMatchObject({ hourlyCost: 0.66, isOptimal: true });
  expect(fleetOf(both)).toEqual([
    ["racks", "compute", 4],
    ["cloud", "memory", 2],
  ]);
  const one = await run("size -f plans/totals.yaml --alpha 5 --cpu 2");
  expect(one.stdout).toContain("cloud memory       3");
  expect(one.stdout).toContain("Totals do not prove that pods fit");
});

test("size sums up manifests from stdin", async () => {
  const { plan } = (await run("size -f - --catalog racks.csv --raw -o json", FILES["app.json"])).json();
  expect(plan.resources.map(({ demand }) => demand)).toEqual([6, 18]);
  expect(plan.hourlyCost).toBe(0.3);
});

test.each([
  ["size", "Nothing to size"],
  ["size --cpu 4 --memory 64", '--memory: "64" is less than 1Mi'],
  ["size -f bad.yaml", 'bad.yaml:2: memory: "lots"'],
  ["size --catalog racks.csv --cpu 3 --waste cpu=0.5", "at least 3 CPU (--cpu); at most 3.5 CPU"],
  ["tradeoffs --cpu 3 --survive node", "--survive is for a cluster"],
  ["tradeoffs -f app.json --alpha 1", "--alpha is for totals"],
])("%s is an error that names its cause", async (line, message) => {
  const { status, stdout, stderr } = await run(line);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toContain(message);
});

test("tradeoffs gives the points of a totals file as JSON", async () => {
  const { fit, points } = (await run("tradeoffs -f plans/totals.yaml --gamma 0 -o json")).json();
  expect(fit).toBe("totals");
  expect(points.filter(({ front }) => front === "providers").map(({ hourlyCost }) => hourlyCost)).toEqual([
    0.74, 0.66,
  ]);
});

test("tradeoffs draws bars for manifests, and says how it fitted them", async () => {
  const { status, stdout } = await run("tradeoffs -f app.json --catalog racks.csv");
  expect(status).toBe(0);
  expect(stdout).toContain("Every plan here is packed");
  expect(stdout).toMatch(/Cost against headroom\n.*\n.*% +\$\d+ +█/);
});

test("the report charts the trade-offs, and a type's name stays text", async () => {
  const { stdout } = await run(
    "report -f app.json --catalog racks.csv --tradeoffs --no-explain --fit packed",
  );
  expect(stdout).toMatch(/aria-label="Cost against headroom[^>]*>\s*<div class="wide"><svg/);
  expect(stdout).toContain("&#60;b&#62;general");
  expect(stdout).not.toContain("<b>general");
});
