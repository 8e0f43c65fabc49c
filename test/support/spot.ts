/** Expiring nodes, and stand-ins for the clouds' programs. */
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { formatTime } from "@nodemix/core/model/time";
import { tempFolder } from "./cli.ts";
import { node } from "./objects.ts";

const PREEMPTIBLE = { "cloud.google.com/gke-preemptible": "true" };

/** Times are in epoch milliseconds. */
export function agedNode(
  name,
  {
    createdAt = undefined,
    readySince = undefined,
    annotations = {},
    providerID = undefined,
    labels = PREEMPTIBLE,
    ...rest
  } = {},
) {
  const object = node(name, { labels, ...rest });
  Object.assign(object.metadata, { annotations, creationTimestamp: createdAt && formatTime(createdAt) });
  object.spec.providerID = providerID;
  object.status.conditions[0].lastTransitionTime = readySince && formatTime(readySince);
  object.status.nodeInfo = { bootID: "first" };
  return object;
}

/** A folder to use as the whole PATH. Each program records its arguments, and prints its answer, or fails with a string. */
export function standIns(answers) {
  const script = (name, answer) => `#!${process.execPath}
    require("fs").appendFileSync(__dirname + "/calls", JSON.stringify(["${name}", ...process.argv.slice(2)]) + "\\n");
    const answer = ${JSON.stringify(answer)};
    if (typeof answer === "string") process.exitCode = (console.error(answer), 1);
    else console.log(JSON.stringify(answer));`;
  const programs = Object.entries(answers).map(([name, answer]) => [name, script(name, answer)]);
  const folder = tempFolder(Object.fromEntries(programs));
  for (const [name] of programs) chmodSync(join(folder, name), 0o755);
  const log = join(folder, "calls");
  const calls = () =>
    existsSync(log)
      ? readFileSync(log, "utf8")
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  return { folder, calls };
}

export const IN_A_GROUP = {
  metadata: {
    items: [{ key: "created-by", value: "projects/42/zones/us-central1-a/instanceGroupManagers/pool-grp" }],
  },
};
