/** New names and siblings for pools and templates, with every reference to them kept true. */
import { sortBy } from "../../model/collections.ts";
import { OS } from "../../model/labels.ts";
import type { Layout } from "../layout.ts";
import { nameOf } from "../objects.ts";
import { definitionOf } from "../read.ts";
import { Refusal } from "../text/changes.ts";
import { hasExpression } from "../text/expressions.ts";
import { Field } from "../text/field.ts";
import { assign, duplicate, overwrite } from "../text/write.ts";
import type { Draft, PoolId } from "./draft.ts";
import { nameRuleOf, OBJECT_NAMES, successorName } from "./names.ts";

/** Labels, selectors and tags whose value is the name of a pool. */
const NAME_KEY =
  /\/(cluster-api-machineset|deployment-name|pool-name|instancegroup|nodegroup|nodegroup-name)$/;
/** The API server sets these, and refuses a new object that has them. */
const SERVER_FIELDS = ["uid", "resourceVersion", "selfLink", "generation", "managedFields"];

/** From an old name to the new one. `isPoolName` is for the name in the cloud, which has stricter rules. */
type Namer = (old: string, isPoolName: boolean) => string;

/** Returns the pool under its new name. */
export function renamePool(draft: Draft, id: PoolId, newType: string): PoolId {
  const layout = draft.layoutOf(id);
  rename(draft, layout.parts, layout.name, namerOf(draft, layout, newType));
  return { file: id.file, name: layout.name.text ?? "" };
}

/** A copy with everything that the pool has, known to us or not. */
export function addSibling(draft: Draft, id: PoolId, newType: string): PoolId {
  const layout = draft.layoutOf(id);
  const { parts, name } = layout;
  const namer = namerOf(draft, layout, newType);
  const holder = parts.findIndex((part) => part.contains(name));
  const copies = copyAll(parts);
  const copiedName = new Field(copies[holder].document, [
    ...copies[holder].path,
    ...name.path.slice(parts[holder].path.length),
  ]);
  rename(draft, copies, copiedName, namer, copies);
  return { file: id.file, name: copiedName.text ?? "" };
}

/** Gives the pool a machine template of its own under a new name, which makes Cluster API roll its machines. */
export function renewTemplate(draft: Draft, id: PoolId, newType: string): void {
  const layout = draft.layoutOf(id);
  const { template } = layout;
  if (!template) return;
  const namer = namerOf(draft, layout, newType);
  const isShared = draft.objects.referencesTo(template).length > 1;
  const renewed = isShared ? copyAll([template])[0] : template;
  const old = nameOf(renewed);
  rename(draft, [renewed], undefined, namer, [draft.layoutOf(id).parts[0]]);
  draft.notes.push(
    `${id.name} gets the template ${nameOf(renewed)} instead of ${old}, which replaces its machines.`,
  );
}

function namerOf(draft: Draft, layout: Layout, newType: string): Namer {
  const { instanceTypes, labels, name } = definitionOf(layout);
  const poolRule = nameRuleOf(layout.nameLabels, labels[OS] === "windows");
  if (poolRule.separator === "" && hasExpression(name))
    throw new Refusal(
      `${layout.name.place}: this pool needs a new name, but its name is ${name}. Render the file first.`,
    );
  // Objects that shared a name go on sharing one.
  const given = new Map<string, string>();
  return (old, isPoolName) => {
    const rule = isPoolName ? poolRule : OBJECT_NAMES;
    const fresh = given.get(old) ?? successorName(old, instanceTypes[0], newType, rule, draft.takenNames);
    given.set(old, fresh);
    draft.takenNames.add(fresh);
    return fresh;
  };
}

/** Later items first, so that a copy does not shift what is still to be copied. */
function copyAll(parts: Field[]): Field[] {
  const indexOf = ({ path }: Field): number => Number(path.findLast((key) => typeof key === "number") ?? 0);
  const copies = new Map<Field, Field>();
  for (const part of sortBy(parts, (each) => -indexOf(each))) {
    // In a kro graph the object is the template of an item with an id.
    const isInGraph = part.key === "template" && part.parent.child("id").exists;
    const copy = duplicate(isInGraph ? part.parent : part);
    if (isInGraph) assign(copy.child("id"), freeId(copy));
    for (const [other, earlier] of copies) {
      if (earlier.parent.is(copy.parent) && typeof earlier.key === "number")
        copies.set(other, earlier.parent.child(earlier.key + 1));
    }
    copies.set(part, isInGraph ? copy.child("template") : copy);
  }
  return parts.map((part) => copies.get(part) as Field);
}

function freeId(item: Field): string {
  const taken = item.parent.items.map((each) => each.child("id").text);
  let number = 2;
  while (taken.includes(`${item.child("id").text}${number}`)) number++;
  return `${item.child("id").text}${number}`;
}

/** `within` limits the references that follow, where the old name lives on. */
function rename(
  draft: Draft,
  parts: Field[],
  poolName: Field | undefined,
  namer: Namer,
  within?: Field[],
): void {
  const { objects } = draft;
  const owned = objects.all.filter((object) => parts.some((part) => part.contains(object)));
  const changes: [Field, string][] = poolName ? [[poolName, namer(poolName.text ?? "", true)]] : [];
  const names = new Map(changes.map(([field, fresh]) => [field.text, fresh]));
  for (const object of owned) {
    const [kind, old] = [object.child("kind").text, nameOf(object)];
    if (old === undefined) continue;
    const fresh = namer(old, false);
    const references = within
      ? within
          .flatMap(({ descendants }) => descendants)
          .filter((each) => each.child("kind").text === kind && each.child("name").text === old)
      : objects.referencesTo(object);
    if (poolName) names.set(old, fresh);
    for (const holder of [object.child("metadata"), ...references])
      changes.push([holder.child("name"), fresh]);
  }
  for (const field of (within ?? objects.all).flatMap(({ descendants }) => descendants)) {
    const fresh = NAME_KEY.test(String(field.key)) && field.text !== undefined && names.get(field.text);
    if (fresh) changes.push([field, fresh]);
  }
  for (const [field, fresh] of changes) if (field.text !== fresh) overwrite(field, fresh);
  for (const object of owned) {
    for (const field of [object.child("status"), ...SERVER_FIELDS.map((key) => object.at(`metadata.${key}`))])
      assign(field, undefined);
  }
}
