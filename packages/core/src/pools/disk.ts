/** Takes edits to the disk, as a patch or in place. */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { InputError, messageOf } from "../model/errors.ts";
import { MAX_HELD_BYTES } from "../model/limits.ts";
import { formatBytes } from "../model/quantity.ts";
import { OF_KUSTOMIZATION, OF_LARGE_FILE } from "../read/manifest-reader.ts";
import { decodeText } from "../read/text-file.ts";
import { applyEdits, type TextEdit } from "./text/changes.ts";
import { gitPatch } from "./text/patch.ts";
import type { PoolFile } from "./text/source.ts";

export interface FileChange {
  name: string;
  /** With symbolic links resolved, so that they stay links. */
  path: string;
  before: Buffer;
  after: Buffer;
}

const ENCODERS = [
  (text: string): Buffer => Buffer.from(text, "utf8"),
  (text: string): Buffer => Buffer.from(text, "utf16le"),
  (text: string): Buffer => Buffer.from(text, "utf16le").swap16(),
].flatMap((encode) => [encode, (text: string): Buffer => encode(`\ufeff${text}`)]);

/** The new bytes of each edited file, in its own encoding. */
export function fileChanges(files: PoolFile[], edits: TextEdit[]): FileChange[] {
  const edited = files.filter(({ name }) => edits.some(({ file }) => file === name));
  return applyEdits(edited, edits).map(({ name, text }, index) => {
    if (name === "stdin" || !fs.statSync(name, { throwIfNoEntry: false })?.isFile()) throw notEditable(name);
    const path = fs.realpathSync(name);
    const before = fs.readFileSync(path);
    if (decodeText(before) !== edited[index].text) throw changedMeanwhile(name);
    const encode = ENCODERS.find((each) => each(edited[index].text).equals(before));
    if (!encode)
      throw new InputError(
        `${name}: has bytes that an edit would lose: they are not UTF-8 or UTF-16, or a second byte-order mark. Save it as UTF-8.`,
      );
    return { name, path, before, after: encode(text) };
  });
}

function notEditable(name: string): InputError {
  if (name.endsWith(OF_LARGE_FILE))
    return new InputError(
      `${name.slice(0, -OF_LARGE_FILE.length)} is larger than ${formatBytes(MAX_HELD_BYTES)}, the limit for a file to be edited. Move its pools to a file of their own.`,
    );
  const advice = name.endsWith(OF_KUSTOMIZATION)
    ? "Pipe the rendered workloads to -f -, and name the pool file with another -f."
    : "Name the pool file itself with -f.";
  return new InputError(`${name} is not a file that can be edited. ${advice}`);
}

function changedMeanwhile(name: string): InputError {
  return new InputError(
    `${name} changed while the plan was being made, so no file was edited. Run the command again.`,
  );
}

interface FilesPatch {
  patch: string;
  /** Where its paths start, if the working directory does not hold the files: their repository or common folder. */
  folder?: string;
  /** `file:line` of the first secret that it shows. */
  secretAt?: string;
}

export function patchOf(changes: FileChange[], workingDirectory: string): FilesPatch {
  const holds = (folder: string): boolean =>
    changes.every(
      ({ path }) => relative(folder, path).split(sep)[0] !== ".." && !isAbsolute(relative(folder, path)),
    );
  const here = fs.realpathSync(workingDirectory);
  const above = holds(here) ? [here] : foldersAbove(changes[0].path).filter(holds);
  const root = above.find((folder) => fs.existsSync(join(folder, ".git"))) ?? above[0];
  const patches = changes.map(({ name, path, before, after }) => {
    if (before.includes(0))
      throw new InputError(`${name}: git cannot patch UTF-16. Use --write, or save the file as UTF-8.`);
    const shownPath = relative(root, path).replaceAll(sep, "/");
    return { name, ...gitPatch(shownPath, before.toString(), after.toString()) };
  });
  const telling = patches.find(({ secretLine }) => secretLine);
  return {
    patch: patches.map(({ text }) => text).join(""),
    folder: root === here ? undefined : root,
    secretAt: telling && `${telling.name}:${telling.secretLine}`,
  };
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** All files or none, even at Ctrl-C: a signal that has a listener cannot interrupt synchronous code. */
export function writeChanges(changes: FileChange[]): void {
  const hold = (): void => {};
  for (const signal of ENDING_SIGNALS) process.on(signal, hold);
  try {
    replaceAll(changes);
  } finally {
    for (const signal of ENDING_SIGNALS) process.off(signal, hold);
  }
}

function replaceAll(changes: FileChange[]): void {
  const temporaries: string[] = [];
  const replaced: { path: string; backup: string }[] = [];
  let [current] = changes;
  try {
    const staged = changes.map((change) => {
      current = change;
      fs.accessSync(change.path, fs.constants.W_OK);
      return {
        change,
        fresh: stage(change.path, change.after, temporaries),
        backup: stage(change.path, change.before, temporaries),
      };
    });
    for (const { name, path, before } of changes)
      if (!fs.readFileSync(path).equals(before)) throw changedMeanwhile(name);
    for (const { change, fresh, backup } of staged) {
      current = change;
      fs.renameSync(fresh, change.path);
      replaced.push({ path: change.path, backup });
    }
  } catch (error) {
    for (const { path, backup } of replaced) fs.renameSync(backup, path);
    throw error instanceof InputError
      ? error
      : new InputError(`${current.name} cannot be written, so no file was edited: ${messageOf(error)}`);
  } finally {
    for (const temporary of temporaries) fs.rmSync(temporary, { force: true });
  }
}

/** A file beside the original, since only there a rename is atomic, with the same mode and owner. */
function stage(path: string, bytes: Buffer, temporaries: string[]): string {
  const { mode, uid, gid } = fs.statSync(path);
  const temporary = join(dirname(path), `.${basename(path).slice(0, 40)}.${randomUUID()}`);
  const descriptor = fs.openSync(temporary, "wx", 0o600);
  temporaries.push(temporary);
  try {
    fs.writeFileSync(descriptor, bytes);
    try {
      fs.fchownSync(descriptor, uid, gid);
    } catch {
      // Only root may give a file away. For others it becomes their own, as when an editor saves it.
    }
    fs.fchmodSync(descriptor, mode);
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
  return temporary;
}
