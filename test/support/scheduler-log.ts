/** Reads the real scheduler's verdicts from its log. */
import { readFileSync } from "node:fs";

/** The flags that make kube-scheduler log each attempt with the total score of every feasible node. */
export const LOG_SCORES = { vmodule: "schedule_one=10" };

/**
 * The attempts to place pods whose names start with `prefix`, in order. Each has `scores` by node name, and
 * `node`: where the pod went, null if nowhere, or undefined while that is open. A lone feasible node gets no score.
 */
export function attemptsIn(logFile, prefix) {
  const attempts = [];
  const latest = new Map();
  const lines = readFileSync(logFile, "utf8").matchAll(
    new RegExp(`\\] "(.*?)" pod="\\w+/(${prefix}.*?)"(.*)\n`, "g"),
  );
  for (const [, message, pod, fields] of lines) {
    const node = / node="(.*?)"/.exec(fields)?.[1];
    if (message === "Attempting to schedule pod") {
      latest.set(pod, { pod, scores: {}, node: undefined });
      attempts.push(latest.get(pod));
    } else if (message === "Calculated node's final score for pod") {
      latest.get(pod).scores[node] = Number(/ score=(\d+)/.exec(fields)[1]);
    } else if (message === "Successfully bound pod to node") latest.get(pod).node = node;
    else if (message.startsWith("Unable to schedule pod")) latest.get(pod).node = null;
  }
  return attempts;
}
