/** Lends the terminal to the view, and gives it back however the view ends. */
import type { Writable } from "node:stream";
import type { ReadStream } from "node:tty";
import { render } from "ink";
import type { ReactElement } from "react";
import { App } from "./components/app.tsx";
import type { Controller } from "./controller.ts";
import { Screen } from "./screen.ts";

const FATAL_SIGNALS = ["SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** Resolves to whether the user interrupted it. */
export async function show(controller: Controller, keyboard: ReadStream): Promise<boolean> {
  const screen = new Screen(process.stdout);
  const app = (): ReactElement => (
    <App controller={controller} size={{ width: screen.columns, height: screen.rows }} />
  );
  const take = (): void => {
    keyboard.setRawMode(true);
    screen.enter();
  };
  const giveBack = (): void => {
    screen.leave();
    if (keyboard.isRaw) keyboard.setRawMode(false);
  };
  const cleanups: (() => void)[] = [];
  const listen = (source: NodeJS.EventEmitter, event: string, listener: (cause: never) => void): void => {
    source.on(event, listener as () => void);
    cleanups.push(() => source.off(event, listener as () => void));
  };

  listen(process, "exit", giveBack);
  take();
  const ink = render(app(), {
    stdin: keyboard as NodeJS.ReadStream,
    stdout: screen as Writable as NodeJS.WriteStream,
    // Whole frames, as soon as they are ready.
    debug: true,
    exitOnCtrlC: false,
    patchConsole: false,
  });
  const close = (): void => {
    giveBack();
    ink.unmount();
    for (const cleanup of cleanups) cleanup();
  };
  const resize = (): void => {
    ink.rerender(app());
    screen.repaint();
  };

  return new Promise<boolean>((resolve, reject) => {
    ink.waitUntilExit().catch(reject);
    controller.on("quit", resolve).on("failure", reject).on("repaint", resize);
    controller.on("suspend", () => {
      if (process.platform === "win32") return;
      giveBack();
      // The whole group, as the terminal would. The call returns when the shell resumes it.
      process.kill(0, "SIGTSTP");
      take();
    });
    listen(process.stdout, "resize", resize);
    listen(process, "SIGINT", () => resolve(true));
    listen(process, "uncaughtException", reject);
    for (const signal of FATAL_SIGNALS) {
      listen(process, signal, () => {
        close();
        process.kill(process.pid, signal);
      });
    }
  }).finally(close);
}
