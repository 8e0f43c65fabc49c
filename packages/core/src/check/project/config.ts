/** Finds and reads `.nodemix.yaml`. */

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { z } from "zod";
import { unique } from "../../model/collections.ts";
import { LineError } from "../../model/errors.ts";
import { didYouMean } from "../../model/text.ts";
import { lineOf, parseSettings } from "../../read/documents.ts";
import { describePath } from "../../read/inventory.ts";
import { isRecord, valueAt } from "../../read/objects.ts";
import { readTextFile } from "../../read/text-file.ts";
import { RULE_CODES } from "../codes.ts";
import { BILLING_ENTRIES } from "./billing.ts";
import { CONFIG_VERSION, configSchema, RIGHTSIZING_NAMES, SETTING_NAMES, type Settings } from "./schema.ts";

export const CONFIG_NAMES = [".nodemix.yaml", ".nodemix.yml"];

/** With every path made absolute. */
export interface Config {
  /** Undefined for a project that has no file. */
  file?: string;
  settings: Settings;
  ignore: string[];
  /** Each with the project's settings as its defaults. */
  clusters: { name: string; settings: Settings }[];
}

export const NO_CONFIG: Config = { settings: {}, ignore: [], clusters: [] };

/** The nearest project file at or above a path, within its git repository. */
export function findConfig(from: string): string | undefined {
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    const file = CONFIG_NAMES.map((name) => join(folder, name)).find((each) => existsSync(each));
    if (file || existsSync(join(folder, ".git")) || dirname(folder) === folder) return file;
  }
}

export async function readConfig(file: string): Promise<Config> {
  return parseConfig(await readTextFile(file), file);
}

/** Every path and glob of pools and workloads. */
export function pathsOf({ settings, clusters }: Config): string[] {
  const all = [settings, ...clusters.map((cluster) => cluster.settings)];
  return unique(all.flatMap(({ pools = [], workloads = [] }) => [...pools, ...workloads]));
}

/** With settings that outrank the file's, such as flags. */
export function withSettings(config: Config, overrides: Settings): Config {
  const clusters = config.clusters.map(({ name, settings }) => ({
    name,
    settings: { ...settings, ...overrides },
  }));
  return { ...config, settings: { ...config.settings, ...overrides }, clusters };
}

export function parseConfig(written: string, file: string): Config {
  // Text copied from a web page brings no-break spaces.
  const text = written.replaceAll("\u00a0", " ");
  const value = documentOf(text, file);
  const fail = (path: PropertyKey[], problem: string): never => {
    throw new LineError(file, lineOf(text, 0, path) ?? 1, problem);
  };
  const version = Number(valueAt(value, "version"));
  if (version > CONFIG_VERSION)
    fail(
      ["version"],
      `this file has version ${version}, and this nodemix reads ${CONFIG_VERSION}. Upgrade nodemix.`,
    );

  const parsed = configSchema.safeParse(withoutEmptyKeys(value));
  if (!parsed.success) return fail(...explain(firstToMend(parsed.error.issues)));
  const { version: _version, ignore = [], clusters = {}, ...own } = parsed.data;
  if (own.pools && Object.keys(clusters).length > 0)
    fail(["pools"], "pools cannot stand beside clusters. Move it into the cluster that has these pools.");

  const absolute = (paths: string[]): string[] =>
    paths.map((path) => resolve(dirname(file), path.replaceAll("\\", "/")));
  const anchored = (settings: Settings): Settings => ({
    ...settings,
    ...(settings.pools && { pools: absolute(settings.pools) }),
    ...(settings.workloads && { workloads: absolute(settings.workloads) }),
    ...(settings.catalog && { catalog: absolute(settings.catalog) }),
  });
  return {
    file: resolve(file),
    settings: anchored(own),
    ignore: absolute(ignore),
    clusters: Object.entries(clusters).map(([name, settings]) => ({
      name,
      settings: anchored({
        ...own,
        ...settings,
        rules: { ...own.rules, ...settings.rules },
        rightsizing: (own.rightsizing ?? settings.rightsizing) && {
          ...own.rightsizing,
          ...settings.rightsizing,
        },
      }),
    })),
  };
}

function documentOf(text: string, file: string): unknown {
  const [first = {}, ...others] = parseSettings(text, file);
  if (others.length === 0) return first;
  throw new LineError(file, lineOf(text, 1, []) ?? 1, "a project file is one YAML document. Remove the ---.");
}

/** A key whose entries are all commented out is as good as absent. A cluster stays, to be asked for its pools. */
function withoutEmptyKeys(value: unknown, path: string[] = []): unknown {
  if (!isRecord(value) || path.length > 3) return value;
  const holdsClusters = path.join() === "clusters";
  const entries = Object.entries(value).filter(([, each]) => each !== null || holdsClusters);
  return Object.fromEntries(
    entries.map(([key, each]) => [key, withoutEmptyKeys(each ?? {}, [...path, key])]),
  );
}

/** A misspelt key also leaves the right one missing. */
function firstToMend(issues: z.core.$ZodIssue[]): z.core.$ZodIssue {
  return issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0];
}

/** The path of the value that is wrong, and what is wrong with it. */
export function explain(issue: z.core.$ZodIssue): [PropertyKey[], string] {
  if (issue.code === "invalid_union") {
    // The first spelling is the usual one. Where a single value stands for a list, the value is what is wrong.
    const [usual, other] = issue.errors.map(firstToMend);
    const inner =
      usual.code === "invalid_type" && usual.expected === "array" && usual.path.length === 0 ? other : usual;
    return explain({ ...inner, path: [...issue.path, ...inner.path] });
  }
  if (issue.code !== "unrecognized_keys") {
    const cause = issue.message
      .replace(/^Invalid (input|option): /, "")
      .replace(/.*received undefined$/, "is missing");
    return [issue.path, `${describePath(issue.path) || "the file"}: ${cause}.`];
  }
  const [key] = issue.keys;
  const noun = issue.path.at(-1) === "rules" ? "rule" : "option";
  return [[...issue.path, key], `unknown ${noun} "${key}".${didYouMean(key, keysAt(issue.path))}`];
}

function keysAt(path: PropertyKey[]): string[] {
  if (path.at(-1) === "rules") return [...RULE_CODES];
  if (path.at(-1) === "rightsizing") return RIGHTSIZING_NAMES;
  const entry = Object.entries(BILLING_ENTRIES).find(([name]) => path.slice(-2).includes(name));
  if (entry) return Object.keys(entry[1].shape);
  return path.length > 0 ? SETTING_NAMES : Object.keys(configSchema.shape);
}
