import { unique } from "../../model/collections.ts";
import type { PricedNode } from "../../model/priced-node.ts";
import type { Snapshot, Warning } from "../../model/snapshot.ts";
import { listOf } from "../../model/text.ts";
import type { Placed } from "../../scheduling/placement.ts";
import type { Task } from "../plan/task.ts";

export interface Result {
  task: Task;
  snapshot: Snapshot;
  today: Placed<PricedNode>[];
  placement: Placed<PricedNode>[];
}

export function about(code: string, all: string[], phrase: (list: string) => string): Warning | undefined {
  const subjects = unique(all);
  return subjects.length > 0 ? { code, message: phrase(listOf(subjects, 12)), subjects } : undefined;
}
