export const DEFAULT_COMMAND = "advise";

/** The arguments as oclif should see them: with the default command, unless help or the version is asked for. */
export function withCommand(args: string[]): string[] {
  const [first = "-", ...rest] = args;
  if (first === "help") return [...rest, "--help"];
  const lacksCommand = first.startsWith("-") && !["-h", "--help", "--version"].includes(first);
  return lacksCommand ? [DEFAULT_COMMAND, ...args] : args;
}
