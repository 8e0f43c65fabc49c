import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/shared.ts";

const PACKAGES = join(ROOT, "packages");
const SOURCE = join(PACKAGES, "core/src");
const LAYERS = [
  ["model"],
  ["read", "catalog", "pools", "scheduling", "optimize", "autoscalers", "operate"],
  [
    "advise",
    "batch",
    "check",
    "compare",
    "migrate",
    "watch",
    "proportional",
    "rightsize",
    "simulate",
    "spot",
    "size",
    "tradeoffs",
  ],
];

const folderOf = (path) => relative(SOURCE, path).split(sep)[0];
const layerOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder));

const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
    .map((file) => join(folder, file));
const targetsOf = (file) =>
  Array.from(readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g), ([, target]) => target);

const imports = sourcesIn(SOURCE)
  .filter((file) => dirname(file) !== SOURCE)
  .flatMap((file) =>
    targetsOf(file)
      .filter((target) => target.startsWith("."))
      .map((target) => ({
        file: relative(SOURCE, file),
        from: folderOf(file),
        to: folderOf(join(dirname(file), target)),
      })),
  );

test("imports in the core point down, as docs/architecture.md says", () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(({ from, to }) => layerOf(to) < 0 || layerOf(to) > layerOf(from))).toEqual([]);
});

test("no folder of the core imports itself by way of others", () => {
  const cycleFrom = (trail) => {
    const targets = imports
      .filter(({ from, to }) => from === trail.at(-1) && to !== from)
      .map(({ to }) => to);
    for (const to of new Set(targets)) {
      const cycle = trail.includes(to) ? [...trail.slice(trail.indexOf(to)), to] : cycleFrom([...trail, to]);
      if (cycle) return cycle;
    }
  };
  expect(LAYERS.flat().flatMap((folder) => cycleFrom([folder])?.join(" > ") ?? [])).toEqual([]);
});

test("the optimizer and the checker share nothing but the model", () => {
  const isolated = imports.filter(({ from }) => from === "optimize" || from === "scheduling");
  expect(isolated.filter(({ from, to }) => to !== from && to !== "model")).toEqual([]);
});

test.each([
  ["core", []],
  ["language-server", ["core"]],
  ["cli", ["core", "language-server"]],
  ["vscode", ["language-server"]],
])("of the other packages, %s imports %j and no more", (name, expected) => {
  const used = sourcesIn(join(PACKAGES, name, "src")).flatMap((file) =>
    targetsOf(file).map((target) =>
      target.startsWith(".")
        ? relative(PACKAGES, join(dirname(file), target)).split(sep)[0]
        : /^@nodemix\/([\w-]+)/.exec(target)?.[1],
    ),
  );
  const others = readdirSync(PACKAGES).filter((other) => other !== name && used.includes(other));
  expect(others.sort()).toEqual(expected);
});
