/** The names that scripts, comments and project files use. Add to them, but never rename or remove one. */

export const RULE_CODES = [
  "cheaper-mix",
  "pool-oversized",
  "pool-too-small",
  "max-below-peak",
  "workload-fits-no-pool",
  "better-type",
  "unknown-type",
  "type-not-in-region",
  "pod-slots-waste",
  "daemonset-waste",
  "spot-few-types",
  "single-zone",
  "min-above-max",
  "unknown-value",
] as const;

/** Limits that the user sets. They fail a check whatever `--fail-on` says, and no comment silences them. */
export const GATE_CODES = ["max-waste", "budget"] as const;

export function isGate(code: string): boolean {
  return GATE_CODES.some((gate) => gate === code);
}

/** Gravest first. */
export const SEVERITIES = ["error", "warning", "info"] as const;
export const FAIL_ON = [...SEVERITIES, "none"] as const;

export type RuleCode = (typeof RULE_CODES)[number];
export type GateCode = (typeof GATE_CODES)[number];
export type Severity = (typeof SEVERITIES)[number];
