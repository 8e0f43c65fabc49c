import { minBy } from "../../model/collections.ts";
import { monthly, percent } from "../../model/figures.ts";
import { plural } from "../../model/text.ts";
import { costsOf } from "../costs.ts";
import { typeRange } from "../facts.ts";
import type { Rule } from "../finding.ts";
import { describePlan, planFixes } from "../fixes.ts";
import { monthlyUsd } from "../prices.ts";

/** Below the first, a change is not worth its rollout. Below the second, it is not worth a failed check. */
const [LEAST_SHARE, WARNING_SHARE] = [0.01, 0.05];

export const cheaperMix: Rule = {
  summary: "A cheaper mix of nodes holds the same workloads",
  severity: "warning",
  check(facts) {
    const { analysis, prices } = facts;
    const { today, saving, isGrown } = costsOf(facts);
    const pool = minBy(facts.pools, (each) => -(prices.hourlyCostOf(each) ?? 0));
    if (!analysis?.advice || !pool || !today || !saving || saving < LEAST_SHARE * today) return [];

    const { plan, demand } = analysis.advice;
    const sentences = [
      `Save ${monthly(saving)} a month (${percent(saving / today)}): ${describePlan(plan)} would hold these ${plural(demand.pods, "pod")} for ${monthly(today - saving)} instead of ${monthly(today)}${isGrown ? ", the cost once the autoscaler has made room for them" : ""}.`,
      plan.fit === "packed" && "This is a first estimate, not yet tried on the scheduler.",
      prices.standIn(pool) && `Prices are those of ${prices.standIn(pool)}.`,
      ...analysis.caveats,
    ];
    return [
      {
        range: typeRange(pool),
        pool: pool.name,
        severity: saving < WARNING_SHARE * today ? "info" : undefined,
        message: sentences.filter(Boolean).join(" "),
        monthlySaving: monthlyUsd(saving),
        fixes: planFixes(facts),
      },
    ];
  },
};
