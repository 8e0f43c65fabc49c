/** Flags that several commands share, and the kinds of value that they take. */
import { parseDuration } from "@nodemix/core/model/time";
import { Errors, Flags, type Interfaces } from "@oclif/core";

export const decimal = Flags.custom<number, { min: number; below?: number; max?: number }>({
  async parse(input, _, { min, below = Number.POSITIVE_INFINITY, max = below }) {
    const figure = input.replace(/%$/, "").trim();
    const value = Number(figure);
    if (figure !== "" && value >= min && value < below && value <= max) return value;
    const end = Number.isFinite(below) ? `to below ${below}` : Number.isFinite(max) ? `to ${max}` : "up";
    throw new Errors.CLIError(`Expected a number from ${min} ${end} but received: ${input}`);
  },
});

/** Go's notation, as kubectl takes it. A bare number is seconds, unless the flag says otherwise. */
export const durationMillis = Flags.custom<number, { bareUnit?: "m" | "h" }>({
  async parse(input, _, { bareUnit }) {
    const millis = parseDuration(input, bareUnit);
    if (millis !== undefined) return millis;
    throw new Errors.CLIError(`Expected a duration such as 30s or 2m but received: ${input}`);
  },
});

/** May be given several times, with one value each. */
export const REPEATED = { multiple: true, multipleNonGreedy: true } as const;
/** Repeatable, and split at commas. */
export const LIST = { ...REPEATED, delimiter: "," } as const;

export function filesFlag(summary: string): Interfaces.OptionFlag<string[] | undefined> {
  return Flags.string({
    char: "f",
    multiple: true,
    allowStdin: false,
    helpValue: "PATH",
    helpGroup: "INPUT",
    summary,
  });
}

/** A shared flag, where it means something else or has another default. */
export function reworded<Flag extends object>(flag: Flag, summary: string): Flag {
  return { ...flag, summary };
}

const cluster = { helpGroup: "CLUSTER", exclusive: ["filename"] };

export const inputFlags = {
  filename: filesFlag(
    "Manifests, a dump or a snapshot: a file, a folder, or - for stdin. Without it, the live cluster",
  ),
  // Folders are always read to any depth, but kubectl's users type this by habit.
  recursive: Flags.boolean({ char: "R", hidden: true }),
  namespace: Flags.string({
    char: "n",
    helpValue: "NAME",
    helpGroup: "INPUT",
    summary: "Read only this namespace of the cluster. With -f: the namespace of objects that name none",
  }),
  "all-namespaces": Flags.boolean({
    char: "A",
    helpGroup: "CLUSTER",
    exclusive: ["namespace"],
    summary: "Read every namespace, which is the default",
  }),
  selector: Flags.string({
    ...cluster,
    char: "l",
    helpValue: "LABELS",
    summary: "Read only the workloads with these labels",
  }),
  kubeconfig: Flags.string({ helpGroup: "CLUSTER", helpValue: "FILE", summary: "The kubeconfig to use" }),
  context: Flags.string({ ...cluster, helpValue: "NAME", summary: "The kubeconfig context to use" }),
  as: Flags.string({ ...cluster, helpValue: "USER", summary: "A user to impersonate" }),
  "as-group": Flags.string({
    ...cluster,
    ...REPEATED,
    dependsOn: ["as"],
    helpValue: "GROUP",
    summary: "A group to impersonate",
  }),
  "request-timeout": durationMillis({
    helpGroup: "CLUSTER",
    helpValue: "DURATION",
    summary: "The time to wait for each request, such as 30s; 0 is no limit",
  }),
};

export const priceFlags = {
  provider: Flags.string({
    helpGroup: "PRICE",
    helpValue: "aws|azure|gcp|linode",
    summary: "Default: that of the nodes or the catalog, else aws",
  }),
  region: Flags.string({
    helpGroup: "PRICE",
    helpValue: "NAME",
    summary: "Default: that of the nodes or the catalog, else the provider's usual one",
  }),
  catalog: Flags.string({
    ...REPEATED,
    helpGroup: "PRICE",
    helpValue: "FILE",
    summary: "A CSV price list to use instead of the embedded one",
  }),
  types: Flags.string({
    ...LIST,
    helpGroup: "PRICE",
    helpValue: "GLOB,…",
    summary: "Only these instance types",
  }),
  "exclude-types": Flags.string({
    ...LIST,
    helpGroup: "PRICE",
    helpValue: "GLOB,…",
    summary: "Not these instance types",
  }),
  offline: Flags.boolean({
    helpGroup: "PRICE",
    summary: "Never fetch the prices of a region that is missing. NODEMIX_OFFLINE=1 does the same",
  }),
  "source-url": Flags.string({
    helpGroup: "PRICE",
    helpValue: "URL",
    env: "NODEMIX_SOURCE_URL",
    summary: "Fetch prices from this mirror instead of the vendors",
  }),
};

/** In place of the single provider and region, for commands that take several. */
export const placesFlags = {
  provider: Flags.string({
    ...LIST,
    helpGroup: "PRICE",
    helpValue: "NAME[:REGION],…",
    summary: "aws, azure, gcp or linode; each in its usual region unless one is named",
  }),
  region: Flags.string({
    ...LIST,
    helpGroup: "PRICE",
    helpValue: "[PROVIDER:]NAME,…",
    summary: "Each goes to the provider whose regions are spelt like it",
  }),
};
