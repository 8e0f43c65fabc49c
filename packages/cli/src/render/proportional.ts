import { unique } from "@nodemix/core/model/collections";
import { plural } from "@nodemix/core/model/text";
import type { Resizing } from "@nodemix/core/proportional/resizer";
import { printable, styled, table } from "./text.ts";

const STATES = {
  patched: "has been patched",
  differs: "differs. --apply, without --dry-run, patches it",
  unchanged: "has these values already",
};

export function renderResizing({ nodes, cores, containers, target }: Resizing): string {
  const rows = Object.entries(containers).flatMap(([name, { requests, limits }]) =>
    unique([requests, limits].flatMap(Object.keys)).map((resource) => [
      name,
      resource,
      requests[resource] ?? "-",
      limits[resource] ?? "-",
    ]),
  );
  const counts = Object.entries({ node: nodes, core: cores }).flatMap(([noun, count]) =>
    count === undefined ? [] : plural(count, noun),
  );
  const lines = [
    styled("bold", `For ${counts.join(" and ")}`),
    ...table([["CONTAINER", "RESOURCE", "REQUEST", "LIMIT"], ...rows], "llrr"),
    ...(target
      ? [printable(`${target.kind} ${target.namespace}/${target.name} ${STATES[target.state]}.`)]
      : []),
  ];
  return `${lines.join("\n")}\n`;
}
