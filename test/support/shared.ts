import { existsSync } from "node:fs";
import { resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

/** Third-party test data lies beside the checkout. What needs it is skipped, and says so, where it is absent. */
export const shared = (...path) => resolve(ROOT, "../shared", ...path);
export const hasShared = existsSync(shared("bench"));
