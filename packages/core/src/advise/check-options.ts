/** Flags and the project file are checked as they are read. A caller in JavaScript has only this. */
import { EXPANDER_NAMES } from "../autoscalers/expanders.ts";
import { InputError } from "../model/errors.ts";
import { type AdviseOptions, BASELINES, FITS, OPT_INS, REPLICA_CHOICES, SURVIVALS } from "./options.ts";

const CHOICES = {
  fit: FITS,
  allow: OPT_INS,
  survive: SURVIVALS,
  replicas: REPLICA_CHOICES,
  // As the flag has it.
  baselines: [...BASELINES, "none"],
  expanders: EXPANDER_NAMES,
};

export function checkedOptions(options: AdviseOptions): AdviseOptions {
  for (const [name, choices] of Object.entries<readonly string[]>(CHOICES)) {
    const given = [options[name as keyof typeof CHOICES] ?? []].flat();
    const unknown = given.find((value) => !choices.includes(value));
    if (unknown) throw new InputError(`${name}: "${unknown}" is none of ${choices.join(", ")}.`);
  }
  const headroom = options.headroomPercent ?? 0;
  if (!(headroom >= 0 && headroom < 100))
    throw new InputError(`headroomPercent: ${headroom} is not from 0 to below 100.`);
  const baselines =
    options.baselines && [options.baselines].flat().filter((name) => BASELINES.includes(name));
  return { ...options, baselines };
}
