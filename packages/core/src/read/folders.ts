/** Finds the files and kustomizations under a `-f` argument. */
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { includedBy, KUSTOMIZATION_FILES } from "./kustomize.ts";
import { fileError } from "./text-file.ts";

interface Found {
  files: string[];
  /** Named like manifests, but links that lead nowhere, sockets or pipes. */
  nonFiles: string[];
  kustomizations: string[];
  /** Real paths, so that a link back up the tree ends the walk, and a file counts once. */
  visited: Set<string>;
}

/** `roots` are folders to render. Undefined if the path is an ordinary file. */
export async function contentsOf(
  path: string,
): Promise<(Pick<Found, "files" | "nonFiles"> & { roots: string[] }) | undefined> {
  const found: Found = { files: [], nonFiles: [], kustomizations: [], visited: new Set() };
  const info = await stat(path).catch((error: unknown) => {
    throw fileError(path, error);
  });
  if (info.isDirectory()) await walk(path, found);
  else if (KUSTOMIZATION_FILES.includes(basename(path))) found.kustomizations.push(path);
  else return undefined;

  // An overlay renders its base, so the base must not count a second time.
  const included = new Set((await Promise.all(found.kustomizations.map(includedBy))).flat());
  const isOwn = (each: string): boolean => !included.has(resolve(each));
  return {
    files: found.files.filter(isOwn),
    nonFiles: found.nonFiles,
    roots: found.kustomizations.map(dirname).filter(isOwn),
  };
}

async function walk(folder: string, found: Found): Promise<void> {
  if (!(await isFirstVisit(folder, found))) return;
  const names = await readdir(folder).catch((error: unknown) => {
    throw fileError(folder, error);
  });
  const kustomization = KUSTOMIZATION_FILES.find((name) => names.includes(name));
  if (kustomization) {
    found.kustomizations.push(join(folder, kustomization));
    return;
  }
  for (const name of names.sort().filter((each) => !each.startsWith(".") && each !== "node_modules")) {
    const path = join(folder, name);
    const info = await stat(path).catch(() => undefined);
    if (info?.isDirectory()) await walk(path, found);
    else if (!/\.(ya?ml|json)$/i.test(name)) continue;
    else if (!info?.isFile()) found.nonFiles.push(path);
    else if (await isFirstVisit(path, found)) found.files.push(path);
  }
}

async function isFirstVisit(path: string, { visited }: Found): Promise<boolean> {
  const real = await realpath(path);
  if (visited.has(real)) return false;
  visited.add(real);
  return true;
}
