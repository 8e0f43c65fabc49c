import { Worker } from "node:worker_threads";
import type { Advice, AdviseOptions, Catalog, Snapshot } from "@nodemix/core";

export interface Question {
  snapshot: Snapshot;
  catalog: Catalog;
  options: AdviseOptions;
}

export interface SolverRequest extends Question {
  /** In the milliseconds of `Date.now()`. */
  deadline: number;
  wantsInterim: boolean;
}

export interface SolverMessage {
  advice: Advice;
  isFinal: boolean;
}

/** The time that the worker gets after the limit to finish its result, before its last interim one is taken. */
const GRACE_MILLIS = 750;
const LONGEST_TIMER_MILLIS = 2 ** 31 - 1;

/** A worker for one question. Create it early: it loads while the input is being read. */
export class Solver {
  readonly #worker = new Worker(new URL("worker.js", import.meta.url));
  readonly #failure = new Promise<never>((_, reject) => this.#worker.once("error", reject));

  constructor() {
    // The failure is reported by `advise`, if it comes to that.
    this.#failure.catch(() => {});
  }

  /** Past the time limit it returns the best plan so far, or the first one if there is none yet. */
  async advise(
    question: Question,
    timeLimitSeconds: number | undefined,
    onInterim?: (advice: Advice) => void,
  ): Promise<Advice> {
    const limitMillis = (timeLimitSeconds ?? Number.POSITIVE_INFINITY) * 1000;
    const request: SolverRequest = {
      ...question,
      deadline: Date.now() + limitMillis,
      wantsInterim: onInterim !== undefined || timeLimitSeconds !== undefined,
    };
    this.#worker.postMessage(request);

    const result = new Promise<Advice>((resolve) => {
      let latest: Advice | undefined;
      let isOverdue = false;
      const settleIfOverdue = (): void => {
        if (latest && isOverdue) resolve({ ...latest, plan: { ...latest.plan, timedOut: true } });
      };
      this.#worker.on("message", ({ advice, isFinal }: SolverMessage) => {
        if (isFinal) return resolve(advice);
        latest = advice;
        onInterim?.(advice);
        settleIfOverdue();
      });
      const expire = (): void => {
        isOverdue = true;
        settleIfOverdue();
      };
      setTimeout(expire, Math.min(limitMillis + GRACE_MILLIS, LONGEST_TIMER_MILLIS)).unref();
    });
    return Promise.race([result, this.#failure]);
  }

  close(): void {
    this.#worker.unref();
    void this.#worker.terminate();
  }
}
