/** The thread that parses manifests and solves, so that the server's own thread always answers at once. */
import { parentPort } from "node:worker_threads";
import { analyze } from "@nodemix/core/check/analysis/analyze";
import { readWorkloads } from "@nodemix/core/check/project/workloads";
import { messageOf } from "@nodemix/core/model/errors";
import type { Job, Reply } from "./background.ts";

const post = (reply: Reply): void => parentPort?.postMessage(reply);

parentPort?.on("message", async (job: Job) => {
  try {
    const result =
      job.kind === "read"
        ? await readWorkloads(job.source, job.mayRender)
        : await analyze(job.question, (interim) => post({ interim }));
    post({ result });
  } catch (error) {
    post({ error: messageOf(error) });
  }
});
