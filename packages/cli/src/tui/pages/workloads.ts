import type { Advice } from "@nodemix/core";
import { monthly, percent } from "../../render/text.ts";
import { STYLES, span } from "../line.ts";
import { costColumn, countColumn, cpuColumn, memoryColumn } from "./columns.ts";
import type { Table } from "./page.ts";

type Charged = Advice["bill"]["workloads"][number];

export function workloadsTable({ bill, plan }: Advice): Table<Charged> {
  const withPods = new Set<string>();
  for (const { pods } of plan.nodes) for (const id in pods) withPods.add(id);
  const known = plan.hourlyCost === null ? " that is known" : "";
  return {
    rows: bill.workloads,
    empty: "The plan holds no workload.",
    summary: [
      span(
        `Of the ${monthly(plan.knownHourlyCost)} a month${known}, ${monthly(bill.idle.hourlyCost)} (${percent(bill.idle.share)}) pays for room that no pod requests.`,
        STYLES.faint,
      ),
    ],
    columns: [
      { title: "NAMESPACE", text: ({ namespace }) => namespace },
      { title: "WORKLOAD", text: ({ name }) => name },
      { title: "KIND", text: ({ kind }) => kind, rank: 3 },
      countColumn("PODS", ({ pods }) => pods),
      { ...cpuColumn(({ requests }: Charged) => requests.cpuMillis), rank: 1 },
      { ...memoryColumn(({ requests }: Charged) => requests.memoryBytes), rank: 2 },
      costColumn(({ hourlyCost }) => hourlyCost),
      { title: "SHARE", share: ({ share }) => share, digits: 1, fullBar: bill.workloads.at(0)?.share },
    ],
    opens: ({ id }) => (withPods.has(id) ? { view: "Pods", workload: id } : undefined),
  };
}
