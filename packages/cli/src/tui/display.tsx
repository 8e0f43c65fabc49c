/** Lends the terminal to the view, and gives it back however the view ends. */
import type { Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { ReadStream } from "node:tty";
import { type Instance, render } from "ink";
import type { ReactElement } from "react";
import { App } from "./components/app.tsx";
import type { Controller } from "./controller.ts";
import { Screen } from "./screen.ts";

const FATAL_SIGNALS = ["SIGTERM", "SIGHUP", "SIGQUIT"] as const;

export class Display {
  readonly #screen = new Screen(process.stdout);
  #ink: Instance | undefined;
  #isOver = false;

  constructor(
    private readonly controller: Controller,
    private readonly keyboard: ReadStream,
  ) {}

  /** Resolves to whether the user interrupted it. */
  async show(): Promise<boolean> {
    const cleanups: (() => void)[] = [];
    const listen = (source: NodeJS.EventEmitter, event: string, listener: (cause: unknown) => void): void => {
      source.prependListener(event, listener);
      cleanups.push(() => source.off(event, listener));
    };
    const close = (): void => {
      this.#isOver = true;
      this.#giveBack();
      for (const cleanup of cleanups) cleanup();
    };
    return new Promise<boolean>((resolve, reject) => {
      this.controller.on("quit", resolve).on("failure", reject);
      this.controller.on("repaint", () => this.#repaint()).on("suspend", () => this.#suspend());
      listen(process.stdout, "resize", () => this.#repaint());
      listen(process, "exit", close);
      listen(process, "SIGINT", () => resolve(true));
      // Before the error is printed, which would otherwise vanish with the view's screen.
      listen(process, "uncaughtException", close);
      for (const signal of FATAL_SIGNALS) {
        listen(process, signal, () => {
          close();
          process.kill(process.pid, signal);
        });
      }
      this.#take();
    }).finally(close);
  }

  /** Runs a task on the user's own screen, where a login helper can prompt and read the answer. */
  async aside<T>(task: () => Promise<T>): Promise<T> {
    this.#giveBack();
    // Node stops reading the terminal only if it is paused after it has seen ink's listener go.
    await nextTurn();
    this.keyboard.pause();
    return task().finally(() => this.#take());
  }

  #app(): ReactElement {
    return (
      <App controller={this.controller} size={{ width: this.#screen.columns, height: this.#screen.rows }} />
    );
  }

  #take(): void {
    if (this.#isOver) return;
    this.keyboard.setRawMode(true);
    this.#screen.enter();
    this.#ink = render(this.#app(), {
      stdin: this.keyboard,
      stdout: this.#screen as Writable as NodeJS.WriteStream,
      // Whole frames, as soon as they are ready.
      debug: true,
      exitOnCtrlC: false,
      patchConsole: false,
    });
    this.#ink.waitUntilExit().catch((error) => this.controller.emit("failure", error));
  }

  #giveBack(): void {
    this.#ink?.unmount();
    this.#ink = undefined;
    this.#screen.leave();
    if (this.keyboard.isRaw) this.keyboard.setRawMode(false);
  }

  #repaint(): void {
    this.#ink?.rerender(this.#app());
    this.#screen.repaint();
  }

  #suspend(): void {
    if (process.platform === "win32") return;
    this.#giveBack();
    // The whole group, as the terminal would. The call returns when the shell resumes it.
    process.kill(0, "SIGTSTP");
    this.#take();
  }
}
