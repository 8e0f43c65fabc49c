/** The format of `.nodemix.yaml`. Options have the names of their flags, in camel case. */

import { z } from "zod";
import { BASELINES, FITS, OPT_INS, REPLICA_CHOICES, SURVIVALS } from "../../advise/options.ts";
import { EXPANDER_NAMES } from "../../autoscalers/expanders.ts";
import { parseQuantity } from "../../model/quantity.ts";
import { parseSpan } from "../../model/usage.ts";
import { HPA_CHOICES, LABEL_PAIR, SHORTEST_WINDOW_SECONDS } from "../../rightsize/options.ts";
import { FAIL_ON, RULE_CODES, SEVERITIES } from "../codes.ts";
import { billingSettings } from "./billing.ts";
import { amount, commaListOf, count, listOf, names, number, paths, percent, text, toggle } from "./values.ts";

export const CONFIG_VERSION = 1;

/** Azure's zones are numbers, which the published schema must allow too. */
const zones = commaListOf(z.union([text, z.int().transform(String)]));
/** YAML 1.1 tools rewrite `off` as `false`. */
const level = z.union([z.enum([...SEVERITIES, "off"]), z.literal(false).transform(() => "off" as const)]);

const written = z.union([text, z.number().transform(String)]);
const span = (least: number) =>
  written.refine((value) => (parseSpan(value) ?? -1) >= least, "expected a duration such as 36h or 14d");
const quantity = written.refine(
  (value) => (parseQuantity(value) ?? -1) >= 0,
  "expected a quantity such as 25m or 64Mi",
);

/** No address is among them, so a repository cannot send its reader's token anywhere. */
const rightsizing = z
  .strictObject({
    window: span(SHORTEST_WINDOW_SECONDS).describe("How much history to read"),
    prometheusLabel: listOf(z.string().trim().min(1).regex(LABEL_PAIR, "expected NAME=VALUE")).describe(
      "NAME=VALUE of this cluster's series",
    ),
    cpuPercentile: percent(z.number().gt(0).max(100))
      .transform(String)
      .describe("Size CPU on this percentile"),
    cpuMargin: percent(z.number()).describe("The percentage that is added to CPU"),
    memoryMargin: percent(z.number()).describe("The percentage that is added to the peak of memory"),
    minCpu: quantity.describe("Lower no CPU request below this"),
    minMemory: quantity.describe("Lower no memory request below this"),
    minHistory: span(0).describe("Lower no memory on less history than this"),
    minChange: percent(z.number().lt(100)).describe(
      "Leave a request that would fall by a smaller percentage",
    ),
    hpa: z.enum(HPA_CHOICES).describe("Adjust an autoscaler's target with the request, or keep both"),
    maxHpaTarget: percent(z.number().min(1)).describe(
      "The highest percentage that such a target is raised to",
    ),
    allowQosChange: toggle.describe("Also give requests to BestEffort pods"),
  })
  .partial();

export const RIGHTSIZING_NAMES = Object.keys(rightsizing.shape);

const settings = z
  .strictObject({
    pools: paths.describe("Files, folders or globs that define the node pools, relative to this file"),
    workloads: paths.describe("Manifests, a kustomization or a snapshot: files, folders or globs"),
    namespace: text.describe("The namespace of objects that name none"),
    provider: text.describe("aws, azure, gcp or linode. Default: that of the pools"),
    region: text.describe("Default: that of the pools"),
    catalog: paths.describe("CSV price lists to use instead of the provider's"),
    offline: toggle.describe("Never fetch prices"),
    sourceUrl: text.describe("A mirror to fetch prices from, instead of the vendors"),
    types: names.describe("Only these instance types, as globs"),
    excludeTypes: names.describe("Not these instance types, as globs"),
    allow: commaListOf(z.enum(OPT_INS)).describe("Kinds of node that every workload may use"),
    fit: z.enum(FITS).describe("For advise. Checks and fixes always fit the scheduler"),
    maxTypes: count.describe("Distinct instance types in a plan; 0 is no limit"),
    minNodes: number(z.int().min(1).max(10_000)).describe("The fewest nodes in a plan"),
    zones: zones.describe("Zones that a plan may use"),
    headroom: percent(z.number().lt(100)).describe(
      "The percentage of each node's CPU and memory to keep free",
    ),
    survive: z.enum(SURVIVALS).describe("Keep room for the loss of any one node or zone"),
    rollouts: count.describe("Keep room for this many of the largest rolling updates"),
    replicas: z.enum(REPLICA_CHOICES).describe("The replica count of autoscaled workloads"),
    maxChanges: count.describe("At most this many nodes added or removed"),
    maxSpot: percent(z.number().max(100)).describe("The percentage of the plan's vCPUs that may be spot"),
    spotTypes: number(z.int().min(1)).describe("Spread spot nodes over at least this many types"),
    spotSurvival: percent(z.number().max(100)).describe(
      "The percentage of requested CPU that still runs without the largest spot pool",
    ),
    spotWorkloads: names.describe("Further workloads that can bear interruption, as globs"),
    onDemandWorkloads: names.describe("Workloads that must stay off spot nodes, as globs"),
    ...billingSettings,
    timeLimit: amount.describe("Seconds, after which the best plan so far is taken"),
    baselines: commaListOf(z.enum([...BASELINES, "none"])).describe(
      "The autoscalers that advise compares with",
    ),
    caPools: names.describe("Cluster Autoscaler's pools in that comparison"),
    expander: commaListOf(z.enum(EXPANDER_NAMES)).describe("Cluster Autoscaler's chain of expanders"),
    rightsizing: rightsizing.describe("For rightsize and advise --rightsize"),
    failOn: z.enum(FAIL_ON).describe("The least severity at which check exits with 1"),
    maxWaste: percent(z.number().max(100)).describe(
      "The percentage of a cluster's cost that a cheaper mix may save",
    ),
    budget: amount.describe("USD a month that a cluster's pools may cost"),
    rules: z
      .strictObject(Object.fromEntries(RULE_CODES.map((code) => [code, level.optional()])))
      .describe("A severity for each rule, or off"),
  })
  .partial();

export const configSchema = z
  .strictObject({
    version: z
      .literal([CONFIG_VERSION, String(CONFIG_VERSION)])
      .optional()
      .describe("The version of this format"),
    ...settings.shape,
    ignore: paths.optional().describe("Files, folders or globs that are never read"),
    clusters: z
      .record(z.string().trim().min(1), settings.extend({ pools: settings.shape.pools.unwrap() }))
      .optional()
      .describe("Each cluster's pools and workloads. The options above are their defaults"),
  })
  .meta({ title: "nodemix project file" });

export type Settings = z.infer<typeof settings>;

export const SETTING_NAMES = Object.keys(settings.shape);
