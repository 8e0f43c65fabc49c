import { Worker } from "node:worker_threads";
import type { Analysis, Question } from "@nodemix/core/check/analysis/analyze";
import type { WorkloadFiles, Workloads } from "@nodemix/core/check/project/workloads";

export type Job =
  { kind: "read"; source: WorkloadFiles; mayRender: boolean } | { kind: "analyze"; question: Question };
export type Reply = { interim: Analysis } | { result: Workloads | Analysis } | { error: string };

/** A worker that runs one job at a time. It stays warm between jobs, and is only replaced to cancel one. */
export class Background {
  #worker = this.#start();
  #onReply: ((reply: Reply) => void) | undefined;

  read(source: WorkloadFiles, mayRender: boolean, signal: AbortSignal): Promise<Workloads> {
    return this.#run({ kind: "read", source, mayRender }, signal);
  }

  analyze(
    question: Question,
    signal: AbortSignal,
    onInterim: (analysis: Analysis) => void,
  ): Promise<Analysis> {
    return this.#run({ kind: "analyze", question }, signal, onInterim);
  }

  close(): void {
    void this.#worker.terminate();
  }

  #run<T>(job: Job, signal: AbortSignal, onInterim?: (analysis: Analysis) => void): Promise<T> {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const cancel = (): void => {
        this.#replace();
        reject(signal.reason);
      };
      signal.addEventListener("abort", cancel);
      this.#onReply = (reply) => {
        if ("interim" in reply) return onInterim?.(reply.interim);
        signal.removeEventListener("abort", cancel);
        if ("error" in reply) reject(new Error(reply.error));
        else resolve(reply.result as T);
      };
      this.#worker.postMessage(job);
    });
  }

  #replace(): void {
    this.close();
    this.#worker = this.#start();
  }

  #start(): Worker {
    // With its own stdout, nothing that it prints can get into the protocol's stream.
    const worker = new Worker(new URL("analysis-worker.js", import.meta.url), { stdout: true });
    let hasAnswered = false;
    worker.on("message", (reply: Reply) => {
      hasAnswered = true;
      if (worker === this.#worker) this.#onReply?.(reply);
    });
    worker.on("error", (error) => {
      if (worker !== this.#worker) return;
      this.#onReply?.({ error: error.message });
      // One that cannot even load would fail again at once.
      if (hasAnswered) this.#replace();
    });
    worker.unref();
    return worker;
  }
}
