/** The plan on show, as a file. */
import { randomUUID } from "node:crypto";
import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { codeOf, InputError, messageOf } from "@nodemix/core/model/errors";
import { renderData } from "../render/data.ts";
import { poolDiffOf } from "../report/data.ts";
import { renderReport } from "../report/render.ts";
import { patchFor } from "./pages/diff.ts";
import type { Subject } from "./pages/page.ts";

export interface Format {
  key: string;
  name: string;
  file: string;
  render(subject: Subject): Promise<string>;
}

function report(format: Parameters<typeof renderReport>[1]): Format["render"] {
  return ({ advice, source, poolFiles, catalog }) => {
    const date = new Date().toISOString().slice(0, 10);
    const diff = poolDiffOf(poolFiles, advice, catalog);
    return renderReport({ advice, title: source, date, diff }, format);
  };
}

export const FORMATS: Format[] = [
  { key: "h", name: "HTML report", file: "nodemix.html", render: report("html") },
  { key: "m", name: "Markdown", file: "nodemix.md", render: report("markdown") },
  { key: "c", name: "CSV", file: "nodemix.csv", render: report("csv") },
  {
    key: "d",
    name: "diff",
    file: "nodemix.diff",
    async render(subject) {
      const { patch } = patchFor(subject);
      if (patch === "") throw new InputError("The pool files need no change.");
      return patch;
    },
  },
  { key: "j", name: "JSON", file: "nodemix.json", render: ({ advice }) => renderData(advice, "json") },
];

/** False if the file exists and may not be replaced. A write that fails leaves things as they were. */
export function save(typed: string, text: string, mayReplace: boolean): boolean {
  const path = typed.replace(/^~(?=\/)/, homedir);
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) throw new Error("it is not a file");
    if (existing && !mayReplace) return false;
    if (!existing) create(path, text);
    else {
      const target = realpathSync(path);
      const temporary = join(dirname(target), `.nodemix-${randomUUID()}`);
      create(temporary, text, existing.mode);
      renameSync(temporary, target);
    }
    return true;
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "its folder does not exist" : messageOf(error);
    throw new InputError(`${typed} cannot be written: ${cause}.`);
  }
}

function create(path: string, text: string, mode?: number): void {
  try {
    writeFileSync(path, text, { flag: "wx", mode });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") rmSync(path, { force: true });
    throw error;
  }
}
