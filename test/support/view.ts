/** The interactive view, drawn by ink's test renderer, with real plans that are solved in this thread. */
import { stripVTControlCharacters } from "node:util";
import { advise } from "@nodemix/core";
import { render } from "ink-testing-library";
import { createElement } from "react";
import { expect, onTestFinished, vi } from "vitest";
import { optionsOf } from "../../packages/cli/src/flags/plan.ts";
import { App } from "../../packages/cli/src/tui/components/app.tsx";
import { Controller } from "../../packages/cli/src/tui/controller.ts";
import { Session } from "../../packages/cli/src/tui/session.ts";

export const KEYS = { enter: "\r", escape: "\x1b", down: "\x1b[B", pageDown: "\x1b[6~", clear: "\x15" };

export async function openView({ snapshot, catalog, poolFiles = [], flags = {}, width = 80, height = 24 }) {
  const session = new Session({ fit: "packed", ...flags }, (each) =>
    advise(snapshot, catalog, optionsOf(each)),
  );
  const controller = new Controller({ source: "test", snapshot, catalog, poolFiles, manifests: [] }, session);
  session.ask();
  const app = render(createElement(App, { controller, size: { width, height } }));
  onTestFinished(app.unmount);
  const frame = () => stripVTControlCharacters(app.lastFrame());
  const view = {
    session,
    frame,
    raw: app.lastFrame,
    resize: (size) => app.rerender(createElement(App, { controller, size })),
    /** Presses the keys, and gives the first frame that shows this. */
    async until(pattern, ...keys) {
      for (const key of keys) app.stdin.write(key);
      await vi.waitFor(() => expect(frame()).toMatch(pattern), { timeout: 120_000, interval: 5 });
      return frame();
    },
  };
  await view.until("Recommended");
  return view;
}
