import type { Billing } from "../advise/billing/billing.ts";
import type { OptIn } from "../advise/options.ts";
import type { Tolerance, Totals } from "./totals.ts";

export const METHODS = ["exact", "relax"] as const;
export const WEIGHT_NAMES = ["alpha", "beta1", "beta2", "beta3", "gamma"] as const;

export type Method = (typeof METHODS)[number];
/** The objective's parameters, under the names that docs/size.md gives them. */
export type Weights = Record<(typeof WEIGHT_NAMES)[number], number>;

/** But for `demand`, each option is the flag of the same name; docs/size.md has their meanings and defaults. */
export interface SizeOptions
  extends Partial<Weights>,
    Pick<Billing, "discount" | "price" | "sustainedUse" | "monthlyCap" | "nodeFee"> {
  demand: Totals;
  method?: Method;
  /** Count a node's whole capacity, not its allocatable. */
  raw?: boolean;
  shortfall?: Tolerance;
  waste?: Tolerance;
  headroomPercent?: number;
  /** Globs. */
  types?: string[];
  excludeTypes?: string[];
  allow?: OptIn[];
  /** Node counts by instance type, or by `provider/type`. */
  existing?: Record<string, number>;
  minNodes?: number;
  maxChanges?: number;
  /** 0 is no limit. */
  maxTypes?: number;
  maxProviders?: number;
  /** USD for each GiB and month of attached disk. */
  diskPrice?: number;
}

/** With α, γ and β3 at 0, the objective is the cost alone. */
export const DEFAULT_WEIGHTS: Weights = { alpha: 0, beta1: 1, beta2: 0.1, beta3: 0, gamma: 0 };
export const DEFAULT_DISK_PRICE = 0.1;

/** The flags that give these weights. */
export function weightFlags(weights: Weights): string[] {
  return WEIGHT_NAMES.filter((name) => weights[name] !== DEFAULT_WEIGHTS[name]).map(
    (name) => `--${name}=${weights[name]}`,
  );
}
