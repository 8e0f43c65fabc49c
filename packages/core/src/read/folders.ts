/** Finds the files and kustomizations under a `-f` argument. */
import { realpath, stat } from "node:fs/promises";
import { dirname, resolve, sep } from "node:path";
import { groupBy, sortBy } from "../model/collections.ts";
import { includedBy } from "./kustomize.ts";
import { fileError } from "./text-file.ts";
import { filesUnder, isKustomization, type Listing } from "./walk.ts";

/** `roots` are folders to render. Undefined if the path is an ordinary file. */
export async function contentsOf(path: string): Promise<(Listing & { roots: string[] }) | undefined> {
  const onError = (place: string, error: unknown): never => {
    throw fileError(place, error);
  };
  const info = await stat(path).catch((error: unknown) => onError(path, error));
  if (!info.isDirectory() && !isKustomization(path)) return undefined;
  const { files, nonFiles } = await filesUnder(path, { stopsAtKustomization: true, onError });
  const kustomizations = inTreeOrder(files.filter(isKustomization));
  const manifests = inTreeOrder(await onceEach(files.filter((file) => !isKustomization(file))));

  // An overlay renders its base, so the base must not count a second time.
  const included = new Set((await Promise.all(kustomizations.map(includedBy))).flat());
  const isOwn = (each: string): boolean => !included.has(resolve(each));
  return { files: manifests.filter(isOwn), nonFiles, roots: kustomizations.map(dirname).filter(isOwn) };
}

/** Of several names for one file, the first. */
async function onceEach(files: string[]): Promise<string[]> {
  const named = await Promise.all(files.map(async (file) => ({ file, real: await realpath(file) })));
  return Array.from(groupBy(named, ({ real }) => real).values(), ([{ file }]) => file);
}

/** The order decides which of two definitions is the last, so a link takes its place by name too. */
function inTreeOrder(paths: string[]): string[] {
  return sortBy(paths, (path) => path.replaceAll(sep, "\0"));
}
