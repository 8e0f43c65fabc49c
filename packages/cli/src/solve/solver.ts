import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Advice } from "@nodemix/core";
import type { Half } from "@nodemix/core/model/half";
import type { InputOf, InterimOf, JobMessage, JobName, JobRequest, Question, ResultOf } from "./jobs.ts";

/** The time that the worker gets after the limit to finish its result, before its last interim one is taken. */
const GRACE_MILLIS = 750;
const LONGEST_TIMER_MILLIS = 2 ** 31 - 1;

/** A worker for one question. Create it early: it loads while the input is being read. */
export class Solver {
  onExplaining?: (solvesLeft: number) => void;
  readonly #worker = new Worker(new URL("worker.js", import.meta.url));
  readonly #failure = new Promise<never>((_, reject) => this.#worker.once("error", reject));
  #partner: Solver | undefined;
  #half: Half | undefined;

  constructor() {
    // The failure is reported by `run`, if it comes to that.
    this.#failure.catch(() => {});
  }

  /** The job learns of the time limit through `isOutOfTime`. */
  run<Name extends JobName>(
    name: Name,
    input: InputOf<Name>,
    timeLimitSeconds = Number.POSITIVE_INFINITY,
    onInterim?: (interim: InterimOf<Name>) => void,
  ): Promise<ResultOf<Name>> {
    const deadline = Date.now() + timeLimitSeconds * 1000;
    this.#worker.postMessage({
      name,
      input,
      deadline,
      wantsInterim: Boolean(onInterim),
      half: this.#half,
    } satisfies JobRequest);
    const result = new Promise<ResultOf<Name>>((resolve) =>
      this.#worker.on("message", (message: JobMessage<Name>) => {
        if ("result" in message) resolve(message.result);
        else if ("interim" in message) onInterim?.(message.interim);
        else this.onExplaining?.(message.solvesLeft);
      }),
    );
    return Promise.race([result, this.#failure]);
  }

  /** Like `run`, but a job that overruns the limit gives its last interim result, or its first if there is none yet. */
  runWithin<Name extends JobName>(
    name: Name,
    input: InputOf<Name>,
    timeLimitSeconds = Number.POSITIVE_INFINITY,
    onInterim?: (interim: InterimOf<Name>) => void,
    asOverdue = (interim: InterimOf<Name>): InterimOf<Name> => interim,
  ): Promise<ResultOf<Name> | InterimOf<Name>> {
    return new Promise((resolve, reject) => {
      let latest: InterimOf<Name> | undefined;
      let isOverdue = false;
      const settleIfOverdue = (): void => {
        if (latest && isOverdue) resolve(asOverdue(latest));
      };
      const keep = (interim: InterimOf<Name>): void => {
        latest = interim;
        onInterim?.(interim);
        settleIfOverdue();
      };
      const expire = (): void => {
        isOverdue = true;
        settleIfOverdue();
      };
      this.run(name, input, timeLimitSeconds, keep).then(resolve, reject);
      setTimeout(expire, Math.min(timeLimitSeconds * 1000 + GRACE_MILLIS, LONGEST_TIMER_MILLIS)).unref();
    });
  }

  /** Past the time limit it returns the best plan so far. */
  advise(
    question: Question,
    timeLimitSeconds?: number,
    onInterim?: (advice: Advice) => void,
  ): Promise<Advice> {
    return this.runWithin("advise", question, timeLimitSeconds, onInterim, (advice) => ({
      ...advice,
      plan: { ...advice.plan, timedOut: true },
    }));
  }

  /** Where there is a second core, a second worker does half of a job that knows of halves. */
  async inHalves<Result>(
    work: (solver: Solver) => Promise<Result>,
    join: (halves: Result[]) => Result,
  ): Promise<Result> {
    if (availableParallelism() < 2) return work(this);
    this.#partner = new Solver();
    [this.#half, this.#partner.#half] = [0, 1];
    return join(await Promise.all([this, this.#partner].map(work)));
  }

  close(): void {
    this.#partner?.close();
    this.#worker.unref();
    void this.#worker.terminate();
  }
}

/** Runs one job in a worker of its own. */
export async function solve<Name extends JobName>(
  name: Name,
  input: InputOf<Name>,
  timeLimitSeconds?: number,
  onInterim?: (interim: InterimOf<Name>) => void,
): Promise<ResultOf<Name>> {
  const solver = new Solver();
  return solver.run(name, input, timeLimitSeconds, onInterim).finally(() => solver.close());
}
