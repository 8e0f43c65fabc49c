/** Shell completion, from the commands' own definitions. It contacts no cluster and no price source. */
import { groupBy, unique } from "@nodemix/core/model/collections";
import { DEFAULT_COMMAND } from "./default-command.ts";

interface FlagDefinition {
  type: string;
  char?: string;
  summary?: string;
  hidden?: boolean;
  multiple?: boolean;
  allowNo?: boolean;
  delimiter?: string;
  options?: readonly string[];
  helpValue?: string | string[];
}

type FlagDefinitions = Record<string, FlagDefinition>;
type Commands = Record<string, { summary?: string; hidden?: boolean; flags?: FlagDefinitions }>;

interface Candidate {
  word: string;
  meaning?: string;
}

const HELP: FlagDefinitions = {
  help: { type: "boolean", char: "h", summary: "Show the flags and examples" },
};

/** The last word is the one being typed, and may be empty. "files" leaves the matter to the shell. */
export async function complete(commands: Commands, words: string[]): Promise<Candidate[] | "files"> {
  const [typed, before] = [words.at(-1) ?? "", words.slice(0, -1)];
  const firstFlag = before.findIndex((word) => word.startsWith("-"));
  const path = firstFlag < 0 ? before : before.slice(0, firstFlag);
  const id = path.join(":") || DEFAULT_COMMAND;
  const flags: FlagDefinitions = { ...(Object.hasOwn(commands, id) ? commands[id].flags : {}), ...HELP };

  const [, joinedFlag, joinedValue] = /^(-[^=]+)=(.*)$/.exec(typed) ?? [];
  const awaited = flagNamed(flags, joinedFlag ?? before.at(-1));
  if (awaited && flags[awaited].type === "option")
    return valuesOf(awaited, flags[awaited], joinedValue ?? typed);

  const next = firstFlag < 0 && !typed.startsWith("-") ? commandsUnder(commands, path) : [];
  return (next.length > 0 ? next : unusedFlags(flags, before)).filter(({ word }) => word.startsWith(typed));
}

function flagNamed(flags: FlagDefinitions, word = ""): string | undefined {
  return Object.keys(flags).find((name) => word === `--${name}` || word === `-${flags[name].char}`);
}

function commandsUnder(commands: Commands, path: string[]): Candidate[] {
  const prefix = path.map((word) => `${word}:`).join("");
  const ids = Object.keys(commands).filter((id) => id.startsWith(prefix) && !commands[id].hidden);
  const byWord = groupBy(ids, (id) => id.split(":")[path.length]);
  return Array.from(byWord, ([word, members]) => ({
    word,
    meaning: commands[prefix + word]?.summary ?? members.map((id) => id.split(":").at(-1)).join(", "),
  }));
}

function unusedFlags(flags: FlagDefinitions, before: string[]): Candidate[] {
  const used = before.map((word) => flagNamed(flags, word.split("=")[0]));
  return Object.entries(flags)
    .filter(([name, { hidden, multiple }]) => !hidden && (multiple || !used.includes(name)))
    .flatMap(([name, { char, allowNo, summary }]) =>
      [`--${name}`, ...(allowNo ? [`--no-${name}`] : []), ...(char ? [`-${char}`] : [])].map((word) => ({
        word,
        meaning: summary,
      })),
    );
}

async function valuesOf(name: string, flag: FlagDefinition, typed: string): Promise<Candidate[] | "files"> {
  const placeholder = String(flag.helpValue);
  if (/\b(FILE|PATH|FOLDER|DIR)\b/.test(placeholder)) return "files";
  const values = flag.options ?? (await openValues(name, placeholder));
  // In a list only the last item is being typed, but the shell replaces the whole word.
  const chosen = flag.delimiter ? typed.split(flag.delimiter).slice(0, -1) : [];
  return values
    .filter((value) => !chosen.includes(value))
    .map((value) => ({ word: [...chosen, value].join(flag.delimiter) }))
    .filter(({ word }) => word.startsWith(typed));
}

/** For flags that take any text, but have some likely values. */
async function openValues(name: string, placeholder: string): Promise<string[]> {
  if (/^[a-z]+(\|[a-z]+)+$/.test(placeholder)) return placeholder.split("|");
  if (name === "context") {
    const { contextNames } = await import("@nodemix/core/read/cluster/kubeconfig");
    // A broken kubeconfig is for the command to report.
    return contextNames(process.env).catch(() => []);
  }
  const isType = /^(TYPE|GLOB)\b/.test(placeholder);
  if (!isType && name !== "region") return [];
  const { EMBEDDED_PROVIDERS, embeddedCatalogs } = await import("@nodemix/core/catalog/embedded");
  const catalogs = (await Promise.all(EMBEDDED_PROVIDERS.map(embeddedCatalogs))).flat();
  return unique(
    catalogs.flatMap(({ types, region }) => (isType ? types.map((type) => type.name) : (region ?? []))),
  );
}
