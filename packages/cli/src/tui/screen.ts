/**
 * The alternate screen, as a stream that takes whole frames from ink and repaints the lines that changed.
 * Left to itself, ink answers a frame as tall as the terminal by erasing the screen and the user's scrollback.
 */
import { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";

/** The alternate screen, no cursor, and no wrapping, so that a line that is too long cannot push the others down. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";
/** Terminals that know these show a frame all at once. */
const BEGIN_FRAME = "\x1b[?2026h";
const END_FRAME = "\x1b[?2026l";

export type Terminal = Pick<NodeJS.WriteStream, "write" | "columns" | "rows" | "hasColors">;

export class Screen extends Writable {
  #frame = "";
  /** Undefined while the user's own screen is on show. */
  #painted: string[] | undefined;

  constructor(private readonly terminal: Terminal) {
    super({ decodeStrings: false });
  }

  get columns(): number {
    return this.terminal.columns || 80;
  }

  get rows(): number {
    return this.terminal.rows || 24;
  }

  enter(): void {
    if (!this.#painted) this.terminal.write(ENTER);
    this.repaint();
  }

  leave(): void {
    if (this.#painted) this.terminal.write(LEAVE);
    this.#painted = undefined;
  }

  /** For when something else has drawn on the screen, or it has changed its size. */
  repaint(): void {
    this.#painted = [];
    this.#paint();
  }

  override _write(frame: string, _encoding: string, done: () => void): void {
    if (frame !== "") this.#frame = frame;
    this.#paint();
    done();
  }

  #paint(): void {
    const painted = this.#painted;
    if (!painted) return;
    // Ink's own colours do not heed NO_COLOR.
    const lines = (this.terminal.hasColors() ? this.#frame : stripVTControlCharacters(this.#frame)).split(
      "\n",
    );
    let update = "";
    for (let row = 0; row < this.rows; row++) {
      const line = lines[row] ?? "";
      if (line !== painted[row]) update += `\x1b[${row + 1};1H\x1b[2K${line}`;
      painted[row] = line;
    }
    if (update) this.terminal.write(BEGIN_FRAME + update + END_FRAME);
  }
}
