/** Reads `-f` arguments: files, folders, kustomizations, standard input and snapshots. */
import type { Snapshot } from "../model/snapshot.ts";
import { listOf } from "../model/text.ts";
import { contentsOf } from "./folders.ts";
import type { Inventory } from "./inventory.ts";
import { renderKustomization } from "./kustomize.ts";
import { ManifestReader, type ManifestText, OF_KUSTOMIZATION, type OpenManifest } from "./manifest-reader.ts";
import { mentionsPools } from "./pool-documents.ts";
import { openFile, openPipe } from "./text-file.ts";

export type { ManifestText, OpenManifest };

export interface ManifestOptions {
  /** For objects that name no namespace. */
  namespace?: string;
  stdin?: NodeJS.ReadableStream;
  /** Gets each text that defines pools, or objects that pools refer to. */
  onPoolFile?: (file: ManifestText) => void;
  /** Gets the text of each file that is read whole and as it is, so not what comes through stdin or kustomize. */
  onFile?: (file: ManifestText) => void;
}

interface ReadOptions extends ManifestOptions {
  /** Asked about each pool file that is met in a folder. */
  isPoolTemplate?: (file: ManifestText) => Promise<boolean>;
}

/** A path, `-` for stdin, or a text that is open already. */
type Source = string | OpenManifest;

/** Pool files are only set aside. `readManifests` in `pools/input.ts` reads those too. */
export async function readObjects(
  sources: Source[],
  options: ReadOptions,
): Promise<{ snapshot: Snapshot; poolFiles: ManifestText[] }> {
  const reader = await readerOf(sources, options);
  return { snapshot: reader.finish(), poolFiles: reader.poolFiles };
}

/** The objects themselves, for a job that needs what a snapshot leaves out. */
export async function readInventory(sources: Source[], namespace?: string): Promise<Inventory> {
  return (await readerOf(sources, { namespace })).finishInventory();
}

/** Reads no pool definitions: add those with `withPools`. */
export function parseManifests(texts: ManifestText[], options: ManifestOptions = {}): Snapshot {
  const reader = new ManifestReader(options.namespace);
  for (const text of texts) reader.add(text);
  return reader.finish();
}

async function readerOf(sources: Source[], options: ReadOptions): Promise<ManifestReader> {
  const reader = new ManifestReader(options.namespace);
  for (const source of new Set(sources)) {
    if (typeof source !== "string") await reader.read(source);
    else if (source !== "-") await addPath(reader, source, options);
    else await reader.read({ name: "stdin", ...(await openPipe(options.stdin ?? process.stdin, "stdin")) });
  }
  return reader;
}

async function addPath(
  reader: ManifestReader,
  path: string,
  { onFile, isPoolTemplate }: ReadOptions,
): Promise<void> {
  const contents = await contentsOf(path);
  const { files, nonFiles, roots } = contents ?? { files: [path], nonFiles: [], roots: [] };
  for (const name of nonFiles) reader.add({ name, text: "", isIncidental: true });
  for (const name of files) {
    const file = { name, ...(await openFile(name)), isIncidental: contents && true };
    if (contents && !file.large && mentionsPools(file.text) && (await isPoolTemplate?.(file)))
      reader.skip(file);
    else await reader.read(file);
    if (!file.large) onFile?.(file);
  }
  for (const folder of roots) {
    reader.add({ name: folder + OF_KUSTOMIZATION, text: await renderKustomization(folder) });
  }
  if (files.length + nonFiles.length + roots.length === 0) {
    const message = `${path} holds no .yaml, .yml or .json file.`;
    reader.inventory.warnings.push({ code: "skipped-files", message, subjects: [path] });
  }
  if (roots.length > 1) {
    const message = `${path} holds ${roots.length} kustomizations, read as one cluster: ${listOf(roots)}. If they are alternatives, name one with -f.`;
    reader.inventory.warnings.push({ code: "several-kustomizations", message, subjects: roots });
  }
}
