import { monthly } from "../../model/figures.ts";
import { plural } from "../../model/text.ts";
import type { Problem, Rule } from "../finding.ts";
import { resizeFix } from "../fixes.ts";
import { monthlyUsd } from "../prices.ts";

export const poolOversized: Rule = {
  summary: "A pool has more nodes than its workloads need",
  severity: "warning",
  check: (facts) =>
    facts.pools.flatMap((pool): Problem[] => {
      const { name, count = 0, minSize = 0, source } = pool;
      const enough = facts.analysis?.sizing?.enough.get(name);
      if (enough === undefined || enough >= count) return [];
      const saving = facts.prices.savingOf(facts.pools, pool, { count: enough }) ?? undefined;
      if (saving === 0) return [];
      const shrinksItself = pool.autoscales && minSize <= enough;
      const sentences = [
        `Pool ${name} has ${count} nodes, and ${enough} would hold its pods${saving ? ` for ${monthly(saving)} a month less` : ""}.`,
        ...(shrinksItself ? ["An autoscaler may remove the rest."] : []),
        ...(facts.analysis?.caveats ?? []),
      ];
      return [
        {
          range: source.desired ?? source.min ?? source.name,
          pool: name,
          severity: shrinksItself ? "info" : undefined,
          message: sentences.join(" "),
          monthlySaving: saving && monthlyUsd(saving),
          fixes: [resizeFix(facts, pool, `Shrink ${name} to ${plural(enough, "node")}`, enough)],
        },
      ];
    }),
};
