/** Cuts the way to a target into stages, each of which holds in several runs of the scheduler model. */
import { sumOf, totalOf, unique } from "../model/collections.ts";
import { CPU, MEMORY, POD_SLOTS } from "../scheduling/roster.ts";
import type { NewNode } from "./groups.ts";
import { type Failure, type Move, nodesBefore, Rehearsal } from "./rehearsal.ts";
import type { Start } from "./start.ts";
import type { Family, Target } from "./target.ts";

export interface Step extends Move {
  add: NewNode[];
}

interface Route {
  steps: Step[];
  /** The nodes that could not be drained, each with the pod that found no place. */
  stuck: Failure[];
}

interface Staging {
  maxChanges: number | undefined;
  /** How far the new nodes run ahead of the drains, as a share of the way. At 1, all of them come first. */
  lead: number;
  runs: number;
}

/** Changes with the same `batch` make one stage where there is no budget. */
type Change = { batch: number } & ({ add: NewNode } | { drain: number; isRetry?: boolean });

export function routeTo(start: Start, target: Target, { maxChanges, lead, runs }: Staging): Route {
  const nodes = nodesBefore(
    start,
    target.families.flatMap(({ leaving }) => leaving),
  );
  const rehearsals = Array.from({ length: runs }, (_, seed) => new Rehearsal(start, nodes, seed));
  const queue = new Queue(changesOf(start, target.families, lead), target.reserve, maxChanges);
  const route: Route = { steps: [], stuck: [] };

  for (let step = queue.peek(); step; step = queue.peek()) {
    const failures = attemptInAll(rehearsals, step, queue.spares);
    if (failures.length === 0) {
      route.steps.push(step);
      queue.pop();
    } else if (!queue.hasten(failures)) {
      // Each node that stays makes room for the pods of others, so not all that failed have to.
      for (const failure of failures.slice(Math.floor(failures.length / 2)))
        if (!queue.postpone(failure.node)) route.stuck.push(failure);
    }
  }
  return route;
}

/** Keeps the step in every run, or in none. */
function attemptInAll(rehearsals: Rehearsal[], step: Step, spares: NewNode[]): Failure[] {
  for (const rehearsal of rehearsals) {
    const failures = rehearsal.attempt(step, spares);
    if (failures.length === 0) continue;
    for (const each of rehearsals) each.takeBack();
    return failures;
  }
  for (const rehearsal of rehearsals) rehearsal.keep(step);
  return [];
}

/** New nodes come at the pace at which the pods of their family leave the old ones. */
function changesOf({ roster, today }: Start, families: Family[], lead: number): Change[] {
  const changes = families.flatMap(({ leaving, add }, batch) => {
    const requested = (n: number, r: number): number => roster.requestOf(today[n].pods, r);
    const totals = [CPU, MEMORY, POD_SLOTS].map((r) => sumOf(leaving, (n) => requested(n, r)) || 1);
    const moved = [0, 0, 0];
    let added = 0;
    const addUpTo = (count: number): Change[] => {
      const due = add.slice(added, count);
      added += due.length;
      return due.map((node) => ({ batch, add: node }));
    };
    const paced = leaving.flatMap((n) => {
      for (const r of moved.keys()) moved[r] += requested(n, r);
      const shares = totals.map((total, r) => moved[r] / total);
      return [...addUpTo(Math.ceil((Math.max(...shares) + lead) * add.length)), { batch, drain: n }];
    });
    return [...paced, ...addUpTo(add.length)];
  });
  if (lead < 1) return changes;
  const together = changes.map((change) => ({ ...change, batch: 0 }));
  return [...together.filter((change) => "add" in change), ...together.filter((change) => "drain" in change)];
}

/** The changes that are still to be made. Those at its head are the next stage. */
class Queue {
  /** One of each kind of node that the migration may add. */
  readonly spares: NewNode[];
  readonly #reserve: NewNode[];

  constructor(
    private readonly changes: Change[],
    reserve: NewNode[],
    private readonly maxChanges: number | undefined,
  ) {
    this.#reserve = [...reserve];
    this.spares = unique([...changes.flatMap((change) => ("add" in change ? [change.add] : [])), ...reserve]);
  }

  peek(): Step | undefined {
    const head = this.changes.slice(0, this.#headLength());
    const add = head.flatMap((change) => ("add" in change ? [change.add] : []));
    const drain = head.flatMap((change) => ("drain" in change ? [change.drain] : []));
    return head.length > 0 ? { add, drain } : undefined;
  }

  pop(): void {
    this.changes.splice(0, this.#headLength());
  }

  /** Brings forward a node for each failure that a later one would cure. False if there is none. */
  hasten(failures: Failure[]): boolean {
    const { changes } = this;
    const [{ batch }, behindHead] = [changes[0], this.#headLength()];
    const hastened = failures.flatMap(({ cures }): Change[] => {
      const later = changes.findIndex(
        (change, at) => at >= behindHead && "add" in change && cures.includes(change.add),
      );
      if (later >= 0) return [{ ...changes.splice(later, 1)[0], batch }];
      const reserved = this.#reserve.findIndex((node) => cures.includes(node));
      return reserved < 0 ? [] : [{ batch, add: this.#reserve.splice(reserved, 1)[0] }];
    });
    changes.unshift(...hastened);
    return hastened.length > 0;
  }

  /** Other drains may clear the way, so a node gets a second try at the end. False if it has had that. */
  postpone(node: number): boolean {
    const at = this.changes.findIndex((change) => "drain" in change && change.drain === node);
    const [change] = this.changes.splice(at, 1);
    if ("isRetry" in change) return false;
    this.changes.push({ batch: -1, drain: node, isRetry: true });
    return true;
  }

  #headLength(): number {
    const { changes, maxChanges } = this;
    const next = maxChanges ?? changes.findIndex(({ batch }) => batch !== changes[0].batch);
    return next < 0 ? changes.length : next;
  }
}

export interface Replay {
  tried: number;
  held: number;
  /** For each step, in an average run. */
  evictions: number[];
  /** Of the pods that had no node. */
  placedPods: number;
}

const FIRST_FRESH_SEED = 1_000_000;

/** Plays the finished steps on seeds that the staging never saw. */
export function replay(start: Start, steps: Step[], runs: number): Replay {
  const nodes = nodesBefore(
    start,
    steps.slice(1).flatMap(({ drain }) => drain),
  );
  const result: Replay = { tried: runs, held: 0, evictions: steps.map(() => 0), placedPods: 0 };
  for (let run = 0; run < runs; run++) {
    const rehearsal = new Rehearsal(start, nodes, FIRST_FRESH_SEED + run);
    const failures = sumOf(steps, (step, index) => {
      const { length } = rehearsal.attempt(step);
      rehearsal.keep(step);
      result.evictions[index] += rehearsal.evictions / runs;
      return length;
    });
    result.held += Number(failures === 0);
    result.placedPods = totalOf(start.waiting) - totalOf(rehearsal.waiting);
  }
  return result;
}
