import { printable } from "../render/text.ts";

const CLEAR_LINE = "\r\x1b[2K";
const LOG_AFTER_MILLIS = 15_000;

/** One line on a terminal that each update replaces. */
export class Progress {
  #isShown = false;
  #logTimer: NodeJS.Timeout | undefined;

  constructor(private readonly stream: NodeJS.WriteStream = process.stderr) {}

  show(text: string): void {
    if (!this.stream.isTTY) return;
    this.stream.write(CLEAR_LINE + printable(text).slice(0, (this.stream.columns || 80) - 1));
    this.#isShown = true;
  }

  /** Like `show`, and where there is no terminal, logs the text if nothing has replaced it after a long wait. */
  showOrLog(text: string): void {
    this.show(text);
    clearTimeout(this.#logTimer);
    if (!this.stream.isTTY)
      this.#logTimer = setTimeout(() => this.stream.write(`${printable(text)}\n`), LOG_AFTER_MILLIS).unref();
  }

  clear(): void {
    clearTimeout(this.#logTimer);
    if (this.#isShown) this.stream.write(CLEAR_LINE);
    this.#isShown = false;
  }
}
