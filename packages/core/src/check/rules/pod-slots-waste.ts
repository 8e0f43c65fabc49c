import { DEFAULT_MIN_NODES } from "../../advise/options.ts";
import { sumOf } from "../../model/collections.ts";
import { percent } from "../../model/figures.ts";
import { plural } from "../../model/text.ts";
import { typeRange } from "../facts.ts";
import type { Problem, Rule } from "../finding.ts";
import { planFixes } from "../fixes.ts";
import { hasUnknown } from "../prices.ts";

const WASTEFUL_SHARE = 0.5;

export const podSlotsWaste: Rule = {
  summary: "Nodes run out of pod slots while they are mostly empty",
  severity: "warning",
  check: (facts) =>
    facts.pools.flatMap((pool): Problem[] => {
      const { seating, prices } = facts;
      const { roster } = seating;
      const type = prices.typeNamed(pool.instanceTypes[0]);
      const node = type && seating.samples(pool, type)[0];
      if (!node || hasUnknown(pool, "type", "maxPods")) return [];
      const problem = (message: string): Problem[] => [
        { range: typeRange(pool), pool: pool.name, message, fixes: planFixes(facts) },
      ];

      const [cpu, memory, slots] = seating.roomOn(node);
      const limit = node.allocatable.pods;
      if (slots <= WASTEFUL_SHARE * limit)
        return problem(
          `Each ${type.name} node holds ${plural(limit, "pod")}, and DaemonSets take ${limit - slots} of those slots.`,
        );

      const guests = roster.regular.filter((w) => seating.accepts(w, node));
      const [cpuWanted, memoryWanted, pods] = roster.resources.map((_, r) =>
        sumOf(guests, (w) => roster.workloads[w].replicas * roster.sizes[w][r]),
      );
      const nodesForSlots = pods / slots;
      const used = Math.max(cpuWanted / cpu, memoryWanted / memory) / nodesForSlots;
      // Slots only cost money where they, and not the least number of nodes, set the pool's size.
      if (nodesForSlots <= (facts.settings.minNodes ?? DEFAULT_MIN_NODES) || used >= WASTEFUL_SHARE)
        return [];
      return problem(
        `Each ${type.name} node has room for ${plural(slots, "pod")}, which at these workloads' average size use ${percent(used)} of its CPU or memory. Raise the pod limit, or use smaller nodes.`,
      );
    }),
};
