/** The tests of placement trust `recheck` to find a broken plan. Here it gets plans that break each rule. */
import { HOSTNAME } from "@nodemix/core/model/labels";
import { expect, test } from "vitest";
import { awayFrom, deployment, listOf, nextTo, node, spread, statefulSet } from "../support/objects.ts";
import { hostPort, withDisks } from "../support/placement-objects.ts";
import { recheck } from "../support/recheck.ts";

const web = (options) => [deployment("web", { replicas: 2, ...options })];

/** Of a plan with two nodes, and two pods of the first object on the first of them. */
function faultsOf(objects, taints = []) {
  const { items } = JSON.parse(listOf(objects));
  const nodes = [{ [`default/${items[0].kind}/web`]: 2 }, {}].map((pods) => ({ pods, allocatable: {} }));
  return recheck(items, { plan: { nodes }, unschedulable: [] }, [node("a", { taints }), node("b")]);
}

test("a sound plan has no faults", () => {
  expect(faultsOf(web())).toEqual([]);
});

test.each([
  ["neither placed nor reported", web({ replicas: 3 })],
  ["a lacks cpu", web({ cpu: "1" })],
  ["its node affinity", web({ nodeSelector: { disk: "ssd" } })],
  ["its tolerations", web(), [{ key: "team", effect: "NoSchedule" }]],
  ["its host ports", web({ ports: hostPort(80) })],
  ["its anti-affinity", web({ affinity: awayFrom("web") })],
  ["its affinity", web({ affinity: nextTo("db") })],
  ["its topology spread", web({ topologySpreadConstraints: spread("web", HOSTNAME) })],
  ["its volume's zone", withDisks(statefulSet("web", { replicas: 2 }), ["us-east-1a", "us-east-1b"])],
])('a broken plan is reported with "%s"', (fault, objects, taints) => {
  expect(faultsOf(objects, taints)).toEqual([expect.stringContaining(fault)]);
});
