/** The plan as new pool definitions. */
import { stringify } from "yaml";
import type { Catalog } from "../model/catalog.ts";
import { unique } from "../model/collections.ts";
import { InputError } from "../model/errors.ts";
import { REGION } from "../model/labels.ts";
import { listOf } from "../model/text.ts";
import { isRecord } from "../read/objects.ts";
import { AKS_NAMES, GARDENER_NAMES, GKE_NAMES, type NameRule, OBJECT_NAMES } from "./edit/names.ts";
import type { EmitFormat } from "./emit/formats.ts";
import { type Group, groupsOf, type Place, variable, type Zoning } from "./emit/groups.ts";
import { clusterApi, gardener, kops, openshift, PRESENT } from "./emit/machines.ts";
import { ack, azureServiceOperator, configConnector, crossplane, eksctl } from "./emit/managed.ts";
import { computeClass, karpenter } from "./emit/provisioners.ts";
import { terraform } from "./emit/terraform.ts";
import { cautionsAbout, doubtsAbout, type PoolAdvice } from "./plan.ts";

interface Emitter {
  providers: string[];
  /** Absent for Terraform. */
  objects?: (groups: Group[], place: Place) => object[];
  /** By default, those of the provider's managed service. */
  zoning?: Zoning;
  names?: NameRule;
  /** The providers on which it has no field for the pod limit. */
  lacksMaxPods?: string[];
}

const CLOUDS = ["aws", "azure", "gcp"];

const EMITTERS: Record<EmitFormat, Emitter> = {
  eksctl: { providers: ["aws"], objects: eksctl },
  karpenter: {
    providers: ["aws", "azure"],
    objects: karpenter("v1"),
    names: OBJECT_NAMES,
    lacksMaxPods: CLOUDS,
  },
  "karpenter-v1beta1": {
    providers: ["aws", "azure"],
    objects: karpenter("v1beta1"),
    names: OBJECT_NAMES,
    lacksMaxPods: CLOUDS,
  },
  "cluster-api": {
    providers: [...CLOUDS, "linode"],
    objects: clusterApi,
    zoning: "single",
    names: OBJECT_NAMES,
  },
  kops: { providers: ["aws", "gcp"], objects: kops, zoning: "any" },
  "config-connector": { providers: ["gcp"], objects: configConnector },
  "compute-class": { providers: ["gcp"], objects: computeClass },
  "azure-service-operator": { providers: ["azure"], objects: azureServiceOperator },
  ack: { providers: ["aws"], objects: ack, lacksMaxPods: CLOUDS },
  crossplane: { providers: CLOUDS, objects: crossplane, lacksMaxPods: ["aws"] },
  openshift: {
    providers: CLOUDS,
    objects: openshift,
    zoning: "single",
    names: OBJECT_NAMES,
    lacksMaxPods: CLOUDS,
  },
  gardener: { providers: CLOUDS, objects: gardener, zoning: "any", names: GARDENER_NAMES },
  terraform: { providers: [...CLOUDS, "linode"], lacksMaxPods: ["aws", "linode"] },
  "terraform-eks": { providers: ["aws"], lacksMaxPods: CLOUDS },
  "terraform-gke": { providers: ["gcp"] },
  "terraform-aks": { providers: ["azure"] },
  "terraform-lke": { providers: ["linode"], lacksMaxPods: ["linode"] },
};

const SERVICE_NAMES: Record<string, NameRule> = { azure: AKS_NAMES, gcp: GKE_NAMES };

/** A catalog that names no provider is taken to be of the format's, if that has only one. */
export function emitPools(
  format: EmitFormat,
  advice: PoolAdvice,
  catalog: Catalog,
): { text: string; notes: string[] } {
  const { providers, objects, zoning, names, lacksMaxPods } = EMITTERS[format];
  const provider = catalog.provider ?? (providers.length === 1 ? providers[0] : "an unnamed provider");
  if (!providers.includes(provider))
    throw new InputError(
      `--emit ${format} defines pools on ${listOf(providers)}, but the plan is for ${provider}. Pass --provider, or choose another format.`,
    );
  const groups = groupsOf(
    advice,
    { ...catalog, provider },
    zoning ?? (provider === "gcp" ? "even" : "any"),
    names ?? SERVICE_NAMES[provider] ?? OBJECT_NAMES,
  );
  if (format === "gardener" && groups.some(({ isSpot }) => isSpot))
    throw new InputError("--emit gardener cannot define the plan's spot nodes. Plan without them.");

  const region =
    advice.plan.pools.map(({ labels }) => labels[REGION]).find(Boolean) ??
    catalog.region ??
    variable("region");
  const text = objects
    ? objects(groups, { provider, region }).map(toYaml).join("---\n")
    : terraform(groups, provider);
  const blanks = objects ? unique(text.match(/\$\{\w+\}/g) ?? []) : [];
  const limited = lacksMaxPods?.includes(provider) ? groups.filter(({ maxPods }) => maxPods) : [];
  const selected = advice.plan.pools.filter(({ selectedBy }) => selectedBy.length > 0);
  const notes = [
    ...doubtsAbout(advice),
    ...cautionsAbout(advice),
    ...(blanks.length > 0 ? [`Fill in ${listOf(blanks, 20)}, for example with envsubst.`] : []),
    ...(groups.some(({ range }) => range) && !/karpenter|compute-class/.test(format)
      ? ["The sizes span the replicas of autoscaled workloads, which takes a cluster autoscaler."]
      : []),
    ...limited.map(
      ({ name, maxPods }) =>
        `The plan counts on ${maxPods} pods for each node of ${name}, which this format does not set.`,
    ),
    ...unique(
      selected.map(
        ({ selectedBy, basedOn }) =>
          `The node rules of ${listOf(selectedBy, 3)} name the pool ${basedOn[0]}. Make them match all pools that replace it.`,
      ),
    ),
  ];
  return { text, notes };
}

/** Kubernetes reads YAML 1.1, in which `no` and `on` need quotes. */
function toYaml(object: object): string {
  return stringify(pruned(object), { version: "1.1", lineWidth: 0, aliasDuplicateObjects: false });
}

function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(pruned) : undefined;
  if (!isRecord(value) || value === PRESENT) return value;
  const entries = Object.entries(value)
    .map(([key, child]) => [key, pruned(child)])
    .filter(([, child]) => child !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
