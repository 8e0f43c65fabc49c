import { advise, nodeObjects } from "@nodemix/core";
import { sumOf, unique } from "@nodemix/core/model/collections";
import { expect } from "vitest";
import { listOf, snapshotOf } from "./objects.ts";
import { recheck } from "./recheck.ts";

/** Advises on these objects with no baseline and no floor on nodes, and fails unless `recheck` accepts the plan. */
export async function checkedAdvice(objects, catalog, options = {}) {
  const { items } = JSON.parse(listOf(objects.flat()));
  const advice = await advise(snapshotOf(items), catalog, {
    minNodes: 1,
    rollouts: 0,
    baselines: [],
    ...options,
  });
  const { items: nodes } = nodeObjects(advice.plan);
  expect(recheck(items, advice, nodes)).toEqual([]);

  const hosts = advice.plan.nodes.map((node, n) => ({
    ...node,
    type: advice.plan.pools.find(({ name }) => name === node.pool).instanceType,
    labels: nodes[n].metadata.labels,
    taints: nodes[n].spec.taints ?? [],
    count: (name) => sumOf(Object.entries(node.pods), ([id, count]) => (id.endsWith(`/${name}`) ? count : 0)),
  }));
  const hostsOf = (name) => hosts.filter(({ count }) => count(name) > 0);
  return {
    ...advice,
    hosts,
    hostsOf,
    /** One entry for each node. */
    types: hosts.map(({ type }) => type).sort(),
    zonesOf: (name) => unique(hostsOf(name).map(({ zone }) => zone)).sort(),
    warning: (code) => advice.warnings.find((each) => each.code === code),
  };
}
