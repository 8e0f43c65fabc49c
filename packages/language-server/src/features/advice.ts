/** The full advice for a cluster, as Markdown. */

import type { Advice } from "@nodemix/core";
import { costsOf } from "@nodemix/core/check/costs";
import type { Facts } from "@nodemix/core/check/facts";
import { findingsOf } from "@nodemix/core/check/findings";
import { notesOn } from "@nodemix/core/check/notes";
import { unique } from "@nodemix/core/model/collections";
import { monthly, percent, typeText } from "@nodemix/core/model/figures";
import { escaped, table } from "@nodemix/core/model/markdown";
import { plural } from "@nodemix/core/model/text";
import type { View } from "../workspace.ts";

export function adviceMarkdown(view: View | undefined): string {
  if (!view) return "# nodemix\n\nOpen a file that defines node pools.\n";
  const { project, session, name } = view;
  const { facts, problem, stage } = session;
  const advice = facts?.analysis?.advice;
  const findings = facts ? findingsOf(facts, (file) => project.index.textOf(file)) : [];
  const sections = [
    `# ${escaped(name)}`,
    problem && escaped(problem),
    stage === "no-workloads" && "Advice needs workloads. Run **nodemix: Choose Workloads…** to pick some.",
    (stage === "solving" || stage === "first-advice") && "*Still solving. This page follows.*",
    ...(facts && advice ? planSections(facts, advice) : []),
    facts && todaySection(facts),
    list("Findings", unique(findings.map(({ code, message }) => `${message} (${code})`))),
    list(
      "Left out of the plan",
      advice?.unschedulable.map(({ workload, reason }) => `${workload}: ${reason}`),
    ),
    list("Assumptions", advice?.assumptions),
    list(
      "Warnings",
      unique(
        [...(facts ? notesOn(facts, undefined) : []), ...(advice?.warnings ?? [])].map(
          ({ message }) => message,
        ),
      ),
    ),
    facts && escaped(`Prices: ${facts.prices.describe()}.`),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function planSections(facts: Facts, { plan, demand }: Advice): string[] {
  const { today, saving } = costsOf(facts);
  const headline = plan.keepsToday
    ? "No cheaper mix was found: keep today's pools."
    : `${plural(plan.nodes.length, "node")} for ${monthly(plan.hourlyCost)} a month hold these ${plural(demand.pods, "pod")}${saving && today ? `, and save ${monthly(saving)} (${percent(saving / today)})` : ""}.`;
  const proof = plan.orders
    ? `The scheduler model placed every pod in ${plan.orders.held} of ${plan.orders.tried} arrival orders. `
    : plan.fit === "packed"
      ? "This is a packing that has not held on the scheduler, so no fix writes it. "
      : "";
  const rows = plan.pools.map(({ name, instanceType, capacityType, count, hourlyPrice }) => [
    name,
    typeText({ instanceType, capacityType }),
    String(count),
    monthly(hourlyPrice === null ? null : count * (hourlyPrice + facts.prices.tariff.nodeFee)),
  ]);
  const use = `Requests fill ${percent(plan.utilization.cpu)} of the plan's CPU and ${percent(plan.utilization.memory)} of its memory.`;
  return [
    `**${escaped(headline)}**`,
    `## Recommended\n\n${table([["Pool", "Type", "Nodes", "A month"], ...rows], "llrr")}`,
    escaped(`${proof}${use} Under these options no mix can cost less than ${monthly(plan.lowerBound)}.`),
  ];
}

function todaySection({ pools, prices }: Facts): string {
  const rows = pools.map((pool) => [
    pool.name,
    pool.instanceTypes.join(", ") || "by requirements",
    String(pool.count ?? "unknown"),
    monthly(prices.hourlyCostOf(pool)),
  ]);
  const total = ["Total", "", "", monthly(prices.totalOf(pools))];
  return `## Today\n\n${table([["Pool", "Type", "Nodes", "A month"], ...rows, total], "llrr")}`;
}

function list(title: string, items: string[] = []): string | undefined {
  return items.length > 0
    ? `## ${title}\n\n${items.map((item) => `- ${escaped(item)}`).join("\n")}`
    : undefined;
}
