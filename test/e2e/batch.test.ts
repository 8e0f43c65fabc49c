import { join } from "node:path";
import { expect, test } from "vitest";
import { nodemix, tempFolder } from "../support/cli.ts";

const PRICES =
  "name,vcpu,memory_gib,price_on_demand,startup_minutes,max_lifetime_minutes\nsmall,2,8,0.06,5,600\nlarge,8,32,0.36,5,600\n";
const HEADER = "name,cpu,memory,gpu,minutes,count\n";

const run = (rows, ...flags) =>
  nodemix(
    ["batch", "-f", "-", "--catalog", join(tempFolder({ "prices.csv": PRICES }), "prices.csv"), ...flags],
    { input: HEADER + rows },
  );

test("plans the example on the embedded prices", async () => {
  const { status, stdout } = await nodemix(["batch", "-f", "examples/jobs.csv"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^30 jobs on \d+ instances for \$[\d.]+, done in 7h\./);
});

test("names a job that outlasts every rental, plans the rest, and exits with 1", async () => {
  const { status, json } = await run("a,1,1Gi,0,120,2\nendless,1,1Gi,0,601,1", "-o", "json");
  expect(status).toBe(1);
  expect(json()).toMatchObject({
    totalCost: 0.12,
    lowerBound: 0.12,
    makespanMinutes: 125,
    instances: [{ instanceType: "small", jobs: ["a", "a"] }],
    unschedulable: [{ job: "endless" }],
  });
});

test.each([
  ["245", "small"],
  ["4h4m", "large"],
])("takes a deadline of %s", async (deadline, instanceType) => {
  const { json } = await run("a,2,1Gi,0,60,4", "--max-instances", "1", "--deadline", deadline, "-o", "json");
  expect(json().instances).toMatchObject([{ instanceType }]);
});

test("keeps a job's name as text on a page, in a spreadsheet and in a terminal", async () => {
  const rows = "=<script>\u001b[2J,2,1Gi,0,60,4";
  const [page, csv, table] = await Promise.all(
    ["html", "csv", "table"].map((format) => run(rows, "--max-instances", "1", "--pareto", "-o", format)),
  );
  expect(page.stdout.match(/<i style="left[^>]+title="=&#60;script/g)).toHaveLength(4);
  expect(page.stdout).toContain("<svg");
  expect(page.stdout).not.toContain("<script");
  expect(csv.stdout).toContain("\n'=<script>\\u001b[2J,1,small,on-demand,5,65,\n");
  expect(table.stdout).toMatch(/1h 5m +65 +\$0\.36[^\n]*\n4h 5m +245 +\$0\.24/);
  expect(table.stdout).not.toContain("\u001b");
});
