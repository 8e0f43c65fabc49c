import { printable } from "./render/text.ts";

const CLEAR_LINE = "\r\x1b[2K";

/** One line on a terminal that each update replaces. Anywhere else it is silent. */
export class Progress {
  #isShown = false;

  constructor(private readonly stream: NodeJS.WriteStream = process.stderr) {}

  show(text: string): void {
    if (!this.stream.isTTY) return;
    this.stream.write(CLEAR_LINE + printable(text).slice(0, (this.stream.columns || 80) - 1));
    this.#isShown = true;
  }

  clear(): void {
    if (this.#isShown) this.stream.write(CLEAR_LINE);
    this.#isShown = false;
  }
}
