import { Command, Flags } from "@oclif/core";
import { inputFlags } from "../flags.ts";
import { readInput } from "../input.ts";
import { DATA_FORMATS, renderData } from "../render/data.ts";
import { printWarnings } from "../render/text.ts";

export class SnapshotCommand extends Command {
  static override summary = "Print what nodemix reads of a cluster, as a file that -f reads back";
  static override description =
    "It holds names, labels, requests and placement rules. It holds no images, arguments, environment values, annotations or secrets.";
  static override examples = [
    { description: "Save the current context", command: "<%= config.bin %> snapshot > cluster.json" },
    { description: "Advise on it later, or elsewhere", command: "<%= config.bin %> advise -f cluster.json" },
  ];
  static override flags = {
    ...inputFlags,
    output: Flags.option({ options: DATA_FORMATS })({ char: "o", default: "json" }),
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(SnapshotCommand);
    const snapshot = await readInput(flags);
    const { snapshotDocument } = await import("@nodemix/core/read/snapshot-file");
    printWarnings([
      ...snapshot.partial.map((reason) => ({ message: `This is a partial view: ${reason}.` })),
      ...snapshot.warnings,
    ]);
    process.stdout.write(await renderData(snapshotDocument(snapshot), flags.output));
  }
}
