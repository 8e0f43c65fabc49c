import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const BIN = join(ROOT, "packages/cli/dist/kubectl-nodemix.js");

/** Third-party test data lies beside the checkout. What needs it is skipped, and says so, where it is absent. */
export const shared = (...path) => resolve(ROOT, "../shared", ...path);
export const hasShared = existsSync(shared("bench"));

/** The environment of every run: it fetches no prices, and has a cache that stays empty. */
export const EMBEDDED_PRICES = { NODEMIX_OFFLINE: "1", NODEMIX_CACHE_DIR: devNull };

/** The whole environment of a run of the built command, which may not find the developer's own cluster or proxy. */
export const ISOLATED = { PATH: process.env.PATH, KUBECONFIG: "/nonexistent/kubeconfig", ...EMBEDDED_PRICES };
