/** The thread that solves, so that the main one can always answer Ctrl-C and keep the time limit. */
import { parentPort } from "node:worker_threads";
import { advise } from "@nodemix/core/advise/advise";
import type { SolverMessage, SolverRequest } from "./solver.ts";

const post = (message: SolverMessage): void => parentPort?.postMessage(message);

parentPort?.once("message", async ({ snapshot, catalog, options, deadline, wantsInterim }: SolverRequest) => {
  const advice = await advise(snapshot, catalog, options, {
    isOutOfTime: () => Date.now() >= deadline,
    onInterim: wantsInterim ? (interim) => post({ advice: interim, isFinal: false }) : undefined,
  });
  post({ advice, isFinal: true });
});
