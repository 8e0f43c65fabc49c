/** Changes of a document's data. Each is read back, and must have changed that one value and nothing else. */
import { isDeepStrictEqual } from "node:util";
import { isAlias, isMap, isSeq } from "yaml";
import { isRecord, valueAt } from "../../read/objects.ts";
import { Refusal } from "./changes.ts";
import { Field } from "./field.ts";
import { type Path, pairOf, SourceDocument } from "./source.ts";
import { Splicer } from "./splice.ts";

/** An undefined value removes the field. */
export function assign(field: Field, value: unknown): void {
  if (isDeepStrictEqual(field.value, value)) return;
  const [expression] = field.expressions;
  if (expression) {
    throw new Refusal(
      `${expression.place}: ${expression.text} is only known once the file is rendered, so it is not overwritten. Change it where it is set.`,
    );
  }
  overwrite(field, value);
}

/** Also where the field holds an expression, which the new value must then keep. */
export function overwrite(field: Field, value: unknown): void {
  verified(field, withValue(field.document.data, field.path, value), () => write(field, value));
}

export function insert(list: Field, index: number, value: unknown): void {
  const items = list.items.map((item) => item.value).toSpliced(index, 0, value);
  verified(list, withValue(list.document.data, list.path, items), () => {
    const { node, depth } = list.document.nearest(list.path);
    if (depth === list.path.length && isSeq(node)) new Splicer(list.document).addItem(node, index, value);
    else write(list, items);
  });
}

/** Copies a document or a list item, with its comments, to right after itself. Fields further down that list shift. */
export function duplicate(field: Field): Field {
  const { document, path, parent, key } = field;
  if (path.length === 0)
    return document.isJson && /\.json$/i.test(document.file.name)
      ? duplicate(wrapInList(field))
      : duplicateDocument(field);
  if (typeof key !== "number")
    throw new Refusal(`${field.place}: this place holds only one pool, so none can be added.`);
  const items = parent.items.map((item) => item.value).toSpliced(key, 0, field.value);
  verified(field, withValue(document.data, parent.path, items), () => {
    const { node, depth } = document.nearest(parent.path);
    if (depth === parent.path.length && isSeq(node)) new Splicer(document).copyItem(node, key);
    else write(parent, items);
  });
  return parent.child(key + 1);
}

function duplicateDocument(field: Field): Field {
  const { document } = field;
  const { file } = document;
  const copy = new SourceDocument(file, ["---", new Splicer(document).content, ""].join(file.lineEnd));
  if (!document.text.endsWith("\n")) document.load(document.text + file.lineEnd);
  if (differenceAt(copy.data, document.data)) throw unsafe(field);
  file.documents.splice(file.documents.indexOf(document) + 1, 0, copy);
  return new Field(copy);
}

/** A JSON file holds one value. */
function wrapInList(field: Field): Field {
  const { document } = field;
  const { lineEnd } = document.file;
  const { content } = new Splicer(document);
  const step = /\n([ \t]+)/.exec(content)?.[1] ?? "  ";
  const item = content.replace(/^/, step + step).replaceAll("\n", `\n${step}${step}`);
  const head = ['"apiVersion": "v1",', '"kind": "List",', '"items": ['].map((line) => step + line);
  verified(field, { apiVersion: "v1", kind: "List", items: [field.value] }, () =>
    document.load(document.text.replace(content, () => ["{", ...head, item, `${step}]`, "}"].join(lineEnd))),
  );
  return field.child("items").child(0);
}

/** Where an anchor carries the change to other places, those get their old values spelled out. */
function verified(field: Field, expected: unknown, change: () => void): void {
  const { document } = field;
  const refusal = unsafe(field);
  change();
  const restored = new Set<string>();
  for (let path = differenceAt(document.data, expected); path; path = differenceAt(document.data, expected)) {
    if (!document.tree || restored.has(String(path))) throw refusal;
    const { node, depth } = document.nearest(path);
    if (!isAlias(node) && !(depth < path.length && pairOf(node, "<<"))) throw refusal;
    restored.add(String(path));
    write(new Field(document, path), valueAt(expected, ...path));
  }
}

function unsafe({ place }: Field): Refusal {
  return new Refusal(
    `${place}: this cannot be edited without changing something else. Make the change by hand.`,
  );
}

function write(field: Field, value: unknown): void {
  const { document, path } = field;
  if (!document.tree) return;
  const splicer = new Splicer(document);
  const { node, depth } = document.nearest(path);
  const here = path.slice(0, depth);
  const wanted = withValue(document.data, path, value);

  if (depth === path.length && value === undefined) {
    const { node: parent } = document.nearest(path.slice(0, -1));
    if (isSeq(parent)) splicer.remove(parent, Number(field.key));
    else if (isMap(parent))
      splicer.remove(
        parent,
        parent.items.findIndex((pair) => pair.value === node),
      );
  } else if (depth === path.length) {
    if (isSeq(node) && Array.isArray(value)) writeList(field, value);
    else splicer.replace(node, value);
  } else if (isAlias(node) && isRecord(valueAt(document.data, ...here))) {
    splicer.replaceText(node, `{ <<: *${node.source} }`);
    write(field, value);
  } else if (isMap(node)) {
    // A merged key cannot be taken away, but null cancels it.
    splicer.addPair(node, String(path[depth]), valueAt(wanted, ...here, path[depth]) ?? null);
  } else {
    splicer.replace(node, valueAt(wanted, ...here));
  }
}

/** Items that stay keep their text and their comments. */
function writeList(list: Field, wanted: unknown[]): void {
  const { document, path } = list;
  const holds = (items: unknown[], item: unknown): boolean =>
    items.some((each) => isDeepStrictEqual(each, item));
  let index = 0;
  for (let steps = list.items.length + wanted.length; steps > 0 && document.tree; steps--) {
    const [left, right] = [list.items.map(({ value }) => value).slice(index), wanted.slice(index)];
    const { node } = document.nearest(path);
    if (!isSeq(node) || left.length + right.length === 0) return;
    if (left.length > 0 && !holds(right, left[0]) && (right.length === 0 || holds(left, right[0]))) {
      new Splicer(document).remove(node, index);
      continue;
    }
    if (left.length > 0 && !holds(right, left[0])) write(list.child(index), right[0]);
    else if (!isDeepStrictEqual(left[0], right[0])) new Splicer(document).addItem(node, index, right[0]);
    index++;
  }
}

function withValue(data: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const child = withValue(valueAt(data, key), rest, value);
  if (typeof key === "string") return { ...(isRecord(data) ? data : {}), [key]: child };
  return (Array.isArray(data) ? data : []).toSpliced(key, 1, ...(child === undefined ? [] : [child]));
}

/** The first place at which two values differ. Null and absent are the same. */
function differenceAt(actual: unknown, expected: unknown, path: Path = []): Path | undefined {
  const areLists = Array.isArray(actual) && Array.isArray(expected) && actual.length === expected.length;
  if (!areLists && !(isRecord(actual) && isRecord(expected)))
    return isDeepStrictEqual(actual ?? null, expected ?? null) ? undefined : path;
  for (const key of areLists ? actual.keys() : Object.keys({ ...actual, ...expected })) {
    const found = differenceAt(valueAt(actual, key), valueAt(expected, key), [...path, key]);
    if (found) return found;
  }
  return undefined;
}
