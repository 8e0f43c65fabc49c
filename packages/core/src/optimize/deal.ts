/** Packs a load onto a given fleet: deal the pods out like cards, then trade until no node is over. */
import { increment, maxOf, minBy, range, sortBy, sumOf } from "../model/collections.ts";
import { pick, type Random, seededRandom } from "../model/random.ts";
import type { Budget } from "./context.ts";
import {
  type Bin,
  clashes,
  copiesIn,
  dot,
  type Load,
  type PackedNode,
  roomOf,
  type Shape,
  take,
} from "./problem.ts";

export interface Deal {
  /** One for each bin of the fleet, in its order. None is over its capacity. */
  nodes: PackedNode[];
  leftover: Load;
}

interface Hand extends PackedNode {
  /** Negative where the node is over. */
  room: number[];
  /** The penalty per unit over. It grows while the node stays over, which moves the trouble elsewhere. */
  weights: number[];
}

/** A pod chooses among the hands of one table, so that a deal's work grows with the pods and not with pods times nodes. */
const HANDS_PER_TABLE = 256;
const FEWEST_PODS_PER_TURN = 16;
const PARTNERS_PER_TRADE = 12;
const STEPS_PER_PARTNER = 10;
/** Attempts at a trade, since the number of overfull nodes last fell. */
const PATIENCE = 3000;
const WEIGHT_GROWTH = 1.3;

export function deal(fleet: Bin[], demand: Load, budget: Budget): Deal {
  if (fleet.length === 0) return { nodes: [], leftover: new Map(demand) };
  const scales = scalesOf(fleet);
  const hands = fleet.map(
    (bin): Hand => ({ bin, load: new Map(), room: [...bin.capacity], weights: [...scales] }),
  );
  const tableCount = Math.ceil(hands.length / HANDS_PER_TABLE);
  const tables = range(tableCount).map((t) => hands.filter((_, n) => n % tableCount === t));
  const leftover: Load = new Map();
  for (const shape of hardestFirst(demand, fleet, scales)) {
    increment(leftover, shape, dealShape(tables, shape, demand.get(shape) ?? 0, scales));
  }
  budget.spend(tables[0].length * demand.size);
  trade(hands, budget);
  for (const hand of hands) shed(hand, leftover, scales);
  const nodes = hands.map(({ bin, load }) => ({ bin, load }));
  topUp(nodes, leftover);
  return { nodes, leftover };
}

/** Moves pods from `waiting` into whatever room the nodes have, largest first. */
export function topUp(nodes: PackedNode[], waiting: Load): void {
  if (waiting.size === 0 || nodes.length === 0) return;
  const scales = scalesOf(nodes.map(({ bin }) => bin));
  const rooms = nodes.map(roomOf);
  for (const shape of sortBy(waiting.keys(), ({ size }) => -dot(size, scales))) {
    for (let n = 0; n < nodes.length && waiting.has(shape); n++) {
      const fitting = copiesIn(shape, rooms[n]);
      if (fitting === 0 || !welcomes(nodes[n], shape)) continue;
      const copies = Math.min(
        fitting,
        shape.limit - (nodes[n].load.get(shape) ?? 0),
        waiting.get(shape) ?? 0,
      );
      increment(nodes[n].load, shape, copies);
      increment(waiting, shape, -copies);
      take(rooms[n], shape, copies);
    }
  }
}

/** For each resource, one over the fleet's average capacity. */
function scalesOf(fleet: Bin[]): number[] {
  return fleet[0].capacity.map((_, r) => fleet.length / (sumOf(fleet, ({ capacity }) => capacity[r]) || 1));
}

/** Shapes that few nodes admit or that conflict come first, then the large ones. */
function hardestFirst(demand: Load, fleet: Bin[], scales: number[]): Shape[] {
  const bins = [...new Set(fleet)];
  const largestFirst = sortBy(demand.keys(), ({ size }) => -maxOf(size.keys(), (r) => size[r] * scales[r]));
  return sortBy(
    largestFirst,
    ({ access, conflicts }) =>
      sumOf(bins, ({ admits }) => Number(admits[access])) - Math.sign(conflicts.size) / 2,
  );
}

/** Every rule but capacity. `except` is a shape of which one pod is about to leave. */
function welcomes({ bin, load }: PackedNode, shape: Shape, except?: Shape): boolean {
  return (
    bin.admits[shape.access] &&
    (shape.limit === Number.POSITIVE_INFINITY || (load.get(shape) ?? 0) < shape.limit) &&
    !(shape.conflicts.size > 0 && clashes(shape, load, except && load.get(except) === 1 ? except : undefined))
  );
}

function move(hand: Hand, shape: Shape, copies: number): void {
  increment(hand.load, shape, copies);
  take(hand.room, shape, copies);
}

/** The tables take turns, first with the room that they have and then beyond it. Returns how many pods no node would have. */
function dealShape(tables: Hand[][], shape: Shape, count: number, scales: number[]): number {
  const perTurn = Math.max(FEWEST_PODS_PER_TURN, Math.ceil(count / tables.length));
  let left = count;
  for (const mayOverfill of [false, true]) {
    for (let passes = 0; left > 0 && passes < tables.length; ) {
      const table = tables.shift() as Hand[];
      tables.push(table);
      const dealt = dealAt(table, shape, Math.min(left, perTurn), scales, mayOverfill);
      passes = dealt > 0 ? 0 : passes + 1;
      left -= dealt;
    }
  }
  return left;
}

/** Each pod goes where the room is most like it. Returns how many were dealt. */
function dealAt(hands: Hand[], shape: Shape, count: number, scales: number[], mayOverfill: boolean): number {
  const taste = shape.size.map((size, r) => size * scales[r] ** 2);
  const scoreOf = (hand: Hand): number => {
    if (copiesIn(shape, mayOverfill ? hand.bin.capacity : hand.room) === 0 || !welcomes(hand, shape))
      return Number.NEGATIVE_INFINITY;
    // A shape with conflicts keeps to the nodes that it has already closed to others.
    const isLoyal = !mayOverfill && shape.conflicts.size > 0 && hand.load.has(shape);
    return dot(taste, hand.room) + (isLoyal ? 1e2 : 0);
  };
  const scores = hands.map(scoreOf);
  for (let dealt = 0; dealt < count; dealt++) {
    let best = 0;
    for (let n = 1; n < scores.length; n++) if (scores[n] > scores[best]) best = n;
    if (scores[best] === Number.NEGATIVE_INFINITY) return dealt;
    move(hands[best], shape, 1);
    scores[best] = scoreOf(hands[best]);
  }
  return count;
}

function isOver({ room }: Hand): boolean {
  return room.some((amount) => amount < 0);
}

/** Guided local search on the weighted overflow. With many nodes over, it gives up once their number stops falling. */
function trade(hands: Hand[], budget: Budget): void {
  const random = seededRandom(hands.length);
  let fewest = Number.POSITIVE_INFINITY;
  let stalled = 0;
  for (let over = hands.filter(isOver); over.length > 0 && hands.length > 1; over = hands.filter(isOver)) {
    if (over.length < fewest * 0.95) [fewest, stalled] = [over.length, 0];
    else if (++stalled * over.length > PATIENCE) return;
    budget.spend(hands.length);
    for (const hand of over) {
      if (!budget.spend(PARTNERS_PER_TRADE * STEPS_PER_PARTNER)) return;
      if (isOver(hand) && !partnersOf(hand, hands, random).some((other) => tradeOnce(hand, other, budget)))
        raiseWeights(hand, hands);
    }
  }
}

function raiseWeights(hand: Hand, hands: Hand[]): void {
  hand.weights = hand.weights.map((weight, r) => (hand.room[r] < 0 ? weight * WEIGHT_GROWTH : weight));
  if (hand.weights.every((weight) => weight < 1e100)) return;
  // Only the ratios between weights matter, so they can be brought back into range.
  for (const each of hands) each.weights = each.weights.map((weight) => weight / 1e100 + 1e-100);
}

function partnersOf(hand: Hand, hands: Hand[], random: Random): Hand[] {
  const start = Math.floor(random() * hands.length);
  const partners =
    hands.length <= PARTNERS_PER_TRADE
      ? hands.map((_, n) => hands[(start + n) % hands.length])
      : Array.from({ length: PARTNERS_PER_TRADE }, () => pick(hands, random));
  return partners.filter((other) => other !== hand);
}

/** Makes the best move of a pod from `a` to `b`, or swap between them, if any lowers the penalty. */
function tradeOnce(a: Hand, b: Hand, budget: Budget): boolean {
  const nothing = a.room.map(() => 0);
  const returns = [undefined, ...b.load.keys()];
  budget.spend(a.load.size * returns.length);
  const sizes = returns.map((shape) => shape?.size ?? nothing);
  let least = penaltyAfter(a, b, nothing, nothing, Number.POSITIVE_INFINITY) * (1 - 1e-9);
  let best: [Shape, Shape | undefined] | undefined;
  for (const given of a.load.keys()) {
    for (let n = 0; n < returns.length; n++) {
      const penalty = penaltyAfter(a, b, given.size, sizes[n], least);
      const returned = returns[n];
      if (penalty >= least || !welcomes(b, given, returned) || (returned && !welcomes(a, returned, given)))
        continue;
      least = penalty;
      best = [given, returned];
    }
    if (least === 0) break;
  }
  if (!best) return false;
  for (const [from, to, shape] of [
    [a, b, best[0]],
    [b, a, best[1]],
  ] as const) {
    if (!shape) continue;
    move(from, shape, -1);
    move(to, shape, 1);
  }
  return true;
}

/** It stops adding at `enough`, which most trades reach with their first resource. */
function penaltyAfter(a: Hand, b: Hand, given: number[], returned: number[], enough: number): number {
  let penalty = 0;
  for (let r = 0; r < given.length && penalty < enough; r++) {
    const shift = given[r] - returned[r];
    if (a.room[r] + shift < 0) penalty -= (a.room[r] + shift) * a.weights[r];
    if (b.room[r] - shift < 0) penalty -= (b.room[r] - shift) * b.weights[r];
  }
  return penalty;
}

/** Takes pods off an overfull node, each time the one that removes the most overflow for its size. */
function shed(hand: Hand, leftover: Load, scales: number[]): void {
  while (isOver(hand)) {
    const relief = ({ size }: Shape): number =>
      sumOf(size, (amount, r) => Math.min(amount, Math.max(0, -hand.room[r])) * scales[r]);
    const shape = minBy(
      hand.load.keys(),
      (each) => (dot(each.size, scales) + 1e-12) / relief(each) ** 2,
    ) as Shape;
    move(hand, shape, -1);
    increment(leftover, shape);
  }
}
