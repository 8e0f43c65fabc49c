import { constants } from "node:buffer";
import { readFile } from "node:fs/promises";
import { codeOf, InputError, messageOf } from "../model/errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder. Check the path.",
  ENOTDIR: "no such file or folder. Check the path.",
  EACCES: "permission denied. Make it readable, or leave it out.",
  EISDIR: "this is a folder. Name a file.",
  ELOOP: "its symbolic links form a loop.",
};

export function fileError(path: string, error: unknown): InputError {
  return new InputError(`${path}: ${CAUSES[codeOf(error) ?? ""] ?? messageOf(error)}`);
}

export async function readTextFile(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw fileError(path, error);
  });
  return decodeText(bytes, path);
}

/** UTF-8, or the UTF-16 that PowerShell writes. A byte-order mark is dropped. */
export function decodeText(bytes: Uint8Array, name: string): string {
  if (bytes.length > constants.MAX_STRING_LENGTH) {
    throw new InputError(`${name}: larger than 512 MiB. Split it, or read the cluster directly.`);
  }
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0))
    return new TextDecoder("utf-16le").decode(bytes);
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0))
    return new TextDecoder("utf-16be").decode(bytes);
  return new TextDecoder().decode(bytes);
}
