/** What the applier needs of a kind of pool, and what those kinds have in common. */
import { z } from "zod";
import type { ClusterEvent } from "../../operate/events.ts";
import { preferredVersion } from "../../operate/versions.ts";
import type { ApiWriter } from "../../operate/writer.ts";
import { getObject, isRefusal, objectPath } from "../../read/cluster/api.ts";
import { urlPath } from "../../read/cluster/cluster.ts";
import { labels, optional, text } from "../../read/fields.ts";
import type { NewNodes, OldNode } from "./state.ts";

/** A reason to give up the stage, which trying again at once would not lift. */
export class Obstacle extends Error {
  constructor(
    message: string,
    /** The node whose drain failed. */
    readonly node?: string,
  ) {
    super(message);
  }
}

/** Each is safe to repeat. Preparing one only reads, so that a stage that cannot be finished is never begun. */
export interface Change {
  about: ClusterEvent["about"];
  apply(): Promise<void>;
}

export interface Pools {
  /** `step` is the same whenever this addition of this stage is prepared. */
  prepareAddition(nodes: NewNodes, step: Step): Promise<Change & { undo(): Promise<void> }>;
  prepareRemoval(node: OldNode, step: Step, isDrained: boolean): Promise<Change>;
}

export interface Step {
  stage: string;
  name: string;
}

export const objectMeta = z.object({
  name: text,
  namespace: optional(text),
  uid: text,
  resourceVersion: text,
  labels,
  annotations: labels,
  deletionTimestamp: optional(text),
});
type ObjectMeta = z.output<typeof objectMeta>;

export function referenceTo(object: {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}): ClusterEvent["about"] {
  const { name, namespace, uid } = object.metadata;
  return { apiVersion: object.apiVersion, kind: object.kind, name, namespace, uid };
}

export async function servedVersion(writer: ApiWriter, group: string): Promise<string> {
  const version = await preferredVersion(writer, group);
  if (!version) throw new Obstacle(`${writer.address} does not serve ${group}`);
  return version;
}

export async function required<T>(writer: ApiWriter, path: string, schema: z.ZodType<T>): Promise<T> {
  const found = await getObject(writer, path, schema);
  if (found === undefined) throw new Obstacle(`${path} does not exist`);
  return found;
}

/** For a write whose work may have been done already. */
export async function unless(status: 404 | 409, write: Promise<unknown>): Promise<void> {
  await write.catch((error: unknown) => {
    if (!isRefusal(error, status)) throw error;
  });
}

export function createOnce(
  writer: ApiWriter,
  resource: string,
  object: { metadata: { namespace?: string } },
): Promise<void> {
  return unless(409, writer.create(urlPath(resource, object.metadata.namespace), object));
}

const STEPS_TAKEN = "nodemix/steps-taken";
const scalable = z.object({ metadata: objectMeta, spec: z.object({ replicas: optional(z.int()) }) });

export function hasTaken({ annotations }: ObjectMeta, { stage, name }: Step): boolean {
  const [id, ...steps] = (annotations[STEPS_TAKEN] ?? "").split(" ");
  return id === stage && steps.includes(name);
}

/** The replicas of one pool. Each change is relative, and is noted in the same write, so it happens exactly once. */
export class Replicas {
  readonly #path: string;

  constructor(
    private readonly writer: ApiWriter,
    resource: string,
    { name, namespace }: { name: string; namespace?: string },
  ) {
    this.#path = objectPath(resource, name, namespace);
  }

  async change(by: number, step: Step): Promise<void> {
    const { metadata, spec } = await required(this.writer, this.#path, scalable);
    if (hasTaken(metadata, step)) return;
    const noted = metadata.annotations[STEPS_TAKEN] ?? "";
    const annotations = {
      [STEPS_TAKEN]: `${noted.startsWith(`${step.stage} `) ? noted : step.stage} ${step.name}`,
    };
    await this.writer.patch(this.#path, {
      metadata: { resourceVersion: metadata.resourceVersion, annotations },
      spec: { replicas: Math.max(0, (spec.replicas ?? 1) + by) },
    });
  }

  async undo(by: number, step: Step): Promise<void> {
    const found = await getObject(this.writer, this.#path, scalable);
    if (found && hasTaken(found.metadata, step))
      await this.change(-by, { ...step, name: `undo-${step.name}` });
  }
}
