/** Runs the command that the arguments name, and turns whatever goes wrong into one line and an exit code. */
import * as oclif from "@oclif/core";
import manifest from "../../../../package.json" with { type: "json" };
import { COMMANDS } from "../commands/index.ts";
import { describeFailure, EXIT_ERROR } from "../output/failure.ts";
import { guardStreams } from "../output/streams.ts";
import { withCommand } from "./arguments.ts";
import { describeMisuse } from "./misuse.ts";

export async function run(typed: string[]): Promise<void> {
  const args = withCommand(typed);
  const fail = (error: unknown): void => {
    const message = describeMisuse(COMMANDS, args, error) ?? describeFailure(error);
    process.stderr.write(`error: ${message}\n`, () => process.exit(EXIT_ERROR));
  };
  guardStreams();
  // Node's own exit code for these is 1, which a script would take for findings.
  process.on("uncaughtException", fail);
  await oclif.run(args, configuration()).catch(fail);
}

/** oclif finds the commands and the help by their files, which lie beside this one in the bundle. */
function configuration(): oclif.Interfaces.LoadOptions {
  const { name, version, description } = manifest;
  const root = import.meta.dirname;
  return {
    root,
    userPlugins: false,
    devPlugins: false,
    pjson: {
      name,
      version,
      description,
      type: "module",
      oclif: {
        bin: "kubectl nodemix",
        dirname: "nodemix",
        topicSeparator: " ",
        additionalHelpFlags: ["-h"],
        commands: { strategy: "explicit", target: `${root}/commands.js`, identifier: "COMMANDS" },
        helpClass: { target: `${root}/help.js`, identifier: "PluginHelp" },
        topics: {
          prices: { description: "List, refresh and export the prices that advice is based on" },
          spot: { description: "Replace preemptible nodes gracefully, outside peak hours" },
        },
      },
    },
  };
}
