import type { Advice, Rightsizing } from "@nodemix/core";
import { sortBy } from "@nodemix/core/model/collections";
import { COMPUTE, COMPUTE_NAMES, type ComputeResource } from "@nodemix/core/model/container";
import { cpuText } from "@nodemix/core/model/figures";
import { bytesQuantity, cpuQuantity, formatBytes, GIB, MIB } from "@nodemix/core/model/quantity";
import { plural } from "@nodemix/core/model/text";
import { describeSource, describeSpan } from "@nodemix/core/model/usage";
import { type ContainerAdvice, isChanged } from "@nodemix/core/rightsize/result";
import { renderCsv } from "./csv.ts";
import { DATA_FORMATS, renderData } from "./data.ts";
import type { Fact } from "./facts.ts";
import { hanging, joinSections, monthly, styled, table } from "./text.ts";

export const RIGHTSIZING_FORMATS = ["table", "wide", ...DATA_FORMATS, "csv", "patches"] as const;

/** Only to order the rows: general-purpose nodes have this much memory for each CPU. */
const BYTES_PER_MILLI = (4 * GIB) / 1000;

export async function renderRightsizing(
  result: Rightsizing,
  format: (typeof RIGHTSIZING_FORMATS)[number],
): Promise<string> {
  if (format === "json" || format === "yaml") return renderData(result, format);
  if (format === "csv") return csvOf(result);
  if (format === "patches")
    return (await Promise.all(result.patches.map((patch) => renderData(patch, "yaml")))).join("---\n");

  const width = Math.max(...["Usage", ...Object.keys(result.notes)].map(({ length }) => length)) + 2;
  const facts: Fact[] = [
    ["Usage", sourcesOf(result)],
    [
      "Next",
      "-o diff edits the manifests, -o patches prints patches, and advise --rightsize gives the nodes and the saving.",
    ],
  ];
  const sections = [
    hanging("", changeOf(result)).map((line) => styled("bold", line)),
    containerTable(result, format === "wide"),
    autoscalerTable(result),
    ...[Object.entries(result.notes), facts].map((list) =>
      list.flatMap(([label, text]) => hanging(label.padEnd(width), text)),
    ),
  ];
  return joinSections(sections);
}

/** For the advice table. */
export function rightsizingFacts({ rightsizing }: Advice): Fact[] {
  if (!rightsizing) return [];
  const { saving } = rightsizing;
  const saves = (hourly: number): string => `${hourly < 0 ? "cost" : "save"} ${monthly(Math.abs(hourly))}`;
  const split = saving && [
    `The new requests ${saves(saving.fromRequests)} a month`,
    saving.fromNodes === null ? "." : `, and the nodes ${saves(saving.fromNodes)}.`,
    ` With today's requests the plan would cost ${monthly(saving.hourlyCostWithTodaysRequests)}.`,
  ];
  return [
    [
      "Requests",
      split?.join("") ??
        "No finished plan for today's requests compares with this one, so the saving is not split.",
    ],
    ["", changeOf(rightsizing)],
    [
      "",
      `Apply them before the nodes: rightsize lists them, and -o diff includes them. ${sourcesOf(rightsizing)}`,
    ],
  ];
}

export function changeOf({ containers, totals: { current, recommended } }: Rightsizing): string {
  const changed = containers.filter(isChanged).length;
  if (changed === 0)
    return `The requests of ${plural(containers.length, "measured container")} can stay as they are.`;
  return `Resize ${changed} of ${plural(containers.length, "measured container")}: requests go from ${cpuText(current.cpuMillis)} to ${cpuText(recommended.cpuMillis)} CPU, and from ${formatBytes(current.memoryBytes)} to ${formatBytes(recommended.memoryBytes)}.`;
}

export function sourcesOf({ sources, policy }: Rightsizing): string {
  const margin = (percent: number): string => (percent > 0 ? ` plus ${percent}%` : "");
  const [cpu, memory] = [margin(policy.cpuMarginPercent), margin(policy.memoryMarginPercent)];
  const sentences = sources
    .filter(({ containers }) => containers > 0)
    .map((each) => {
      const method = {
        prometheus: `CPU at p${policy.cpuPercentile}${cpu} and memory at its peak${memory}, over ${describeSpan(each.windowSeconds ?? 0)}`,
        vpa: "their targets",
        "metrics-server": `a single sample of CPU${cpu} and of memory${memory}`,
      }[each.source];
      return `From ${describeSource(each)}${each.until ? `, as of ${each.until.slice(0, 10)}` : ""}: ${method}.`;
    });
  return sentences.join(" ");
}

function amount(resource: ComputeResource, value: number | undefined): string {
  if (value === undefined) return "-";
  return resource === "cpuMillis" ? cpuQuantity(value) : bytesQuantity(Math.ceil(value / MIB) * MIB);
}

function change(resource: ComputeResource, before = 0, after = 0): string {
  const [from, to] = [before, after].map((value) => (value > 0 ? amount(resource, value) : "none"));
  return before === after ? from : `${from} → ${to}`;
}

/** What frees the most comes first. The narrow table leaves out what has neither a change nor a note. */
export function containerRows({ containers }: Rightsizing, isWide: boolean): string[][] {
  const growth = ({ pods, current, recommended }: ContainerAdvice): number =>
    pods *
    ((recommended.cpuMillis - current.cpuMillis) * BYTES_PER_MILLI +
      recommended.memoryBytes -
      current.memoryBytes);
  const shown = containers.filter((each) => isWide || isChanged(each) || each.notes.length > 0);
  const wide = (...cells: string[]): string[] => (isWide ? cells : []);
  return sortBy(shown, growth).map(
    ({ workload, container, pods, current, recommended, limits, usage, notes }) => [
      workload,
      container,
      String(pods),
      ...COMPUTE.flatMap((resource) => [
        change(resource, current[resource], recommended[resource]),
        ...wide(
          amount(resource, usage[resource]),
          change(resource, limits.current[resource], limits.recommended[resource]),
        ),
      ]),
      ...wide(usage.source === "prometheus" ? describeSpan(usage.historySeconds ?? 0) : usage.source),
      notes.join(", "),
    ],
  );
}

function containerTable(result: Rightsizing, isWide: boolean): string[] {
  const rows = containerRows(result, isWide);
  const wide = (...cells: string[]): string[] => (isWide ? cells : []);
  const heading = [
    "WORKLOAD",
    "CONTAINER",
    "PODS",
    "CPU",
    ...wide("USED", "LIMIT"),
    "MEMORY",
    ...wide("USED", "LIMIT", "HISTORY"),
    "NOTES",
  ];
  return rows.length > 0 ? table([heading, ...rows], "llr") : [];
}

export function autoscalerRows({ autoscalers }: Rightsizing): string[][] {
  return autoscalers.map(({ autoscaler, resource, container, currentPercent, recommendedPercent }) => [
    autoscaler,
    COMPUTE_NAMES[resource] + (container ? ` of ${container}` : ""),
    `${currentPercent}% → ${recommendedPercent}%`,
  ]);
}

function autoscalerTable(result: Rightsizing): string[] {
  const rows = autoscalerRows(result);
  return rows.length > 0 ? table([["AUTOSCALER", "METRIC", "TARGET"], ...rows], "lll") : [];
}

function csvOf({ containers }: Rightsizing): string {
  const amounts = ["cpu_millis", "memory_bytes"].flatMap((name) =>
    ["current", "used", "recommended"].map((side) => `${side}_${name}`),
  );
  return renderCsv([
    ["workload", "container", "pods", ...amounts, "source", "notes"],
    ...containers.map(({ workload, container, pods, current, usage, recommended, notes }) => [
      workload,
      container,
      pods,
      ...COMPUTE.flatMap((resource) => [current[resource], usage[resource] ?? null, recommended[resource]]),
      usage.source,
      notes.join(" "),
    ]),
  ]);
}
