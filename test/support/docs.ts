import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./shared.ts";

/** The README and every page of the manual. */
export const PAGES = [
  join(ROOT, "README.md"),
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(ROOT, "docs", name)),
];
