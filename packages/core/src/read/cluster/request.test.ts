import { Agent } from "node:http";
import { expect, test } from "vitest";
import { serve } from "../../../../../test/support/servers.ts";
import { send } from "./request.ts";

test("silence ends a request only if it has a timeout of its own", async () => {
  const slow = await serve((_, response) => setTimeout(() => response.end("{}"), 200));
  expect(await send(slow.url, { agent: new Agent({ timeout: 1 }) })).toMatchObject({ status: 200 });
  const silent = await serve(() => {});
  await expect(send(silent.url, { timeout: 1 })).rejects.toThrow("timed out");
});
