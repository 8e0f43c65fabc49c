/** The flags for the real bill. An entry is a list of `field=value`, with the fields of `.nodemix.yaml`. */

import type { Billing } from "@nodemix/core/advise/billing/billing";
import type { BILLING_ENTRIES } from "@nodemix/core/check/project/billing";
import { billingOf } from "@nodemix/core/check/project/options";
import { Errors, Flags, type Interfaces } from "@oclif/core";
import { decimal, REPEATED } from "./common.ts";
import { settingNameOf, settingsOf } from "./project.ts";

type EntryName = keyof typeof BILLING_ENTRIES;
type Entry<Name extends EntryName> = ReturnType<(typeof BILLING_ENTRIES)[Name]["parse"]>;
type Shorthand = [subject: string, amount: string];

const bill = { helpGroup: "BILL" };

/** `A=B`, where A is no field, is short for `subject=A,amount=B`. A bare number is the amount, a bare word a subject. */
function fieldsOf(
  input: string,
  known: string[],
  [subject, amount]: Shorthand,
): Record<string, string | string[]> {
  const fields: Record<string, string | string[]> = {};
  const set = (field: string, value: string): void => {
    fields[field] = field === "types" ? [...(fields.types ?? []), value] : value;
  };
  for (const [key, value] of input.split(",").map((part) => part.trim().split("="))) {
    const field = settingNameOf(key);
    if (value === undefined) set(/^[\d.]+%?$/.test(key) ? amount : subject, key);
    else if (known.includes(field)) set(field, value);
    else if (amount in fields)
      throw new Errors.CLIError(`in "${input}", "${key}" is none of ${known.join(", ")}`);
    else {
      set(subject, key);
      set(amount, value);
    }
  }
  return fields;
}

async function parseEntry<Name extends EntryName>(
  name: Name,
  input: string,
  shorthand: Shorthand,
): Promise<Entry<Name>> {
  const schema = (await import("@nodemix/core/check/project/billing")).BILLING_ENTRIES[name];
  const parsed = schema.safeParse(fieldsOf(input, Object.keys(schema.shape), shorthand));
  if (parsed.success) return parsed.data as Entry<Name>;
  const [, problem] = (await import("@nodemix/core/check/project/config")).explain(parsed.error.issues[0]);
  throw new Errors.CLIError(`in "${input}", ${problem.replace("the file: ", "")}`);
}

/** A flag that may be repeated. */
function entries<Name extends EntryName>(
  name: Name,
  shorthand: Shorthand,
  helpValue: string,
  summary: string,
): Interfaces.OptionFlag<Entry<Name>[] | undefined> {
  const parse = (input: string): Promise<object> => parseEntry(name, input, shorthand);
  const flag = Flags.custom<object>({ parse })({
    ...bill,
    ...REPEATED,
    helpValue,
    summary,
  });
  return flag as Interfaces.OptionFlag<Entry<Name>[] | undefined>;
}

export const billingFlags = {
  discount: entries(
    "discount",
    ["types", "percent"],
    "[TYPES=]PERCENT",
    "A negotiated discount, such as 12 or m5=20 or provider=aws,percent=12",
  ),
  price: entries("price", ["types", "hourly"], "TYPES=USD", "An hourly price that replaces the catalog's"),
  "sustained-use": Flags.boolean({ ...bill, allowNo: true, summary: "Apply GCP's sustained-use discount" }),
  "monthly-cap": Flags.boolean({
    ...bill,
    allowNo: true,
    summary: "Bill no more than a type's monthly price, as Linode does",
  }),
  "node-fee": decimal({
    ...bill,
    min: 0,
    helpValue: "USD",
    summary: "An hourly cost for each node, such as agents and licences",
  }),
  "root-disk": Flags.custom<Entry<"rootDisk">>({
    parse: (input) => parseEntry("rootDisk", input, ["gib", "gibMonthly"]),
  })({ ...bill, helpValue: "GIB=USD", summary: "Each node's root disk, and the price of a GiB for a month" }),
  "control-plane-fee": decimal({
    ...bill,
    min: 0,
    helpValue: "USD",
    summary: "An hourly cost for the cluster",
  }),
  "volume-tier": entries(
    "volumeTier",
    ["monthly", "percent"],
    "USD=PERCENT",
    "A discount on the monthly spend on nodes above an amount",
  ),
  quota: entries(
    "quota",
    ["types", "nodes"],
    "TYPES=NODES",
    "The most nodes of some types, or their vCPUs: m5,vcpus=256",
  ),
  reserved: entries(
    "reserved",
    ["type", "count"],
    "TYPE=N,hourly=USD",
    "Reserved instances that are paid for, and the price of each",
  ),
  "committed-use": entries(
    "committedUse",
    ["family", "vcpus"],
    "FAMILY=VCPUS,hourly=USD",
    "Committed cores that are paid for; add memory-gib=N for memory",
  ),
  "savings-plan": entries(
    "savingsPlan",
    ["types", "hourly"],
    "[TYPES=]USD,percent=N",
    "A savings plan that is paid for, and its discount",
  ),
  "interruption-hours": decimal({
    ...bill,
    min: 0,
    helpValue: "HOURS",
    summary: "How long on-demand stands in for an interrupted spot node. Default: 24",
  }),
};

export function billingFrom(flags: Partial<Interfaces.InferredFlags<typeof billingFlags>>): Billing {
  return billingOf(settingsOf(flags));
}
