import fc from "fast-check";
import { expect, test } from "vitest";
import { bytesQuantity, MIB, parseQuantity } from "./quantity.ts";

test.each([
  ["1.2Gi", 1288490189],
  ["1288490188800m", 1288490189],
  ["129e6", 129_000_000],
  ["128974848000m", 123 * MIB],
  ["0.5Gi", 536870912],
  ["5.", 5],
  [".5Ki", 512],
  ["+1k", 1000],
  ["-1k", -1000],
  ["1E", 1e18],
  ["1E3", 1000],
  ["15e-1", 2],
  ["400m", 1],
  ["0", 0],
  [129e6, 129_000_000],
])("reads memory %s as %d bytes", (quantity, bytes) => {
  expect(parseQuantity(quantity)).toBe(bytes);
});

test.each([
  ["0.1m", 1],
  ["250m", 250],
  ["1500000n", 2],
  ["2000u", 2],
  ["1.1", 1100],
  [0.07, 70],
  [1e-7, 1],
])("reads CPU %s as %d millicores", (quantity, millis) => {
  expect(parseQuantity(quantity, 3)).toBe(millis);
});

test.each(["1K", "1KB", "1mi", "1GB", "1 Gi", "Gi", ".", "", "1e", "1e3Ki", "1,5", "0x10", Number.NaN])(
  "refuses %j",
  (quantity) => {
    expect(parseQuantity(quantity)).toBeUndefined();
  },
);

test("stops at the largest 64-bit number, whatever the exponent", () => {
  expect(parseQuantity("9Ei")).toBe(2 ** 63);
  expect(parseQuantity("1e999999999")).toBe(2 ** 63);
  expect(parseQuantity("1e-999999999")).toBe(1);
});

test("reads back every quantity that it writes", () => {
  fc.assert(
    fc.property(fc.nat(), fc.constantFrom(1, 1024, MIB), (count, unit) => {
      expect(parseQuantity(bytesQuantity(count * unit))).toBe(count * unit);
    }),
    { seed: 1 },
  );
});
