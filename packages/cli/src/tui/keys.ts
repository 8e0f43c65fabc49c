import type { Key } from "ink";

const NAMED = {
  upArrow: "up",
  downArrow: "down",
  leftArrow: "left",
  rightArrow: "right",
  pageUp: "page-up",
  pageDown: "page-down",
  home: "home",
  end: "end",
  escape: "escape",
  return: "enter",
  backspace: "backspace",
  // What most terminals send for Backspace.
  delete: "backspace",
} as const;

const CONTROLS: Record<string, string> = { "\r": "enter", "\n": "enter", "\t": "tab", "\x7f": "backspace" };

/** Each key as its character, or as a name such as "page-up" or "ctrl-c". Keys typed in a hurry come as one input. */
export function keysOf(input: string, key: Key): string[] {
  const named = (Object.keys(NAMED) as (keyof typeof NAMED)[]).find((name) => key[name]);
  if (named) return [NAMED[named]];
  if (key.tab) return [key.shift ? "shift-tab" : "tab"];
  if (key.ctrl) return [`ctrl-${input}`];
  const typed = Array.from(
    input,
    (each) => CONTROLS[each] ?? (each < " " ? `ctrl-${String.fromCharCode(each.charCodeAt(0) + 96)}` : each),
  );
  // Esc with another key close behind looks like Alt. Any other sequence is none of ours.
  if (key.meta) return typed.length === 1 ? ["escape", ...typed] : [];
  return /^\[[\d;]*[~A-Z]$/.test(input) ? [] : typed;
}

/** The text after a key, as a shell's line editor would have it. */
export function edited(text: string, key: string): string {
  if (key === "backspace") return [...text].slice(0, -1).join("");
  if (key === "ctrl-u") return "";
  if (key === "ctrl-w") return text.replace(/[^ /]*[ /]*$/, "");
  return [...key].length === 1 ? text + key : text;
}
