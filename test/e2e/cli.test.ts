import { expect, test } from "vitest";
import { nodemix } from "../support/cli.ts";
import { deployment, listOf } from "../support/objects.ts";

test("advises on manifests from standard input", async () => {
  const input = listOf([deployment("web", { replicas: 6, cpu: "500m" })]);
  const result = await nodemix(["advise", "-f", "-", "--provider", "aws", "-o", "json"], { input });
  expect(result.status).toBe(0);
  expect(result.json().demand).toMatchObject({ pods: 6, cpuMillis: 3000 });
});
