import { minBy } from "./collections.ts";

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
const LARGEST = 2n ** 63n - 1n;
/** Beyond this, any mantissa is far above LARGEST or rounds up to one unit. */
const EXPONENT_LIMIT = 200;

/**
 * A Kubernetes quantity in whole units of 10^-decimals, rounded away from zero as the API server does.
 * Undefined if the text is not a quantity.
 */
export function parseQuantity(quantity: string | number, decimals = 0): number | undefined {
  const match = QUANTITY.exec(String(quantity).trim());
  if (!match) return undefined;
  const [, sign, whole, fraction = "", binary, decimal, exponent] = match;
  if (whole + fraction === "") return undefined;

  let value = BigInt(whole + fraction);
  if (binary) value *= 1024n ** BigInt("KMGTPE".indexOf(binary[0]) + 1);
  const stated = decimal ? DECIMAL_EXPONENTS[decimal] : Number(exponent ?? 0);
  const power = Math.max(-EXPONENT_LIMIT, Math.min(EXPONENT_LIMIT, stated)) + decimals - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  value = power >= 0 ? value * scale : (value + scale - 1n) / scale;

  const magnitude = Number(value > LARGEST ? LARGEST : value);
  return sign === "-" && magnitude > 0 ? -magnitude : magnitude;
}

/** Bytes as price lists and people write them. The group is what a quantity keeps: 64 GiB is 64Gi, and 64GB is 64G. */
export const SPELT_BYTES = / ?([MGTP]i?)B$/;

/** An exact quantity for a Kubernetes object, in the largest binary unit that divides it. */
export function bytesQuantity(bytes: number): string {
  for (const [suffix, unit] of [
    ["Gi", GIB],
    ["Mi", MIB],
    ["Ki", 1024],
  ] as const) {
    if (bytes > 0 && bytes % unit === 0) return `${bytes / unit}${suffix}`;
  }
  return String(bytes);
}

export function cpuQuantity(millis: number): string {
  return millis % 1000 === 0 ? String(millis / 1000) : `${millis}m`;
}

/** The shortest exact quantity for so many thousandths of any resource. */
export function milliQuantity(millis: number): string {
  const amount = BigInt(millis);
  if (amount % 1000n !== 0n) return `${amount}m`;
  const whole = amount / 1000n;
  const forms = [String(whole)];
  for (const [index, letter] of [..."kMGTP"].entries()) {
    const power = BigInt(index + 1);
    for (const [unit, suffix] of [
      [1024n ** power, `${letter.toUpperCase()}i`],
      [1000n ** power, letter],
    ] as const)
      if (whole % unit === 0n) forms.push(`${whole / unit}${suffix}`);
  }
  return minBy(forms, ({ length }) => length) as string;
}

/** Rounded, for people. */
export function formatBytes(bytes: number): string {
  return bytes >= GIB ? `${Number((bytes / GIB).toFixed(1))} GiB` : `${Math.round(bytes / MIB)} MiB`;
}
