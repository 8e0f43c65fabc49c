/** The command that gives a plan again, ready to paste into a shell. */
import { isDeepStrictEqual } from "node:util";
import { printable } from "../render/text.ts";

type Values = Record<string, unknown>;

export interface Invocation {
  definitions: Record<string, { type: string; char?: string; delimiter?: string }>;
  /** The flags as they were typed, in order. */
  typed: { flag: string; input: string }[];
  /** Their values, without those of the project file. */
  given: Values;
  /** With those of the project file. */
  start: Values;
  hasProject: boolean;
}

const PROJECT_FLAGS = ["config", "cluster-name"];

export function commandLine(invocation: Invocation, flags: Values): string {
  const { definitions, typed, given, start, hasProject } = invocation;
  const names = Object.keys(definitions);
  const changed = names.filter((name) => !isDeepStrictEqual(flags[name], start[name]));
  const fromProject = names.filter((name) => !isDeepStrictEqual(given[name], start[name]));
  // No flag unsets an option of the project file, and one that was typed may hide such an option.
  const leavesProject = hasProject && changed.some((name) => flags[name] === undefined);
  const spelled = leavesProject
    ? names.filter((name) => changed.includes(name) || fromProject.includes(name))
    : changed;

  const wordsOf = (name: string, input: string): string[] => {
    const { type, char } = definitions[name];
    const flag = char ? `-${char}` : `--${name}`;
    if (type === "boolean") return [flag];
    return /^-./.test(input) ? [`--${name}=${input}`] : [flag, input];
  };
  const inputsOf = (name: string): string[] => {
    const values = [flags[name] ?? []]
      .flat()
      .filter((value) => value !== false)
      .map(String);
    const { delimiter } = definitions[name];
    if (!delimiter || values.length === 0) return values;
    return [values.map((value) => value.replaceAll(delimiter, `\\${delimiter}`)).join(delimiter)];
  };
  const kept = typed.filter(
    ({ flag }) => !spelled.includes(flag) && !(leavesProject && PROJECT_FLAGS.includes(flag)),
  );
  const words = [
    ...kept.flatMap(({ flag, input }) => wordsOf(flag, input)),
    ...(leavesProject ? ["--no-config"] : []),
    ...spelled.flatMap((name) => inputsOf(name).flatMap((input) => wordsOf(name, input))),
  ];
  return ["kubectl nodemix advise", ...words.map(quoted)].join(" ");
}

/** For POSIX shells. Control characters take the `$'…'` form, so that the terminal never sees them. */
function quoted(word: string): string {
  if (/^[\w@%+:,./-][\w@%+:,./=-]*$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  const escaped = Array.from(Buffer.from(word), (byte) =>
    /[\w ./-]/.test(String.fromCharCode(byte))
      ? String.fromCharCode(byte)
      : `\\${byte.toString(8).padStart(3, "0")}`,
  );
  return `$'${escaped.join("")}'`;
}
