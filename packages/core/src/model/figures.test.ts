import { expect, test } from "vitest";
import { percent } from "./figures.ts";

test("a share that rounds to nothing has no sign", () => {
  expect([percent(-0.001), percent(-0.0001, 1), percent(-0.001, 1)]).toEqual(["0%", "0.0%", "-0.1%"]);
});
