import { existsSync } from "node:fs";
import { devNull } from "node:os";
import { resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

/** Third-party test data lies beside the checkout. What needs it is skipped, and says so, where it is absent. */
export const shared = (...path) => resolve(ROOT, "../shared", ...path);
export const hasShared = existsSync(shared("bench"));

/** The environment of every run: it fetches no prices, and has a cache that stays empty. */
export const EMBEDDED_PRICES = { NODEMIX_OFFLINE: "1", NODEMIX_CACHE_DIR: devNull };
