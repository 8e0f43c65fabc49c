#!/usr/bin/env node
/** `kubectl_complete-nodemix`. kubectl passes the words so far, and reads one candidate per line, then a directive. */
import { COMMANDS } from "./commands/index.ts";
import { printable } from "./render/text.ts";
import { complete } from "./shell/completion.ts";

const DIRECTIVES = { files: ":0", noFiles: ":4" };

const candidates = await complete(COMMANDS, process.argv.slice(2));
const lines =
  candidates === "files"
    ? [DIRECTIVES.files]
    : [
        ...candidates.map(({ word, meaning }) => printable(word) + (meaning ? `\t${meaning}` : "")),
        DIRECTIVES.noFiles,
      ];
process.stdout.write(`${lines.join("\n")}\n`);
