/** Pools, then nodes, then pods. */

import type { Advice, PlanNode, Pool } from "@nodemix/core";
import { sumOf } from "@nodemix/core/model/collections";
import { typeText } from "@nodemix/core/model/figures";
import { plural } from "@nodemix/core/model/text";
import { describeTaint } from "@nodemix/core/scheduling/rules/taints";
import { BASELINE_TITLES } from "../../render/autoscalers.ts";
import { shareOfNode } from "../../render/fleets.ts";
import { percent } from "../../render/text.ts";
import { bar, gap, type Line, STYLES, span } from "../line.ts";
import type { Column } from "../table.ts";
import { costColumn, countColumn, cpuColumn, memoryColumn } from "./columns.ts";
import type { Address, Table } from "./page.ts";

const PLANNED = "Plan";
const GONE = "The plan has nothing here. Esc goes back.";

export const POOL_COLUMNS: Column<Pool>[] = [
  { title: "POOL", text: ({ name }) => name },
  { title: "TYPE", text: typeText },
  countColumn("NODES", ({ count }) => count),
  { ...cpuColumn(({ capacity }: Pool) => capacity.cpuMillis), title: "VCPU", rank: 1 },
  { ...memoryColumn(({ capacity }: Pool) => capacity.memoryBytes), rank: 2 },
  costColumn(({ hourlyPrice, count }) => hourlyPrice && hourlyPrice * count),
  { title: "ZONES", text: ({ zones }) => zones.join(","), rank: 3 },
  { title: "TAINTS", text: ({ taints }) => taints.map(describeTaint).join(","), rank: 4 },
];

export function poolsTable({ plan, current, baselines }: Advice): Table<Pool & { fleet: string }> {
  const of = (fleet: string, pools: Pool[] = []) => pools.map((pool) => ({ ...pool, fleet }));
  return {
    rows: [
      ...of(PLANNED, plan.pools),
      ...of("Today", current?.pools),
      ...baselines.flatMap(({ name, pools }) => of(BASELINE_TITLES[name].replace("Cluster ", ""), pools)),
    ],
    columns: [{ title: "FLEET", text: ({ fleet }) => fleet }, ...POOL_COLUMNS],
    styleOf: ({ fleet }) => (fleet === PLANNED ? STYLES.good : undefined),
    opens: ({ fleet, name }) => (fleet === PLANNED ? { view: "Nodes", pool: name } : undefined),
    typeOf: ({ instanceType }) => instanceType,
  };
}

interface NodeRow {
  node: PlanNode;
  pool: Pool;
}

function nodeRows({ plan }: Advice, address: Address): NodeRow[] {
  const pools = new Map(plan.pools.map((pool) => [pool.name, pool]));
  return plan.nodes.flatMap((node) => {
    const pool = pools.get(node.pool);
    const isWanted = (address.pool ?? node.pool) === node.pool && (address.node ?? node.name) === node.name;
    return pool && isWanted ? [{ node, pool }] : [];
  });
}

function fullness({ node, pool }: NodeRow, resource: string): number {
  return shareOfNode(node.requested[resource], pool, resource);
}

export function nodesTable(advice: Advice, address: Address): Table<NodeRow> {
  return {
    rows: nodeRows(advice, address),
    empty: GONE,
    columns: [
      { title: "NODE", text: ({ node }) => node.name },
      { title: "TYPE", text: ({ pool }) => pool.instanceType, rank: 2 },
      { title: "ZONE", text: ({ node }) => node.zone ?? "", rank: 1 },
      countColumn("PODS", ({ node }) => node.requested.pods),
      { title: "CPU", share: (row) => fullness(row, "cpuMillis") },
      { title: "MEMORY", share: (row) => fullness(row, "memoryBytes") },
      { ...costColumn(({ pool }: NodeRow) => pool.hourlyPrice), rank: 3 },
    ],
    opens: ({ node }) => ({ view: "Pods", node: node.name }),
    typeOf: ({ pool }) => pool.instanceType,
  };
}

interface PodRow extends NodeRow {
  workload: Advice["bill"]["workloads"][number];
}

const PLACE_COLUMNS: Column<PodRow>[] = [
  { title: "NODE", text: ({ node }) => node.name },
  { title: "ZONE", text: ({ node }) => node.zone ?? "", rank: 2 },
];

export function podsTable(advice: Advice, address: Address): Table<PodRow> {
  const workloads = new Map(advice.bill.workloads.map((workload) => [workload.id, workload]));
  const nodes = nodeRows(advice, address);
  const rows: PodRow[] = [];
  for (const { node, pool } of nodes) {
    for (const id of address.workload ? [address.workload] : Object.keys(node.pods)) {
      const workload = workloads.get(id);
      for (let left = node.pods[id]; workload && left > 0; left--) rows.push({ node, pool, workload });
    }
  }
  return {
    rows,
    empty: GONE,
    summary: address.node && nodes.length > 0 ? nodeSummary(nodes[0]) : undefined,
    columns: [
      { title: "NAMESPACE", text: ({ workload }) => workload.namespace },
      { title: "WORKLOAD", text: ({ workload }) => workload.name },
      { title: "KIND", text: ({ workload }) => workload.kind, rank: 3 },
      ...(address.node ? [] : PLACE_COLUMNS),
      cpuColumn(({ workload }) => workload.requests.cpuMillis / workload.pods),
      memoryColumn(({ workload }) => workload.requests.memoryBytes / workload.pods),
      {
        ...costColumn(
          ({ workload, pool }: PodRow) => pool.hourlyPrice && workload.hourlyCost / workload.pods,
        ),
        rank: 1,
      },
    ],
    opens: address.node ? undefined : ({ node }) => ({ view: "Pods", node: node.name }),
    typeOf: ({ pool }) => pool.instanceType,
  };
}

function nodeSummary(row: NodeRow): Line {
  const { node, pool } = row;
  const gauge = (title: string, resource: string): Line => [
    gap(2),
    span(`${title} `, STYLES.faint),
    span(`${percent(fullness(row, resource))} `),
    ...bar(fullness(row, resource), 5, STYLES.accent),
  ];
  const daemons = node.requested.pods - sumOf(Object.values(node.pods), Number);
  return [
    span(pool.instanceType, STYLES.strong),
    ...gauge("CPU", "cpuMillis"),
    ...gauge("memory", "memoryBytes"),
    span(`  with ${plural(daemons, "DaemonSet pod")}`, STYLES.faint),
  ];
}
