/** Runs the trade-offs in a worker, with a progress line. */
import type { Tradeoffs } from "@nodemix/core";
import { plural } from "@nodemix/core/model/text";
import { type RivalFlags, withRivals } from "../input/catalogs.ts";
import { Progress } from "../output/progress.ts";
import type { InputOf } from "./jobs.ts";
import { Solver } from "./solver.ts";

export async function solveTradeoffs<Name extends "tradeoffs" | "totalsTradeoffs">(
  name: Name,
  input: InputOf<Name>,
  timeLimitSeconds: number | undefined,
): Promise<Tradeoffs> {
  const [solver, progress] = [new Solver(), new Progress()];
  let steps = 0;
  const show = (): void => progress.showOrLog(`Solving… ${plural(++steps, "step")} done`);
  progress.show("Solving…");
  try {
    const { joinHalves } = await import("@nodemix/core/tradeoffs/explore");
    const work = (each: Solver): Promise<Tradeoffs> =>
      each.runWithin(name, input, timeLimitSeconds, show) as Promise<Tradeoffs>;
    return await solver.inHalves(work, joinHalves);
  } finally {
    progress.clear();
    solver.close();
  }
}

/** For a cluster, on the catalogs that the flags name or, if they name none, on the other clouds too. */
export async function tradeoffsWith(
  flags: RivalFlags & { "time-limit"?: number },
  question: InputOf<"tradeoffs">,
): Promise<Tradeoffs> {
  const catalogs = await withRivals(question.catalogs, flags, question.snapshot);
  return solveTradeoffs("tradeoffs", { ...question, catalogs }, flags["time-limit"]);
}
