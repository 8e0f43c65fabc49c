/** Finds a project's files, which may be thousands, and reads the few that matter. */
import { readFileSync, statSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { MAX_HELD_BYTES } from "../../model/limits.ts";
import { KUSTOMIZATION_FILES } from "../../read/kustomize.ts";
import { decodeText, type OpenText, openFile } from "../../read/text-file.ts";

export interface ProjectFile extends OpenText {
  /** Absolute. */
  path: string;
  /** The user named it, as opposed to a folder that holds it. */
  isNamed?: boolean;
}

const FILES_BETWEEN_PAUSES = 100;

/** Whether a path is one of these files, lies in one of these folders, or matches a glob with `*` and `**`. */
export function pathFilter(patterns: string[]): (path: string) => boolean {
  const slashed = (path: string): string => path.replaceAll(sep, "/");
  const wildcards: Record<string, string> = { "**/": "(.*/)?", "**": ".*", "*": "[^/]*" };
  const sources = patterns.map((pattern) =>
    slashed(pattern)
      .replace(/\/$/, "")
      .replace(/\*\*\/?|[*.+?^${}()|[\]\\]/g, (token) => wildcards[token] ?? `\\${token}`),
  );
  const expression = new RegExp(`^(${sources.join("|")})(/|$)`, sep === "\\" ? "i" : "");
  return (path) => patterns.length > 0 && expression.test(slashed(path));
}

/** The part of a glob before its first wildcard, in whole names. */
export function baseOf(pattern: string): string {
  return pattern.replace(/[\\/][^\\/]*\*.*/, "");
}

export function isKustomization(path: string): boolean {
  return KUSTOMIZATION_FILES.includes(basename(path));
}

export function isProjectFileName(path: string): boolean {
  return /\.(ya?ml|json)$/i.test(path) || isKustomization(path);
}

export function isHidden(name: string): boolean {
  return name.startsWith(".") || name === "node_modules";
}

/** YAML and JSON files at or under the paths, sorted. What cannot be listed is left out. */
export async function listFiles(paths: string[], isIgnored: (path: string) => boolean): Promise<string[]> {
  const files = new Set<string>();
  // Real paths, so that a link back up the tree ends the walk.
  const visited = new Set<string>();
  const visit = async (path: string): Promise<void> => {
    const info = await stat(path).catch(() => undefined);
    if (info?.isFile() && isProjectFileName(path)) files.add(path);
    if (!info?.isDirectory()) return;
    const real = await realpath(path).catch(() => path);
    if (visited.has(real)) return;
    visited.add(real);
    for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
      const child = join(path, entry.name);
      if (isHidden(entry.name) || isIgnored(child)) continue;
      if (!entry.isFile()) await visit(child);
      else if (isProjectFileName(child)) files.add(child);
    }
  };
  for (const path of paths) await visit(path);
  return [...files].sort();
}

/** Blocking reads are several times faster for small files; the pauses keep a server answering. */
export async function readFiles(
  paths: string[],
  onError?: (path: string, error: unknown) => void,
): Promise<ProjectFile[]> {
  const files: ProjectFile[] = [];
  for (const [index, path] of paths.entries()) {
    if (index % FILES_BETWEEN_PAUSES === FILES_BETWEEN_PAUSES - 1) await setImmediate();
    try {
      const info = statSync(path);
      if (info.size > MAX_HELD_BYTES) files.push({ path, ...(await openFile(path)) });
      else if (info.isFile()) files.push({ path, text: decodeText(readFileSync(path)) });
    } catch (error) {
      onError?.(path, error);
    }
  }
  return files;
}
