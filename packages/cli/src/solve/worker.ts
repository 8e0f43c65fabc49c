/** The thread that solves, so that the main one can always answer Ctrl-C and keep the time limit. */
import { parentPort } from "node:worker_threads";
import { JOBS, type JobHooks, type JobRequest } from "./jobs.ts";

parentPort?.once("message", async ({ name, input, deadline, wantsInterim, half }: JobRequest) => {
  const job = JOBS[name] as (input: unknown, hooks: JobHooks<unknown>) => Promise<unknown>;
  const result = await job(input, {
    half,
    isOutOfTime: () => Date.now() >= deadline,
    onExplaining: (solvesLeft) => parentPort?.postMessage({ solvesLeft }),
    onInterim: wantsInterim ? (interim) => parentPort?.postMessage({ interim }) : undefined,
  });
  parentPort?.postMessage({ result });
});
