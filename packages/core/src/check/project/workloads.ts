/** From a cluster's files to its workloads, or to the reason why they cannot be known. */

import { dirname, resolve } from "node:path";
import { groupBy } from "../../model/collections.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { listOf } from "../../model/text.ts";
import { parseDocuments } from "../../read/documents.ts";
import { renderKustomization } from "../../read/kustomize.ts";
import { OF_KUSTOMIZATION } from "../../read/manifest-reader.ts";
import { type OpenManifest, readObjects } from "../../read/manifests.ts";
import { isRecord } from "../../read/objects.ts";
import { isMistypedPoolDocument, mentionsPools, splitDocuments } from "../../read/pool-documents.ts";
import { isYamlOrJson } from "../../read/text-file.ts";
import { isKustomization } from "../../read/walk.ts";
import { type ProjectFile, pathFilter } from "./files.ts";

export interface WorkloadFiles {
  files: ProjectFile[];
  /** The user said that these belong together, so repeated objects and shared bases are no accident. */
  isMapped: boolean;
  namespace?: string;
}

export type Workloads = { snapshot: Snapshot } | { snapshot?: undefined; whyNot: string };

/** Common kinds that neither run pods nor change what a pod requests. Most files of a repository hold only these. */
const INERT_KIND =
  /^(ConfigMap|Secret|Service|ServiceAccount|Ingress|NetworkPolicy|(Cluster)?Role(Binding)?|CustomResourceDefinition)$/;
const KIND = /(?:^ {0,4}(?:- )?|[{,]\s*)["']?kind["']?\s*:\s*["']?(\w+)/gm;
const PLAIN_KUSTOMIZATION_KEYS = ["apiVersion", "kind", "metadata", "resources"];
const MAP_THEM = "Say which belong to this cluster under `workloads` in .nodemix.yaml.";

/** A quick look, without parsing. */
export function mayHoldWorkloads({ path, text, large }: ProjectFile): boolean {
  if (large || isKustomization(path)) return true;
  const others = mentionsPools(text)
    ? splitDocuments(text)
        .filter((each) => !mentionsPools(each) || isMistypedPoolDocument(each))
        .join("")
    : text;
  for (const [, kind] of others.matchAll(KIND)) if (!INERT_KIND.test(kind)) return true;
  return false;
}

/** It names no kind of Kubernetes object, as CI files and Helm values do not. */
export function isUnrelated({ path, text, large }: ProjectFile): boolean {
  return !large && !isKustomization(path) && text.search(KIND) < 0;
}

interface Kustomization {
  folder: string;
  includes: string[];
  /** It only lists files that we have, so reading them is as good as rendering it. */
  isPlain: boolean;
}

/** Runs `kubectl kustomize` only if `mayRender` says so. `shown` spells a path for messages, and must still lead to it. */
export async function readWorkloads(
  source: WorkloadFiles,
  mayRender: boolean,
  shown: (path: string) => string = String,
): Promise<Workloads> {
  const { files, isMapped, namespace } = source;
  const kustomizations = files
    .filter(({ path }) => isKustomization(path))
    .map((file) => kustomizationOf(file, shown(file.path)));
  const includers = groupBy(
    kustomizations.flatMap(({ includes }) => includes),
    String,
  );
  const roots = kustomizations.filter(({ folder }) => !includers.has(folder));
  const isOverlaid = [...includers].some(([, each]) => each.length > 1);
  if (!isMapped && roots.length > 1 && isOverlaid)
    return {
      whyNot: `The overlays ${listOf(
        roots.map(({ folder }) => shown(folder)),
        3,
      )} may be alternatives. ${MAP_THEM}`,
    };

  const byFolder = new Map(kustomizations.map((each) => [each.folder, each]));
  const [listed, rendered] = [new Set<string>(), new Set<string>()];
  const include = (path: string, from: Kustomization | undefined): void => {
    const kustomization = byFolder.get(path);
    if (listed.has(path)) return;
    listed.add(path);
    if (kustomization?.isPlain) for (const each of kustomization.includes) include(each, kustomization);
    // A folder that is not among the files, such as a base outside of them, is left to kustomize.
    else if (kustomization || !isYamlOrJson(path))
      rendered.add(kustomization?.folder ?? from?.folder ?? path);
  };
  for (const { folder } of roots) include(folder, undefined);
  if (rendered.size > 0 && !mayRender)
    return {
      whyNot: `The workloads need kustomize (${listOf([...rendered], 3)}), which only runs when you choose it.`,
    };

  const isKustomized = pathFilter([...byFolder.keys(), ...includers.keys()]);
  const texts: OpenManifest[] = files
    .filter(({ path }) => listed.has(path) || !isKustomized(path))
    .map(({ path, text, large, isNamed }) => ({ name: shown(path), text, large, isIncidental: !isNamed }));
  for (const folder of [...rendered].map(shown))
    texts.push({ name: folder + OF_KUSTOMIZATION, text: await renderKustomization(folder) });

  const { snapshot } = await readObjects(texts, { namespace });
  const repeated = snapshot.warnings.find(({ code }) => code === "duplicate-objects")?.subjects;
  if (repeated && !isMapped)
    return { whyNot: `Several files define ${listOf(repeated, 3)} differently. ${MAP_THEM}` };
  if (snapshot.workloads.length > 0) return { snapshot };
  // What was skipped or not counted may be the cause.
  return {
    whyNot: ["No workloads were found.", ...snapshot.warnings.map(({ message }) => message)].join(" "),
  };
}

function kustomizationOf({ path, text }: ProjectFile, name: string): Kustomization {
  const [document] = parseDocuments(text, name);
  const fields = isRecord(document) ? document : {};
  const entries = [fields.resources, fields.bases, fields.components]
    .flat()
    .filter((each) => typeof each === "string");
  return {
    folder: dirname(path),
    includes: entries.map((entry) => resolve(dirname(path), entry)),
    isPlain:
      Object.keys(fields).every((key) => PLAIN_KUSTOMIZATION_KEYS.includes(key)) &&
      entries.every((entry) => !entry.includes(":") && !entry.startsWith("..")),
  };
}
