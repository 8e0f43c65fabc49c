#!/usr/bin/env node
/** `kubectl_complete-nodemix`. kubectl passes the words so far, and reads one candidate per line, then a directive. */
import { IS_NODE_SUPPORTED } from "./shell/node-version.ts";

const DIRECTIVES = { files: ":0", noFiles: ":4" };

// An error would land in the middle of the user's command line.
if (IS_NODE_SUPPORTED) {
  const [{ COMMANDS }, { printable }, { complete }] = await Promise.all([
    import("./commands/index.ts"),
    import("./render/text.ts"),
    import("./shell/completion.ts"),
  ]);
  const candidates = await complete(COMMANDS, process.argv.slice(2));
  const lines =
    candidates === "files"
      ? [DIRECTIVES.files]
      : [
          ...candidates.map(({ word, meaning }) => printable(word) + (meaning ? `\t${meaning}` : "")),
          DIRECTIVES.noFiles,
        ];
  process.stdout.write(`${lines.join("\n")}\n`);
}
