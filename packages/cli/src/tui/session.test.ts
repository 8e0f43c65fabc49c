import { setImmediate as settle } from "node:timers/promises";
import { expect, test } from "vitest";
import { Session } from "./session.ts";

/** A session with its first plan, whose solves end when the test says so. */
async function started() {
  const solves = [];
  const session = new Session(
    {},
    (flags, signal, onInterim) =>
      new Promise((finish, fail) => solves.push({ flags, signal, onInterim, finish, fail })),
  );
  session.ask();
  solves[0].onInterim("rough");
  expect([session.advice, session.answer]).toEqual(["rough", undefined]);
  solves[0].finish("first");
  await settle();
  return { session, solves };
}

test("a what-if cancels the solve that it supersedes, and keeps that one's option", async () => {
  const { session, solves } = await started();
  session.ask({ headroom: 10 });
  session.ask({ survive: "node" });
  expect(solves.slice(1).map(({ signal }) => signal.aborted)).toEqual([true, false]);
  expect(solves[2].flags).toEqual({ headroom: 10, survive: "node" });

  solves[1].finish("stale");
  solves[2].onInterim("rough");
  await settle();
  expect(session.advice).toBe("first");
  solves[2].finish("second");
  await settle();
  expect(session.trail.map(({ advice }) => advice)).toEqual(["first", "second"]);
});

test("options that were solved before are not solved again", async () => {
  const { session, solves } = await started();
  session.ask({ allow: ["arm64"] });
  solves[1].finish("arm");
  await settle();
  session.ask({ allow: undefined });
  expect([session.advice, session.running, solves.length]).toEqual(["first", undefined, 2]);
});

test("undo stops a running what-if, and never takes away the first plan", async () => {
  const { session, solves } = await started();
  session.ask({ fit: "steered" });
  session.undo();
  session.undo();
  expect([solves[1].signal.aborted, session.flags, session.advice]).toEqual([true, {}, "first"]);
});
