import type { BatchPlan } from "@nodemix/core";
import { sumOf } from "@nodemix/core/model/collections";
import { plural } from "@nodemix/core/model/text";
import {
  boundWords,
  frontTable,
  frontWords,
  headline,
  instanceTable,
  leftOutLines,
  typeTable,
} from "./batch-words.ts";
import { renderCsv } from "./csv.ts";
import { DATA_FORMATS, renderData } from "./data.ts";
import { hanging, priceSource, styled, table } from "./text.ts";

export const BATCH_FORMATS = ["table", "wide", ...DATA_FORMATS, "csv", "html"] as const;

/** With more instances than this, the table sums them up by type. */
const MAX_LISTED_INSTANCES = 25;
const NAMES_SHOWN = 4;

export async function renderBatch(plan: BatchPlan, format: (typeof BATCH_FORMATS)[number]): Promise<string> {
  if (format === "table" || format === "wide") return `${textOf(plan, format === "wide").join("\n")}\n`;
  if (format === "html") return (await import("../report/batch-page.ts")).batchPage(plan);
  if (format !== "csv") return renderData(plan, format);
  return renderCsv([
    ["job", "instance", "instance_type", "capacity_type", "start_minute", "end_minute", "problem"],
    ...plan.instances.flatMap(({ instanceType, capacityType, jobs, runs }, index) =>
      runs.map(({ startMinute, endMinute }, j) => [
        jobs[j],
        index + 1,
        instanceType,
        capacityType,
        startMinute,
        endMinute,
        null,
      ]),
    ),
    ...plan.unschedulable.map(({ job, reason }) => [job, null, null, null, null, null, reason]),
  ]);
}

function textOf(plan: BatchPlan, isWide: boolean): string[] {
  const { instances, unschedulable, front } = plan;
  const isListed = isWide || instances.length <= MAX_LISTED_INSTANCES;
  const lines = ({ rows, align }: ReturnType<typeof typeTable>): string[] =>
    table([rows[0].map((heading) => heading.toUpperCase()), ...rows.slice(1)], align);
  const paragraphs = [
    [styled("bold", `${headline(plan)}.`)],
    instances.length > 0 &&
      lines(isListed ? instanceTable(plan, isWide ? Infinity : NAMES_SHOWN) : typeTable(plan)),
    !isListed && [styled("dim", "-o wide lists each instance with its jobs.")],
    front && [
      styled("bold", "Cost against time"),
      ...(front.length > 0 ? lines(frontTable(plan)) : []),
      ...hanging("", frontWords(plan)),
    ],
    unschedulable.length > 0 && [
      styled(
        "red",
        `${plural(
          sumOf(unschedulable, ({ count }) => count),
          "job",
        )} left out`,
      ),
      ...leftOutLines(plan).flatMap((line) => hanging("  ", line)),
    ],
    [
      ...(instances.length > 0 ? hanging("Bound    ", boundWords(plan)) : []),
      ...hanging("Prices   ", priceSource(plan.prices)),
      ...hanging("Assumes  ", plan.assumptions.join(" ")),
    ],
  ];
  return paragraphs.flatMap((paragraph) => (paragraph ? ["", ...paragraph] : [])).slice(1);
}
