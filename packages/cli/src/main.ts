#!/usr/bin/env node
import { codeOf, messageOf } from "@nodemix/core/model/errors";
import { run } from "@oclif/core";
import manifest from "../../../package.json" with { type: "json" };
import { describeFailure, EXIT_ERROR } from "./output/failure.ts";
import { withCommand } from "./shell/default-command.ts";

const { name, version, description } = manifest;

// Ahead of oclif's own listener, which would throw.
process.stdout.prependListener("error", (error) => {
  // A reader that has seen enough, such as `head`, is no failure.
  if (codeOf(error) === "EPIPE") process.exit();
  process.stderr.write(`error: The result could not be written: ${messageOf(error)}.\n`);
  process.exit(EXIT_ERROR);
});
// That nobody reads the warnings is no reason to lose the result.
process.stderr.on("error", () => {});

try {
  await run(withCommand(process.argv.slice(2)), {
    root: import.meta.dirname,
    userPlugins: false,
    devPlugins: false,
    pjson: {
      name,
      version,
      description: `${description}. Without a command, it runs advise.`,
      type: "module",
      oclif: {
        bin: "kubectl nodemix",
        dirname: "nodemix",
        topicSeparator: " ",
        additionalHelpFlags: ["-h"],
        commands: {
          strategy: "explicit",
          target: `${import.meta.dirname}/commands.js`,
          identifier: "COMMANDS",
        },
        topics: {
          prices: { description: "List, refresh and export the prices that advice is based on" },
          spot: { description: "Replace preemptible nodes gracefully, outside peak hours" },
        },
      },
    },
  });
} catch (error) {
  process.stderr.write(`error: ${describeFailure(error)}\n`, () => process.exit(EXIT_ERROR));
}
