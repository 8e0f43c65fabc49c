/** Files and pipes to text: UTF-8, or the UTF-16 that PowerShell writes. Byte-order marks are dropped. */
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { codeOf, InputError, messageOf } from "../model/errors.ts";
import { MAX_FILE_BYTES, MAX_HELD_BYTES, MAX_INPUT_BYTES } from "../model/limits.ts";
import { formatBytes } from "../model/quantity.ts";

/** Too much text to hold: the path of a regular file, which can be read again, or what flows through a pipe. */
export type LargeText = string | AsyncIterable<string>;

export interface OpenText {
  /** Only the beginning, if the text is large. */
  text: string;
  large?: LargeText;
}

const CAUSES: Record<string, string> = {
  ENOENT: "no such file or folder. Check the path.",
  ENOTDIR: "no such file or folder. Check the path.",
  EACCES: "permission denied. Make it readable, or leave it out.",
  EISDIR: "this is a folder. Name a file.",
  ELOOP: "its symbolic links form a loop.",
};
const BEGINNING_BYTES = 65_536;

export function isYamlOrJson(path: string): boolean {
  return /\.(ya?ml|json)$/i.test(path);
}

export function fileError(path: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(`${path}: ${CAUSES[codeOf(error) ?? ""] ?? messageOf(error)}`);
}

export function tooLarge(place: string, limitBytes: number, what: string): InputError {
  return new InputError(`${place}: larger than ${formatBytes(limitBytes)}, the limit for ${what}.`);
}

export async function readTextFile(path: string): Promise<string> {
  return wholeText(await openFile(path), path);
}

export async function wholeText({ text, large }: OpenText, name: string): Promise<string> {
  if (!large) return text;
  let whole = "";
  for await (const chunk of chunksOf(large)) {
    whole += chunk;
    if (whole.length > MAX_FILE_BYTES) throw tooLarge(name, MAX_FILE_BYTES, "a file other than manifests");
  }
  return whole;
}

export async function openFile(path: string): Promise<OpenText> {
  try {
    const info = await stat(path);
    // A shell's <(…) is a pipe with a name.
    if (!info.isFile()) return await openPipe(createReadStream(path), path);
    if (info.size <= MAX_HELD_BYTES) return { text: decodeText(await readFile(path)) };
    if (info.size > MAX_INPUT_BYTES) throw tooLarge(path, MAX_INPUT_BYTES, "one file");
    const { text } = await openPipe(createReadStream(path, { end: BEGINNING_BYTES - 1 }), path);
    return { text, large: path };
  } catch (error) {
    throw fileError(path, error);
  }
}

export async function openPipe(pipe: AsyncIterable<Uint8Array | string>, name: string): Promise<OpenText> {
  const chunks = decoded(pipe, name);
  let text = "";
  while (text.length <= MAX_HELD_BYTES) {
    const { done, value } = await chunks.next();
    if (done) return { text };
    text += value;
  }
  async function* all(): AsyncGenerator<string> {
    yield text;
    yield* chunks;
  }
  return { text: text.slice(0, BEGINNING_BYTES), large: all() };
}

export function chunksOf(large: LargeText): AsyncIterable<string> {
  return typeof large === "string" ? decoded(createReadStream(large), large) : large;
}

export function decodeText(bytes: Uint8Array): string {
  return withoutMarks(decoderFor(bytes).decode(bytes));
}

/** The decoder drops the first byte-order mark. Files that were joined bring more. */
function withoutMarks(text: string): string {
  return text.replaceAll("\ufeff", "");
}

function decoderFor([first, second]: Uint8Array): InstanceType<typeof TextDecoder> {
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return new TextDecoder("utf-16le");
  if ((first === 0xfe && second === 0xff) || (first === 0 && second > 0)) return new TextDecoder("utf-16be");
  return new TextDecoder();
}

async function* decoded(source: AsyncIterable<Uint8Array | string>, name: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  // A pipe may deliver the two bytes that tell the encoding one by one.
  let unread: Uint8Array = Buffer.alloc(0);
  let size = 0;
  try {
    for await (const chunk of source) {
      size += chunk.length;
      if (size > MAX_INPUT_BYTES) throw tooLarge(name, MAX_INPUT_BYTES, "one file");
      if (typeof chunk === "string") yield chunk;
      else if (decoder) yield withoutMarks(decoder.decode(chunk, { stream: true }));
      else {
        unread = Buffer.concat([unread, chunk]);
        if (unread.length < 2) continue;
        decoder = decoderFor(unread);
        yield withoutMarks(decoder.decode(unread, { stream: true }));
      }
    }
  } catch (error) {
    throw fileError(name, error);
  }
  yield decoder ? decoder.decode() : decodeText(unread);
}
