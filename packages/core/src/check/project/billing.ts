/** The settings for the real bill. Flags are checked by the same schemas. */
import { z } from "zod";
import type { Billing } from "../../advise/billing/billing.ts";
import { amount, count, listOf, names, number, percent, text, toggle } from "./values.ts";

const price = number(z.number().positive());
const off = percent(z.number().lt(100));
const provider = text.optional();
const applicable = { provider, types: names.optional() };

export const BILLING_ENTRIES = {
  discount: z.strictObject({ ...applicable, percent: off, spot: toggle.optional() }),
  price: z
    .strictObject({ provider, types: names, hourly: price.optional(), spotHourly: price.optional() })
    .refine(({ hourly, spotHourly }) => hourly ?? spotHourly, "give hourly or spotHourly"),
  rootDisk: z.strictObject({ gib: amount, gibMonthly: amount }),
  volumeTier: z.strictObject({ monthly: amount, percent: off }),
  quota: z
    .strictObject({
      ...applicable,
      nodes: count.optional(),
      vcpus: amount.optional(),
      capacityType: z.enum(["on-demand", "spot"]).optional(),
    })
    .refine(({ nodes, vcpus }) => (nodes ?? vcpus) !== undefined, "give nodes or vcpus"),
  reserved: z.strictObject({ provider, type: text, count, hourly: price }),
  committedUse: z.strictObject({
    provider,
    family: text,
    vcpus: price,
    memoryGib: price.optional(),
    hourly: price,
  }),
  savingsPlan: z.strictObject({ ...applicable, hourly: price, percent: off }),
};

const entries = BILLING_ENTRIES;

export const billingSettings = {
  discount: listOf(entries.discount).describe(
    "Negotiated discounts. The first that applies to a type counts",
  ),
  price: listOf(entries.price).describe("Prices in USD an hour that replace the catalog's"),
  sustainedUse: toggle.describe("Apply GCP's sustained-use discount"),
  monthlyCap: toggle.describe("Bill no more than a type's monthly price, as Linode does"),
  nodeFee: amount.describe("USD for each node and hour: agents, licences"),
  rootDisk: entries.rootDisk.describe("Each node's root disk, and USD for each GiB and month"),
  controlPlaneFee: amount.describe("USD an hour for the cluster"),
  volumeTier: listOf(entries.volumeTier).describe(
    "A percentage off the monthly spend on nodes above an amount",
  ),
  quota: listOf(entries.quota).describe("The most nodes or vCPUs of some types"),
  reserved: listOf(entries.reserved).describe("Reserved instances that are paid for, at USD an hour each"),
  committedUse: listOf(entries.committedUse).describe("Committed cores and memory that are paid for"),
  savingsPlan: listOf(entries.savingsPlan).describe("Savings plans that are paid for"),
  interruptionHours: amount.describe("How long on-demand capacity stands in for an interrupted spot node"),
} satisfies { [Name in keyof Billing]-?: z.ZodType<Billing[Name]> };
