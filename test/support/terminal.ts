/** A shell in a real pseudo-terminal: tmux, on a socket of its own. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { BIN, EMBEDDED_PRICES, ROOT } from "./shared.ts";

const PATIENCE_MILLIS = 240_000;

/** The built command is on its PATH as `kubectl-nodemix`, and no cluster can be found. */
export async function openTerminal({ columns = 80, rows = 24, cwd = ROOT } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "nodemix-tmux-"));
  symlinkSync(BIN, join(folder, "kubectl-nodemix"));
  const env = {
    PATH: [folder, dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: folder,
    LANG: "C.UTF-8",
    KUBECONFIG: join(folder, "no-kubeconfig"),
    ...EMBEDDED_PRICES,
    NODEMIX_CACHE_DIR: join(folder, "cache"),
  };
  const own = ["-u", "-S", join(folder, "socket"), "-f", "/dev/null"];
  const tmux = async (...args) =>
    (await promisify(execFile)("tmux", [...own, ...args.map(String)], { env, cwd })).stdout;
  const shell = ["env", "PS1=ready> ", "HISTFILE=", "bash", "--noprofile", "--norc"];
  await tmux("new-session", "-d", "-x", columns, "-y", rows, ...shell);
  await tmux("set", "status", "off", ";", "resize-window", "-x", columns, "-y", rows);

  const terminal = {
    tmux,
    /** tmux's names, such as `Enter` and `C-c`. */
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", "--", text),
    async run(command) {
      await terminal.type(command);
      await terminal.press("Enter");
    },
    resize: (width, height) => tmux("resize-window", "-x", width, "-y", height),
    screen: () => tmux("capture-pane", "-p"),
    /** With its escape sequences for colours. */
    styled: () => tmux("capture-pane", "-p", "-e"),
    /** With the scrollback, and with wrapped lines joined. */
    history: () => tmux("capture-pane", "-p", "-J", "-S", "-"),
    format: async (text) => (await tmux("display-message", "-p", text)).trim(),
    async waitFor(pattern, read = terminal.screen) {
      for (const start = Date.now(); ; await sleep(30)) {
        const text = await read();
        if (typeof pattern === "string" ? text.includes(pattern) : pattern.test(text)) return text;
        if (Date.now() - start > PATIENCE_MILLIS) throw new Error(`${pattern} never appeared in:\n${text}`);
      }
    },
    async close() {
      await tmux("kill-server");
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await terminal.waitFor("ready>");
  return terminal;
}
