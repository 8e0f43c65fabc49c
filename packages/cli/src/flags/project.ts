/** `.nodemix.yaml` as the source of defaults for flags. Its reader loads on demand, to keep `--help` quick. */

import { relative } from "node:path";
import type { Config } from "@nodemix/core/check/project/config";
import type { Settings } from "@nodemix/core/check/project/schema";
import { withoutUndefined } from "@nodemix/core/model/collections";
import { InputError } from "@nodemix/core/model/errors";
import { didYouMean } from "@nodemix/core/model/text";
import { Flags, type Interfaces } from "@oclif/core";
import { LIST } from "./common.ts";

const project = { helpGroup: "PROJECT" };

export const projectFlags = {
  config: Flags.string({
    ...project,
    helpValue: "FILE",
    summary: "The project file. Default: the nearest .nodemix.yaml above the input or the current folder",
  }),
  "no-config": Flags.boolean({ ...project, exclusive: ["config"], summary: "Read no project file" }),
  "cluster-name": Flags.string({ ...project, helpValue: "NAME", summary: "One of the project's clusters" }),
};

export const unsetFlags = {
  unset: Flags.string({
    ...project,
    ...LIST,
    helpValue: "FLAG,…",
    summary: "Ignore the project file's value for these flags",
  }),
};

type ProjectFlags = Partial<Interfaces.InferredFlags<typeof projectFlags & typeof unsetFlags>> & {
  filename?: string[];
  context?: string;
};

export const flagNameOf = (setting: string): string =>
  setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export const settingNameOf = (flag: string): string =>
  flag.replace(/-([a-z])/g, (_, letter: string) => letter.toUpperCase());

export async function configOf(flags: ProjectFlags): Promise<Config> {
  const { findConfig, NO_CONFIG, readConfig } = await import("@nodemix/core/check/project/config");
  if (flags["no-config"]) return NO_CONFIG;
  const input = flags.filename?.find((path) => path !== "-");
  if (flags.config) return readConfig(flags.config);
  const file = findConfig(input ?? ".") ?? findConfig(".");
  return file ? readConfig(relative("", file)) : NO_CONFIG;
}

/** The flags, with the project file's value for each that was not given. */
export async function withProject<T extends ProjectFlags>(flags: T): Promise<T> {
  const { selectCluster } = await import("@nodemix/core/check/project/select");
  const selection = await selectCluster(await configOf(flags), flags.filename, flags["cluster-name"]);
  const filename = flags.context ? undefined : selection.paths;
  // On a live cluster the flag would narrow what is read, which the setting does not mean.
  const settings = { ...selection.settings, namespace: filename && selection.settings.namespace };
  const defaults = new Map(Object.entries(settings).map(([name, value]) => [flagNameOf(name), value]));
  for (const name of flags.unset ?? []) {
    const hint = didYouMean(name, [...defaults.keys()]);
    if (!defaults.delete(name)) throw new InputError(`--unset: no project file sets "${name}".${hint}`);
  }
  return { ...Object.fromEntries(defaults), ...withoutUndefined(flags), filename } as T;
}

/** The flags that were given, under the names of the project file. */
export function settingsOf(flags: object): Settings {
  const given = Object.entries(withoutUndefined(flags));
  return Object.fromEntries(given.map(([name, value]) => [settingNameOf(name), value]));
}
