/** Parsing drops fields that it does not know, so a slip in one of these would change the plan in silence. */
import { isSlipOf } from "../model/text.ts";
import { isRecord, type Kind, valueAt } from "./objects.ts";

/** The fields that size or place pods, by where they belong. */
const FIELDS = {
  controller: ["replicas", "parallelism"],
  pod: [
    "initContainers",
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "resources",
  ],
  container: ["resources"],
  resources: ["requests", "limits"],
};
const ALL_FIELDS = Object.values(FIELDS).flat();

/** Such as "replica for replicas", or "misplaced requests". */
export function mistypedFields(object: Record<string, unknown>, kind: Kind): string[] {
  const controller = kind === "CronJob" ? valueAt(object.spec, "jobTemplate", "spec") : object.spec;
  const pod = kind === "Pod" ? object.spec : valueAt(controller, "template", "spec");
  if (!pod) return [];
  const containers = ["containers", "initContainers"].flatMap((key) => valueAt(pod, key) ?? []);
  return [
    ...(kind === "Pod" ? [] : slipsIn(controller, FIELDS.controller)),
    ...slipsIn(pod, FIELDS.pod),
    ...containers.flatMap((container) => [
      ...slipsIn(container, FIELDS.container),
      ...slipsIn(valueAt(container, "resources"), FIELDS.resources),
    ]),
  ];
}

function slipsIn(section: unknown, own: string[]): string[] {
  return Object.keys(isRecord(section) ? section : {})
    .filter((key) => !own.includes(key))
    .flatMap((key) => {
      if (ALL_FIELDS.includes(key)) return [`misplaced ${key}`];
      const meant = own.find((field) => isSlipOf(key, field));
      return meant ? [`${key} for ${meant}`] : [];
    });
}
