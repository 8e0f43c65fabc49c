/** YAML and JSON text to plain values, and back from a value's path to its line. */
import yaml from "js-yaml";
import { InputError } from "../model/errors.ts";
import type { Path } from "./inventory.ts";

/** js-yaml exports its built-in types, but its typings leave them out. */
const { merge, binary } = (yaml as unknown as { types: Record<"merge" | "binary", yaml.Type> }).types;

/** Without the timestamp type, a label such as 2024-01-01 stays text. `json` lets a repeated key win, as in kubectl. */
const OPTIONS = { schema: yaml.CORE_SCHEMA.extend({ implicit: [merge], explicit: [binary] }), json: true };

const ANCHOR = /[\s[{,]&[^\s&]|^&/;

export function parseDocuments(text: string, file: string): unknown[] {
  // JSON.parse is ten times faster. What it refuses may still be YAML, whose errors also have lines.
  const json = /^\s*[[{]/.test(text) ? parseJsonValues(text) : undefined;
  if (json) return json;
  refuseJoinedObjects(text, file);
  try {
    const documents = yaml.loadAll(text, null, OPTIONS);
    if (ANCHOR.test(text)) refuseCycles(documents, text, file);
    return documents;
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    const advice = isTemplate(text)
      ? "It looks like a template: render it first, for example with `helm template`."
      : "Correct the syntax there.";
    const line = Math.min((error.mark?.line ?? 0) + 1, text.trimEnd().split("\n").length);
    throw new InputError(`${file}:${line}: not valid YAML or JSON: ${error.reason}. ${advice}`);
  }
}

/** An alias inside its own anchor makes a value that contains itself. */
function refuseCycles(documents: unknown[], text: string, file: string): void {
  const [entered, cleared] = [new Set<object>(), new Set<object>()];
  const pathToCycle = (value: unknown): Path | undefined => {
    if (typeof value !== "object" || value === null || cleared.has(value)) return undefined;
    if (entered.has(value)) return [];
    entered.add(value);
    for (const [key, child] of Object.entries(value)) {
      const path = pathToCycle(child);
      if (path) return [key, ...path];
    }
    cleared.add(value);
    return undefined;
  };
  for (const [index, document] of documents.entries()) {
    const path = pathToCycle(document);
    if (path)
      throw new InputError(
        `${file}:${lineOf(text, index, path) ?? 1}: an alias refers to the anchor that it stands in. Write the value out.`,
      );
  }
}

/** Of files that were joined without `---`, only the last object would be left, since a repeated key wins. */
function refuseJoinedObjects(text: string, file: string): void {
  let previous = "";
  for (const { 0: mark, index } of text.matchAll(/^(kind:|---|\.\.\.)/gm)) {
    if (mark === "kind:" && previous === mark && !isTemplate(text)) {
      const line = text.slice(0, index).split("\n").length;
      throw new InputError(
        `${file}:${line}: a second kind in one document. Put a line with --- between objects.`,
      );
    }
    previous = mark;
  }
}

/** Whether template actions stand where YAML expects a key or a value, not inside a string. */
export function isTemplate(text: string): boolean {
  return /^\s*(- )?([\w./-]+: +)?\{\{/m.test(text) && !/^# Source: /m.test(text);
}

/** One JSON value, or several in a row as `kubectl get -w` and `jq` print them. */
function parseJsonValues(text: string): unknown[] | undefined {
  const parse = (pieces: string[]): unknown[] | undefined => {
    try {
      return pieces.map((piece) => JSON.parse(piece));
    } catch {
      return undefined;
    }
  };
  return (
    parse([text]) ??
    parse(text.split(/(?<=\})\s*\n(?=\{)/)) ??
    parse(text.split(/(?<=\})\s*(?=\{\s*"apiVersion")/))
  );
}

interface Located {
  line: number;
  value: unknown;
  children: Located[];
}

/** The line, counted from 1, of the value at `path` in a document, or of the nearest value above it. */
export function lineOf(text: string, documentIndex: number, path: Path): number | undefined {
  const stack: Located[] = [{ line: 0, value: undefined, children: [] }];
  const listener = (event: "open" | "close", state: yaml.State): void => {
    if (event === "open") {
      stack.push({ line: state.line, value: undefined, children: [] });
      return;
    }
    const closed = stack.pop() as Located;
    // The parser reports a value twice when it first tries it as the key of a mapping.
    const isRepeat = closed.children.length === 1 && closed.children[0].value === state.result;
    stack[stack.length - 1].children.push(isRepeat ? closed.children[0] : { ...closed, value: state.result });
  };
  try {
    yaml.loadAll(text, null, { ...OPTIONS, listener });
  } catch {
    return undefined;
  }
  let node: Located | undefined = stack[0].children[documentIndex];
  let line = node?.line;
  for (const key of path) {
    if (!node) break;
    const isList: boolean = Array.isArray(node.value);
    const at: number = isList
      ? Number(key)
      : node.children.findIndex(({ value }, i) => i % 2 === 0 && value === key);
    line = node.children[at]?.line ?? line;
    node = at < 0 ? undefined : node.children[isList ? at : at + 1];
  }
  return line === undefined ? undefined : line + 1;
}
