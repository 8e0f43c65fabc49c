/** `--steps`: the advice, with the way to it. */
import { Flags } from "@oclif/core";
import { Progress } from "../output/progress.ts";
import { adviseWith, type QuestionFlags } from "./question.ts";
import { solve } from "./solver.ts";

export const stepsFlags = {
  steps: Flags.boolean({
    helpGroup: "PLAN",
    summary: "Also lay out the way to the plan in stages. --max-changes is then the budget of each stage",
  }),
};

/** As `adviseWith`, and with `advice.migration` under `--steps`. */
export async function adviseWithSteps(
  flags: QuestionFlags & { steps?: boolean },
): ReturnType<typeof adviseWith> {
  if (!flags.steps) return adviseWith(flags);
  const answer = await adviseWith({ ...flags, "max-changes": undefined });
  const { snapshot, catalog, advice } = answer;
  const { kubeconfig, context, "max-changes": maxChanges } = flags;
  const options = { ...answer.options, maxChanges, kubeconfig, context };
  const progress = new Progress();
  progress.show("Rehearsing the stages…");
  const migration = await solve("migrate", { snapshot, catalog, advice, options }).finally(() =>
    progress.clear(),
  );
  // The stages take the place of the rule of thumb, which is to add every node first.
  const autoscaling = advice.plan.autoscaling && { ...advice.plan.autoscaling, migration: null };
  return { ...answer, advice: { ...advice, plan: { ...advice.plan, autoscaling }, migration } };
}
