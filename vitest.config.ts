import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["packages/*/src/**/*.test.ts", "test/**/*.test.ts"],
    // These only end a hung test. Speed is measured by the benchmarks.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    env: { NODEMIX_OFFLINE: "1" },
  },
});
