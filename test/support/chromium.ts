import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { skipsUnless } from "./skips.ts";

export const CHROMIUM =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find((path) => existsSync(path));

export const skipsChromium = () =>
  skipsUnless(CHROMIUM, "the tests in a browser: chromium is not on the PATH");

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}
