/** What to do, in order, to get from today's nodes to the plan. */
import { stripVTControlCharacters } from "node:util";
import type { Advice, Migration, Pool } from "@nodemix/core";
import { sumOf } from "@nodemix/core/model/collections";
import { listOf, plural } from "@nodemix/core/model/text";
import { dump } from "js-yaml";
import { autoscalerFacts, BASELINE_TITLES, settingsOf } from "../render/autoscalers.ts";
import { blockerText, migrationHeadline, STAGE_ALIGN, stageLines, stageRows } from "../render/migration.ts";
import { changeOf, isChanged, rightsizingFacts } from "../render/rightsizing.ts";
import { monthly } from "../render/text.ts";
import type { ReportData } from "./data.ts";
import { poolTable, typeText } from "./figures.ts";
import type { Table } from "./kit/html.ts";

export interface Step {
  title: string;
  text: string;
  table?: Table;
  items?: string[];
  /** For the engineer who carries the step out. */
  code?: { caption: string; language: "yaml" | "sh" | "text"; text: string };
}

export function stepsTitle({ saving }: Advice): string {
  return saving && saving.hourly > 0 ? "How to get the saving" : "What to do";
}

export function stepsOf(data: ReportData): Step[] {
  const { advice } = data;
  if (advice.plan.nodes.length === 0) return [];
  if (advice.plan.keepsToday) return [...requestSteps(advice), keepStep(advice)];
  return [
    ...requestSteps(advice),
    ...patchSteps(advice),
    ...(advice.migration ? migrationSteps(advice.migration) : poolSteps(data)),
    ...autoscalerSteps(advice),
  ];
}

/** The pools of one fleet that the other lacks, or has more of. */
function surplusOf(pools: Pool[], others: Pool[]): Pool[] {
  const isSame = (a: Pool, b: Pool): boolean => a.name === b.name && typeText(a) === typeText(b);
  return pools
    .map((pool) => ({
      ...pool,
      count: pool.count - (others.find((other) => isSame(pool, other))?.count ?? 0),
    }))
    .filter(({ count }) => count > 0);
}

function keepStep({ plan, demand }: Advice): Step {
  return {
    title: "Leave the nodes as they are",
    text:
      demand.pods > 0
        ? "No cheaper fleet was found that holds the same pods under these assumptions."
        : "Without their pods, nothing says which nodes are needed.",
    table: poolTable(plan.pools),
  };
}

function patchesCode(patches: object[]): Step["code"] {
  const text = patches.map((patch) => dump(patch, { noRefs: true, lineWidth: -1 })).join("---\n");
  return patches.length > 0 ? { caption: "The patches", language: "yaml", text } : undefined;
}

function requestSteps(advice: Advice): Step[] {
  const { rightsizing } = advice;
  if (!rightsizing?.containers.some(isChanged)) return [];
  const [[, split]] = rightsizingFacts(advice);
  return [
    {
      title: "Change the requests",
      text: `${changeOf(rightsizing)} ${split}`,
      code: patchesCode(rightsizing.patches),
    },
  ];
}

function patchSteps({ plan: { steering, patches } }: Advice): Step[] {
  if (!steering) return [];
  return [
    {
      title: `Patch ${plural(steering.patchedWorkloads, "workload")}`,
      text: "The plan only holds with these priority classes and patches. Applying them restarts the pods.",
      code: patchesCode(patches),
    },
  ];
}

function poolSteps({ advice: { current, plan, saving, partial }, diff }: ReportData): Step[] {
  const added = surplusOf(plan.pools, current?.pools ?? []);
  const removed = surplusOf(current?.pools ?? [], plan.pools);
  const nodes = (pools: Pool[]): string =>
    plural(
      sumOf(pools, ({ count }) => count),
      "node",
    );
  const how = diff?.patch
    ? "The diff below makes the change in your pool files."
    : "The advise command prints their definitions for eksctl, Terraform, Karpenter and other tools (--emit).";
  const add: Step = {
    title: `${current ? "Add" : "Create"} ${nodes(added)} in ${plural(added.length, "pool")}`,
    text: how,
    table: poolTable(added),
  };
  const names = listOf(removed.map((pool) => `${pool.count} × ${typeText(pool)} in ${pool.name}`));
  const gain =
    saving && saving.hourly > 0 ? ` The saving of ${monthly(saving.hourly)} a month starts here.` : "";
  const retire: Step = saving
    ? {
        title: `Drain and remove ${nodes(removed)}`,
        text: `${names}. ${plan.autoscaling?.migration ?? ""}${gain}`,
      }
    : {
        title: "Check before you remove any of today's nodes",
        text: `The plan does without ${names}. ${
          partial.length > 0
            ? "But it covers only part of the cluster: other pods may need them."
            : "But the two fleets cannot be compared: see the warnings."
        }`,
      };
  return [...(added.length > 0 ? [add] : []), ...(removed.length > 0 ? [retire] : [])];
}

function migrationSteps(migration: Migration): Step[] {
  const { stages, blockers, notes, variables } = migration;
  const [, ...rows] = stageRows(stages);
  const script = [
    ...variables.map(({ name, meaning }) => `# Set ${name}: ${meaning}`),
    ...stages.flatMap(stageLines).map(stripVTControlCharacters),
  ];
  const move: Step = {
    title: `Move to the new nodes in ${plural(stages.length, "stage")}`,
    text: migrationHeadline(migration),
    table: {
      rows: [["Stage", "Add", "Remove", "Pods moved", "Overlap", "Saving", "A month after"], ...rows],
      align: `l${STAGE_ALIGN.slice(1)}`,
    },
    items: notes,
    code: { caption: "The commands, and how to roll back", language: "sh", text: script.join("\n") },
  };
  const unblock: Step = {
    title: `Lift ${plural(blockers.length, "blocker")}`,
    text: "Until then these nodes stay, and so does their cost.",
    items: blockers.map(blockerText),
  };
  return [...(stages.length > 0 ? [move] : []), ...(blockers.length > 0 ? [unblock] : [])];
}

function autoscalerSteps({ plan }: Advice): Step[] {
  if (!plan.autoscaling) return [];
  const [[, text]] = autoscalerFacts(plan, []);
  return [
    {
      title: `Set ${BASELINE_TITLES[plan.autoscaling.autoscaler]} to keep this cost`,
      text: text.replace(" (-o wide)", ""),
      code: { caption: "The settings", language: "text", text: settingsOf(plan.autoscaling).join("\n") },
    },
  ];
}

/** The patch for the pool files or, failing that, the pools before and after. Empty if nothing changes. */
export function diffOf({ advice: { current, plan, saving }, diff }: ReportData): {
  text: string;
  notes: string[];
} {
  if (diff?.patch) return { text: diff.patch, notes: diff.notes };
  const lines = (pools: Pool[]): string[] =>
    pools.map((pool) => ` ${pool.name}: ${pool.count} × ${typeText(pool)}`);
  const [before, after] = [lines(current?.pools ?? []), lines(plan.pools)];
  const changes = [
    ...before.map((line) => (after.includes(line) ? " " : "-") + line),
    ...after.filter((line) => !before.includes(line)).map((line) => `+${line}`),
  ];
  // Where the fleets do not compare, the plan is no replacement for today's pools.
  const isChange = !plan.keepsToday && plan.nodes.length > 0 && (saving || !current);
  return {
    text: isChange ? changes.join("\n") : "",
    notes: diff?.notes ?? [
      "Add your eksctl, Karpenter or other pool file with -f, and this is a patch for it.",
    ],
  };
}
