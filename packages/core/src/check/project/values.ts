/** The kinds of value in `.nodemix.yaml`, in every spelling that people give them. */
import { z } from "zod";

/** One value stands for a list of one. */
export function listOf<T extends z.ZodType>(item: T) {
  return z.union([z.array(item), item.transform((value) => [value])]);
}

export const text = z.string().trim().min(1);
export const texts = listOf(text);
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
