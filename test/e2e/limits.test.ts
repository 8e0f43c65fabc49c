/** What lies beyond docs/limits.md is refused, by every reader that could meet it. */
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { advise, readManifests } from "@nodemix/core";
import * as limits from "@nodemix/core/model/limits";
import { formatBytes } from "@nodemix/core/model/quantity";
import { describe, expect, test } from "vitest";
import { tempFolder } from "../support/cli.ts";
import { catalogOf, deployment, snapshotOf } from "../support/objects.ts";
import { READERS, readerOf, readWith } from "../support/readers.ts";
import { ROOT } from "../support/shared.ts";
import { hpa } from "../support/usage.ts";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const chain = (length, link) =>
  `a0: &a0 {k: x}\n${Array.from({ length }, (_, n) => `a${n + 1}: &a${n + 1} ${link(`*a${n}`)}\n`).join("")}`;

describe.each(READERS.filter(({ syntax }) => /objects|yaml|settings/.test(syntax)))("$name", (reader) => {
  test.each([
    ["deep nesting", `deep: ${nested(150)}\n`, /nested more than 100 levels/],
    ["nesting beyond any stack", `deep: ${nested(20_000)}\n`, /nested more than 100 levels/],
    ["nesting by aliases", chain(150, (alias) => `[${alias}]`), /100 levels|uses of one anchor/],
    [
      "aliases that multiply",
      chain(12, (alias) => `[${Array(9).fill(alias)}]`),
      /aliases expand to more than/,
    ],
    [
      "a long text under many aliases",
      `a: &a ${"x".repeat(100_000)}\nb: [${Array(5000).fill("*a")}]\n`,
      /aliases expand/,
    ],
    ["an alias in its own anchor", "a: &a [*a]\n", /an alias refers to the anchor/],
  ])("refuse %s", async (_, excess, message) => {
    const failure = await readWith(reader, excess + reader.sample).catch((error) => error);
    expect(failure.message).toMatch(/input:\d+: /);
    expect(failure.message).toMatch(message);
  });
});

test("JSON has the same limit on nesting", async () => {
  const text = readerOf("dumps").sample.replace('"Running"', nested(20_000));
  await expect(readWith(readerOf("dumps"), text)).rejects.toThrow(
    /input:\d+: values are nested more than 100/,
  );
});

test("thousands of merged keys are within the limit", async () => {
  const keys = Array.from({ length: 20 }, (_, n) => `k${n}: x`);
  const text = `base: &base {${keys}}\nuses: [${Array(1000).fill("{<<: *base}")}]\n${readerOf("manifests").sample}`;
  expect((await readWith(readerOf("manifests"), text)).workloads).toHaveLength(1);
});

describe("size", () => {
  const sparseFile = (bytes) => {
    const path = join(tempFolder({ input: "" }), "input");
    truncateSync(path, bytes);
    return path;
  };

  test.each(READERS)("$name above the limit are refused unread", async ({ read }) => {
    await expect(read(sparseFile(limits.MAX_INPUT_BYTES + 1))).rejects.toThrow("input: larger than 8 GiB");
  });

  test("files other than manifests have a lower one", async () => {
    const path = sparseFile(limits.MAX_FILE_BYTES + 1);
    await expect(readerOf("catalogs").read(path)).rejects.toThrow("input: larger than 64 MiB");
  });

  test("a pipe that never ends is given up", async () => {
    const chunk = "x".repeat(2 ** 20);
    const stdin = new Readable({ objectMode: true, read: () => stdin.push(chunk) });
    await expect(readManifests(["-"], { stdin })).rejects.toThrow("stdin:1: larger than 500 MiB");
  });

  test("a CSV has a limit on lines", async () => {
    const text = readerOf("jobs").sample + "\n".repeat(limits.MAX_CSV_LINES);
    await expect(readWith(readerOf("jobs"), text)).rejects.toThrow("longer than 2,000,000 lines");
  });
});

describe("counts", () => {
  test.each([
    ["manifests", "replicas: 2", "replicas: 2000000000", /input:\d+: .*must be at most 1000000/],
    ["snapshots", "replicas: 2", "replicas: 2000000000", /input:\d+: .*must be at most 1000000/],
    [
      "pool files",
      "Capacity: 3",
      "Capacity: 30000",
      /input:7: pool main has 30,000 nodes, and the limit is 15,000/,
    ],
    ["jobs", "12.5,3", "12.5,3e9", /input: 3,000,000,001 jobs, and the limit is 200,000/],
    ["jobs", "12.5,3", "6000000,3", /input: render takes more than 5,256,000 minutes/],
    ["load curves", "60,2", "6000000,2", /input: .*at most 35/],
  ])("%s with %j as %j", async (name, right, wrong, message) => {
    await expect(readWith(readerOf(name), readerOf(name).sample.replace(right, wrong))).rejects.toThrow(
      message,
    );
  });

  test("replicas have the same limit in sum", () => {
    const apps = ["a", "b"].map((name) => deployment(name, { replicas: 600_000 }));
    expect(() => snapshotOf(apps)).toThrow("With default/Deployment/b there are 1,200,000 pods");
  });

  test.each([
    [2 ** 31 - 1, "default/Deployment/a may scale without limit"],
    [600_000, "there are 1,200,000 pods"],
  ])("a maxReplicas of %i is refused only where it is planned for", async (maxReplicas, message) => {
    const objects = ["a", "b"].flatMap((name) => [deployment(name), hpa(name, { maxReplicas })]);
    const adviceFor = (replicas) =>
      advise(snapshotOf(objects), catalogOf(["small", 2, 8, 0.1]), { replicas });
    expect((await adviceFor("current")).demand.pods).toBe(2);
    await expect(adviceFor("max")).rejects.toThrow(message);
  });
});

test("the manual states every limit", () => {
  const manual = readFileSync(join(ROOT, "docs/limits.md"), "utf8");
  for (const [name, limit] of Object.entries(limits).filter(([name]) => name.startsWith("MAX_")))
    expect(manual).toContain(
      `| ${name.endsWith("BYTES") ? formatBytes(limit) : limit.toLocaleString("en-US")} `,
    );
});
