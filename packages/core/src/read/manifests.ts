/** Reads `-f` arguments: files, folders, kustomizations, standard input and snapshots. */
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { InputError } from "../model/errors.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { listOf, plural } from "../model/text.ts";
import { isTemplate, lineOf, parseDocuments } from "./documents.ts";
import { InvalidObject, Inventory } from "./inventory.ts";
import { includedBy, KUSTOMIZATION_FILES, renderKustomization } from "./kustomize.ts";
import { mentionsPools, withoutPoolDocuments } from "./pool-documents.ts";
import { snapshotOf } from "./snapshot.ts";
import { isSnapshotDocument, parseSnapshotDocument } from "./snapshot-file.ts";
import { decodeText, fileError, readTextFile } from "./text-file.ts";

export interface ManifestOptions {
  /** For objects that name no namespace. */
  namespace?: string;
  stdin?: NodeJS.ReadableStream;
  /** Gets each text that defines pools, or objects that pools refer to. */
  onPoolFile?: (file: ManifestText) => void;
  /** Gets the text of each file that is read as it is, so not what comes through stdin or kustomize. */
  onFile?: (file: ManifestText) => void;
}

export interface ManifestText {
  name: string;
  text: string;
  /** Met in a folder rather than named, so it may be something else altogether. */
  isIncidental?: boolean;
}

/** Pool files are only set aside. `readManifests` in `pools/input.ts` reads those too. */
export async function readObjects(
  paths: string[],
  options: ManifestOptions,
): Promise<{ snapshot: Snapshot; poolFiles: ManifestText[] }> {
  const reader = new ManifestReader(options.namespace);
  for (const path of new Set(paths)) {
    if (path === "-")
      reader.add({ name: "stdin", text: decodeText(await buffer(options.stdin ?? process.stdin), "stdin") });
    else await addPath(reader, path, options.onFile);
  }
  return { snapshot: reader.finish(), poolFiles: reader.poolFiles };
}

/** The objects themselves, for a job that needs what a snapshot leaves out. */
export async function readInventory(
  sources: (string | ManifestText)[],
  namespace?: string,
): Promise<Inventory> {
  const reader = new ManifestReader(namespace);
  for (const source of sources) {
    if (typeof source === "string") await addPath(reader, source);
    else reader.add(source);
  }
  return reader.inventory;
}

/** Reads no pool definitions: add those with `withPools`. */
export function parseManifests(texts: ManifestText[], options: ManifestOptions = {}): Snapshot {
  const reader = new ManifestReader(options.namespace);
  for (const text of texts) reader.add(text);
  return reader.finish();
}

class ManifestReader {
  readonly inventory: Inventory;
  readonly poolFiles: ManifestText[] = [];
  readonly #skipped: string[] = [];
  readonly #snapshots: { name: string; snapshot: Snapshot }[] = [];
  #objectCount = 0;

  constructor(namespace: string | undefined) {
    this.inventory = new Inventory(namespace);
  }

  add(manifest: ManifestText): void {
    const { name, text, isIncidental } = manifest;
    if (mentionsPools(text)) {
      if (!this.poolFiles.some((file) => resolve(file.name) === resolve(name))) this.poolFiles.push(manifest);
      // Pool documents may hold expressions that are not YAML, and their own reader copes with those.
      const rest = withoutPoolDocuments(text);
      if (rest !== text) {
        if (holdsContent(rest)) this.add({ ...manifest, text: rest });
        return;
      }
    }
    try {
      if (this.#addDocuments(manifest) > 0) return;
    } catch (error) {
      const isBrokenManifest = /^[\s{]*"?(apiVersion|kind)"?:/m.test(text) && !isTemplate(text);
      if (!(error instanceof InputError) || !isIncidental || isBrokenManifest) throw error;
    }
    if (!isIncidental && holdsContent(text)) {
      throw new InputError(`${name}:1: holds no Kubernetes object. Each needs an apiVersion and a kind.`);
    }
    // Even an empty one is worth a warning: it is what a failed `helm template` leaves.
    this.#skipped.push(name);
  }

  finish(): Snapshot {
    const [stored] = this.#snapshots;
    if (stored && this.#snapshots.length + this.#objectCount > 1) {
      throw new InputError(
        `${stored.name}: a snapshot is a whole cluster and cannot be combined with other input. Pass it alone.`,
      );
    }
    if (this.#skipped.length > 0) {
      const message = `Skipped ${plural(this.#skipped.length, "file")} with no rendered Kubernetes object: ${listOf(this.#skipped, 3)}.`;
      this.inventory.warnings.push({ code: "skipped-files", message, subjects: this.#skipped });
    }
    return stored?.snapshot ?? snapshotOf(this.inventory);
  }

  #addDocuments({ name, text }: ManifestText): number {
    let found = 0;
    for (const [index, document] of parseDocuments(text, name).entries()) {
      try {
        if (isSnapshotDocument(document)) {
          this.#snapshots.push({ name, snapshot: parseSnapshotDocument(document) });
          found++;
        } else {
          const added = this.inventory.add(document);
          this.#objectCount += added;
          found += added;
        }
      } catch (error) {
        if (!(error instanceof InvalidObject)) throw error;
        const place = [name, lineOf(text, index, error.path)].filter(Boolean).join(":");
        const advice = isTemplate(text) ? " It looks like a template: render it first." : "";
        throw new InputError(`${place}: ${error.message.replace(/(?<![.?])$/, ".")}${advice}`);
      }
    }
    return found;
  }
}

function holdsContent(text: string): boolean {
  return /^\s*[^\s#-]|^- /m.test(text);
}

async function addPath(
  reader: ManifestReader,
  path: string,
  onFile?: ManifestOptions["onFile"],
): Promise<void> {
  const addFile = async (name: string, isIncidental?: boolean): Promise<void> => {
    const file = { name, text: await readTextFile(name), isIncidental };
    reader.add(file);
    onFile?.(file);
  };
  const found: Found = { files: [], kustomizations: [], visited: new Set() };
  const info = await stat(path).catch((error: unknown) => {
    throw fileError(path, error);
  });
  if (info.isDirectory()) await walk(path, found);
  else if (KUSTOMIZATION_FILES.includes(basename(path))) found.kustomizations.push(path);
  else return addFile(path);

  // An overlay renders its base, so the base must not count a second time.
  const included = new Set((await Promise.all(found.kustomizations.map(includedBy))).flat());
  const roots = found.kustomizations.map(dirname).filter((folder) => !included.has(resolve(folder)));
  for (const file of found.files.filter((each) => !included.has(resolve(each)))) {
    await addFile(file, true);
  }
  for (const folder of roots) {
    reader.add({ name: `${folder} (as rendered by kustomize)`, text: await renderKustomization(folder) });
  }
  if (roots.length > 1) {
    const message = `${path} holds ${roots.length} kustomizations, read as one cluster: ${listOf(roots)}. If they are alternatives, name one with -f.`;
    reader.inventory.warnings.push({ code: "several-kustomizations", message, subjects: roots });
  }
}

interface Found {
  files: string[];
  kustomizations: string[];
  /** Real paths, so that a link back up the tree ends the walk. */
  visited: Set<string>;
}

async function walk(folder: string, found: Found): Promise<void> {
  const real = await realpath(folder);
  if (found.visited.has(real)) return;
  found.visited.add(real);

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
    else if (/\.(ya?ml|json)$/i.test(name)) found.files.push(path);
  }
}
