/** Help in the order of kubectl's own: what a command does, its examples, and only then its flags. */
import { type Command, CommandHelp, Help, type HelpSectionRenderer } from "@oclif/core";

const LEADING_SECTIONS = ["USAGE", "DESCRIPTION", "EXAMPLES"];

const FIRST_STEPS: [string, string][] = [
  ["$ kubectl nodemix", "Advice for the current context"],
  ["$ kubectl nodemix -f manifests/", "Advice for files, with no cluster"],
  ["$ kubectl nodemix advise --help", "The examples and flags of a command"],
];

class PluginCommandHelp extends CommandHelp {
  /** oclif's own lists every flag, and fills the screen. */
  protected override defaultUsage(): string {
    return "[FLAGS]";
  }

  /** Without the summary, which is the page's first line. */
  protected override description(): string | undefined {
    return this.command.description && this.wrap(this.command.description);
  }

  protected override sections(): { header: string; generate: HelpSectionRenderer }[] {
    const all = super.sections();
    const leading = LEADING_SECTIONS.flatMap((name) => all.filter(({ header }) => header === name));
    return [...leading, ...all.filter((section) => !leading.includes(section))];
  }

  /** oclif joins choices with "|", so that a long list is wrapped in the middle of a word. */
  protected override flags(flags: Command.Flag.Any[]): [string, string | undefined][] | undefined {
    return super
      .flags(flags)
      ?.map(([label, text]) => [
        label.replace(/<(option|value)>/, "VALUE").replace("…...", "…"),
        text?.replace(/<options: (.*)>/, (_, choices) => `Values: ${choices.replaceAll("|", ", ")}`).trim(),
      ]);
  }
}

export class PluginHelp extends Help {
  protected override CommandHelpClass = PluginCommandHelp;

  override formatRoot(): string {
    return [
      this.config.pjson.description,
      this.section("USAGE", "$ kubectl nodemix [COMMAND] [FLAGS]\n\nWithout a command, it runs advise."),
      this.section("EXAMPLES", FIRST_STEPS),
    ].join("\n\n");
  }
}
