/** The flags that say where usage comes from, and how requests follow from it. */
import { withoutUndefined } from "@nodemix/core/model/collections";
import { parseQuantity } from "@nodemix/core/model/quantity";
import { parseSpan, USAGE_SOURCES } from "@nodemix/core/model/usage";
import {
  HPA_CHOICES,
  LABEL_PAIR,
  type RightsizeOptions,
  SHORTEST_WINDOW_SECONDS,
} from "@nodemix/core/rightsize/options";
import { Errors, Flags, type Interfaces } from "@oclif/core";
import { decimal, REPEATED } from "./common.ts";
import { flagNameOf } from "./project.ts";

/** Keeps the text, which is also what the project file gives. */
const checked = Flags.custom<string, { isValid: (text: string) => boolean; expected: string }>({
  async parse(input, _, { isValid, expected }) {
    if (isValid(input)) return input;
    throw new Errors.CLIError(`Expected ${expected} but received: ${input}`);
  },
});
const span = (least: number, expected: string) => ({
  helpValue: "DURATION",
  expected,
  isValid: (text: string): boolean => (parseSpan(text) ?? -1) >= least,
});
const quantity = (expected: string) => ({
  helpValue: "QUANTITY",
  expected,
  isValid: (text: string): boolean => (parseQuantity(text) ?? -1) >= 0,
});

const source = { helpGroup: "USAGE SOURCE" };
const sizing = { helpGroup: "RIGHTSIZING" };
const percent = { ...sizing, min: 0, helpValue: "PERCENT" };

export const usageFlags = {
  usage: Flags.option({ options: ["auto", ...USAGE_SOURCES] as const })({
    ...source,
    summary:
      "Where usage comes from. auto: the cluster's Prometheus, else its VPAs and metrics-server. With -f: what the files hold",
  }),
  prometheus: Flags.string({
    ...source,
    aliases: ["prometheus-url"],
    exclusive: ["prometheus-service"],
    helpValue: "URL",
    summary: "Read usage from this Prometheus, Thanos, Mimir or VictoriaMetrics",
  }),
  "prometheus-service": Flags.string({
    ...source,
    helpValue: "NAMESPACE/NAME:PORT|auto",
    summary: "Read usage from this service, through the API server. It also works with -f",
  }),
  "prometheus-token": Flags.string({
    ...source,
    dependsOn: ["prometheus"],
    helpValue: "TOKEN",
    summary: "A bearer token for the URL. Default: $NODEMIX_PROMETHEUS_TOKEN",
  }),
  "prometheus-header": Flags.string({
    ...source,
    ...REPEATED,
    dependsOn: ["prometheus"],
    helpValue: "'NAME: VALUE'",
    summary: "A header for the URL, such as X-Scope-OrgID",
  }),
  "prometheus-label": checked({
    ...source,
    ...REPEATED,
    isValid: (text) => LABEL_PAIR.test(text),
    expected: "NAME=VALUE",
    helpValue: "NAME=VALUE",
    summary: "Only series with this label, where Prometheus holds several clusters",
  }),
  window: checked({
    ...source,
    ...span(SHORTEST_WINDOW_SECONDS, "a duration from 10m to ten years, such as 36h or 14d,"),
    summary: "How much history to read. Default: 14d",
  }),
  "cpu-percentile": checked({
    ...sizing,
    isValid: (text) => Number(text) > 0 && Number(text) <= 100,
    expected: "a number above 0 and up to 100",
    helpValue: "N",
    summary: "Size CPU on this percentile; 100 is the peak. Default: 95",
  }),
};

export const policyFlags = {
  "cpu-margin": decimal({ ...percent, summary: "Added to CPU. Default: 0" }),
  "memory-margin": decimal({ ...percent, summary: "Added to the peak of memory. Default: 15" }),
  "min-cpu": checked({
    ...sizing,
    ...quantity("a quantity such as 25m"),
    summary: "Lower no request below this. Default: 10m",
  }),
  "min-memory": checked({
    ...sizing,
    ...quantity("a quantity such as 64Mi"),
    summary: "Lower no request below this. Default: 100Mi",
  }),
  "min-history": checked({
    ...sizing,
    ...span(0, "a duration such as 12h or 7d"),
    summary: "Lower no memory on less history than this. Default: 1d",
  }),
  "min-change": decimal({
    ...percent,
    below: 100,
    summary: "Leave a request that would fall by less. Default: 5",
  }),
  hpa: Flags.option({ options: HPA_CHOICES })({
    ...sizing,
    summary:
      "Where an autoscaler's target is a share of the request: adjust (default) the target with it, or keep both",
  }),
  "max-hpa-target": decimal({
    ...percent,
    min: 1,
    summary: "Keep requests high enough that no target rises above this. Default: 100",
  }),
  "allow-qos-change": Flags.boolean({
    ...sizing,
    summary: "Also give requests to BestEffort pods, which makes them Burstable",
  }),
};

export const rightsizeFlags = {
  rightsize: Flags.boolean({
    ...sizing,
    summary: "Plan on the requests that usage calls for, and show what they save",
  }),
  ...usageFlags,
  ...policyFlags,
};

export type RightsizeFlags = Partial<Interfaces.InferredFlags<typeof rightsizeFlags>> & {
  /** That section of the project file, from `withProject`. */
  rightsizing?: object;
};

export function withProjectDefaults<T extends RightsizeFlags>(flags: T): T {
  const defaults = Object.entries(flags.rightsizing ?? {}).map(([name, value]) => [flagNameOf(name), value]);
  return { ...Object.fromEntries(defaults), ...withoutUndefined(flags) };
}

export function policyOptionsOf(given: RightsizeFlags): RightsizeOptions {
  const flags = withProjectDefaults(given);
  const parsed = (
    text: string | undefined,
    parse: (text: string) => number | undefined,
  ): number | undefined => (text === undefined ? undefined : parse(text));
  return {
    cpuPercentile: parsed(flags["cpu-percentile"], Number),
    cpuMarginPercent: flags["cpu-margin"],
    memoryMarginPercent: flags["memory-margin"],
    minCpuMillis: parsed(flags["min-cpu"], (text) => parseQuantity(text, 3)),
    minMemoryBytes: parsed(flags["min-memory"], parseQuantity),
    minHistorySeconds: parsed(flags["min-history"], parseSpan),
    minChangePercent: flags["min-change"],
    hpa: flags.hpa,
    maxHpaTargetPercent: flags["max-hpa-target"],
    allowQosChange: flags["allow-qos-change"],
  };
}
