/** The kinds of value in `.nodemix.yaml`, in every spelling that people give them. */
import { z } from "zod";

/** One value stands for a list of one. */
export function listOf<T extends z.ZodType>(item: T) {
  return z.union([z.array(item), item.transform((value) => [value])]);
}

/** Another spelling, which the published schema does not suggest. zod would take the key for optional. */
function respelt<T extends z.ZodType>(respell: (value: unknown) => unknown, schema: T) {
  return z.preprocess(respell, schema).nonoptional();
}

/** For what a flag takes as `a,b`, which people copy into the file. */
export function commaListOf<T extends z.ZodType>(item: T) {
  const split = (value: unknown): unknown =>
    typeof value === "string" && value.includes(",") ? value.split(",").map((each) => each.trim()) : value;
  return respelt(split, listOf(item));
}

/** YAML makes a number of a namespace or a folder such as 2024. */
export const text = respelt(
  (value) => (Number.isInteger(value) ? String(value) : value),
  z.string().trim().min(1),
);
export const paths = listOf(text);
export const names = commaListOf(text);
export const toggle = z.union([z.boolean(), z.stringbool()]);
/** Templating tools quote numbers, and people write a percentage with its sign. */
export const number = (limits: z.ZodNumber, written = /^\d+(\.\d+)?$/) =>
  z.union([
    limits,
    z
      .string()
      .regex(written)
      .transform((value) => Number.parseFloat(value))
      .pipe(limits),
  ]);
export const count = number(z.int().min(0));
export const amount = number(z.number().min(0));
export const percent = (limits: z.ZodNumber) => number(limits.min(0), /^\d+(\.\d+)? ?%?$/);
