import { z } from "zod";

/** What is remembered of a plan, from one solve to the next and across restarts. */
export const heldPlan = z.object({
  keepsToday: z.boolean(),
  nodes: z.array(
    z.object({
      pool: z.string(),
      instanceType: z.string(),
      capacityType: z.enum(["on-demand", "spot"]),
      taints: z.string(),
      zone: z.string().nullable(),
      count: z.int().min(1).max(100_000),
    }),
  ),
});
export type HeldPlan = z.output<typeof heldPlan>;
