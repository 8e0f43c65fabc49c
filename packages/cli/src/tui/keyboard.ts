/** Whether there is someone to talk to. This file loads on every run, so it must not import ink. */
import { openSync } from "node:fs";
import { isatty, ReadStream } from "node:tty";

const STDIN_NAMES = ["-", "/dev/stdin"];

/** Undefined where the result should be printed instead. It leaves stdin untouched, for a login helper. */
export function findKeyboard(inputs: string[] = []): (() => ReadStream) | undefined {
  const { env } = process;
  const isCi = [env.CI, env.CONTINUOUS_INTEGRATION].some(
    (value) => value !== undefined && value !== "0" && value !== "false",
  );
  if (!isatty(1) || isCi || env.TERM === "dumb") return undefined;
  if (!inputs.some((input) => STDIN_NAMES.includes(input)))
    return isatty(0) ? () => process.stdin : undefined;
  try {
    const descriptor = openSync("/dev/tty", "r");
    return () => new ReadStream(descriptor);
  } catch {
    return undefined;
  }
}
