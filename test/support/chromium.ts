import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const CHROMIUM =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find((path) => existsSync(path));

/** For `describe.skipIf(skipsChromium())`. It says why it skips. In CI nothing is skipped, so the tests fail. */
export function skipsChromium() {
  const skips = !CHROMIUM && process.env.CI !== "true";
  if (skips) process.stderr.write("Skipped the tests in a browser: chromium is not on the PATH.\n");
  return skips;
}

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}
