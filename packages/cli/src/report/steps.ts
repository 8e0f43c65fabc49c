/** What to do, in order, to get from today's nodes to the plan. */

import { stripVTControlCharacters } from "node:util";
import type { Advice, Migration, Pool } from "@nodemix/core";
import { typeText } from "@nodemix/core/model/figures";
import { listOf, plural } from "@nodemix/core/model/text";
import { isChanged } from "@nodemix/core/rightsize/result";
import { BASELINE_TITLES, settingsOf } from "../render/autoscalers.ts";
import { nodeCountOf } from "../render/fleets.ts";
import { blockerText, migrationHeadline, STAGE_ALIGN, stageLines, stageRows } from "../render/migration.ts";
import { patchDocuments } from "../render/patches.ts";
import { changeOf, rightsizingFacts } from "../render/rightsizing.ts";
import { monthly } from "../render/text.ts";
import type { ReportData } from "./data.ts";
import { poolTable } from "./figures.ts";
import type { Table } from "./kit/html.ts";
import { factsUnder } from "./method.ts";

export interface Step {
  title: string;
  text?: string;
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
  const { plan, current, partial, migration } = advice;
  if (plan.nodes.length === 0) return [];
  if (current && partial.length > 0) return [partialStep(advice)];
  const moves = migration ? migrationSteps(migration) : poolSteps(data);
  return [
    ...requestSteps(advice),
    ...(plan.keepsToday ? [keepStep(advice)] : [...patchSteps(advice), ...moves, ...autoscalerSteps(advice)]),
    ...factSteps("Know what spot nodes save and risk", "Spot", advice),
    ...factSteps("Consider a commitment, once the nodes have settled", "Commit", advice),
  ];
}

function factSteps(title: string, label: string, advice: Advice): Step[] {
  const items = factsUnder(label, advice);
  return items.length > 0 ? [{ title, items }] : [];
}

function partialStep({ plan }: Advice): Step {
  return {
    title: "Read the whole cluster before you change any node",
    text: "The workloads that were seen would need these nodes. Today's nodes also run others.",
    table: poolTable(plan.pools),
  };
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
  const text = patchDocuments(patches).join("");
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

/** For steering, and to keep pods off spot nodes. */
function patchSteps(advice: Advice): Step[] {
  const { steering, patches } = advice.plan;
  if (patches.length === 0) return [];
  const text = steering
    ? factsUnder("Patches", advice).join(" ")
    : "The patches decide which pods may run on spot nodes. Applying them restarts those pods.";
  return [{ title: "Patch the workloads", text, code: patchesCode(patches) }];
}

function poolSteps({ advice: { current, plan, saving }, diff }: ReportData): Step[] {
  const added = surplusOf(plan.pools, current?.pools ?? []);
  const removed = surplusOf(current?.pools ?? [], plan.pools);
  const nodes = (pools: Pool[]): string => plural(nodeCountOf(pools), "node");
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
        text: `The plan does without ${names}, but the two fleets do not compare: see the warnings.`,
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

function autoscalerSteps(advice: Advice): Step[] {
  const { plan } = advice;
  if (!plan.autoscaling) return [];
  return [
    {
      title: `Configure ${BASELINE_TITLES[plan.autoscaling.autoscaler]} for the new pools`,
      text: factsUnder("Scaling", advice).join(" "),
      code: { caption: "The settings", language: "text", text: settingsOf(plan.autoscaling).join("\n") },
    },
  ];
}
