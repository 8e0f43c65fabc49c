import type { Advice } from "@nodemix/core";
import { nodeObjects } from "@nodemix/core/advise/node-objects";
import { comparisonTable, nodeTable, poolTable } from "./advice-tables.ts";
import { factsOf, headlineOf } from "./advice-words.ts";
import { settingsLines } from "./autoscalers.ts";
import { DATA_FORMATS, renderData } from "./data.ts";
import { hanging, styled } from "./text.ts";

export const ADVICE_FORMATS = ["table", "wide", ...DATA_FORMATS, "nodes"] as const;

const LABEL_WIDTH = 11;

export async function renderAdvice(advice: Advice, format: (typeof ADVICE_FORMATS)[number]): Promise<string> {
  if (format === "nodes") return renderData(nodeObjects(advice.plan), "json");
  if (format === "json" || format === "yaml") return renderData(advice, format);

  const { plan, current, baselines, unschedulable, assumptions } = advice;
  const isWide = format === "wide";
  const others = [
    ...(current ? [{ title: "TODAY'S POOL", ...current }] : []),
    ...baselines.map((each) => ({ title: `${each.name.toUpperCase()} POOL`, ...each })),
  ];
  const sections = [
    hanging("", headlineOf(advice)).map((line) => styled("bold", line)),
    comparisonTable(advice),
    plan.pools.length > 0 ? poolTable("RECOMMENDED POOL", plan.pools, isWide) : [],
    ...(isWide ? others.map(({ title, pools }) => poolTable(title, pools, true)) : []),
    isWide ? nodeTable(plan) : [],
    isWide && plan.autoscaling ? settingsLines(plan.autoscaling) : [],
    unschedulable.flatMap(({ workload, pods, reason }, index) => [
      ...(index === 0 ? [styled(["bold", "red"], "Unschedulable, and left out of the plan")] : []),
      ...hanging("- ", `${workload} (${pods} ${pods === 1 ? "pod" : "pods"}): ${reason}`),
    ]),
    [
      ...factsOf(advice).flatMap(([label, text]) => hanging(label.padEnd(LABEL_WIDTH), text)),
      ...assumptions.flatMap((text, index) =>
        hanging((index === 0 ? "Assumed" : "").padEnd(LABEL_WIDTH), text),
      ),
    ],
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}
