/** `advise` on a terminal: read, let the user explore, then print where they ended up. */
import type { ReadStream } from "node:tty";
import { NO_CONFIG } from "@nodemix/core/check/project/config";
import { listOf } from "@nodemix/core/model/text";
import { EXIT_FINDINGS } from "../failure.ts";
import { optionsOf } from "../plan-flags.ts";
import { configOf } from "../project.ts";
import { readQuestion } from "../question.ts";
import { Solver } from "../solver.ts";
import type { Invocation } from "./command-line.ts";
import { Controller } from "./controller.ts";
import { printOutcome } from "./outcome.ts";
import { Session, type Solving } from "./session.ts";
import { show } from "./show.tsx";
import type { ViewFlags } from "./what-ifs.ts";

const EXIT_INTERRUPTED = 130;

export async function runView(
  typed: Omit<Invocation, "start" | "hasProject"> & { given: ViewFlags },
  start: ViewFlags,
  openKeyboard: () => ReadStream,
): Promise<void> {
  // The next worker always loads ahead, so that a what-if starts at once.
  let spare = new Solver();
  try {
    // On the user's own screen, where a login helper can prompt.
    const { snapshot, catalog, poolFiles } = await readQuestion(start);
    const hasProject = (await configOf(typed.given)) !== NO_CONFIG;
    const solving: Solving = (flags, signal, onInterim) => {
      const solver = spare;
      spare = new Solver();
      signal.addEventListener("abort", () => solver.close());
      return solver.advise({ snapshot, catalog, options: optionsOf(flags) }, flags["time-limit"], onInterim);
    };
    const session = new Session(start, solving);
    const controller = new Controller(
      { source: await sourceOf(start), snapshot, catalog, poolFiles },
      session,
    );
    session.ask();
    const isInterrupt = await show(controller, openKeyboard()).finally(() => session.stop());
    printOutcome(session.answer, { ...typed, start, hasProject });
    if (isInterrupt || !session.answer) process.exitCode = EXIT_INTERRUPTED;
    else if (session.answer.advice.unschedulable.length > 0) process.exitCode = EXIT_FINDINGS;
  } finally {
    spare.close();
  }
}

async function sourceOf(flags: ViewFlags): Promise<string> {
  const names = flags.filename?.map((name) => (name === "-" ? "stdin" : name));
  if (names) return listOf(names, 2);
  const { findTarget } = await import("@nodemix/core/read/cluster/kubeconfig");
  return (await findTarget(flags, process.env)).context ?? "this cluster";
}
