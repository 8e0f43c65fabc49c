/** What stays on the user's screen. It is short enough for the headline not to scroll away. */
import { comparisonTable, poolTable } from "../render/advice-tables.ts";
import { headlineOf } from "../render/advice-words.ts";
import { hanging, priceSource, printWarnings, styled } from "../render/text.ts";
import { commandLine, type Invocation } from "./command-line.ts";
import type { Answer } from "./session.ts";

export function printOutcome(answer: Answer | undefined, invocation: Invocation): void {
  if (!answer) {
    process.stderr.write("Stopped before the first plan was finished.\n");
    return;
  }
  const { advice, flags } = answer;
  const { plan, unschedulable, prices } = advice;
  const patched = "The plan holds only with its workload patches, which -o wide prints.";
  const again = flags.filename?.includes("-") ? "pipe the same input to" : "run";
  const sections = [
    hanging("", headlineOf(advice)).map((line) => styled("bold", line)),
    comparisonTable(advice),
    plan.pools.length > 0 ? poolTable("RECOMMENDED POOL", plan.pools, false) : [],
    [
      ...unschedulable.flatMap(({ workload, reason }) => hanging("Left out: ", `${workload}: ${reason}`)),
      ...(plan.steering ? hanging("Patches: ", patched) : []),
      ...hanging("Prices: ", priceSource(prices)),
    ],
    [styled("dim", `For this plan again, ${again}:`), commandLine(invocation, flags)],
  ];
  const text = sections.filter((lines) => lines.length > 0).map((lines) => lines.join("\n"));
  printWarnings(advice.warnings);
  process.stdout.write(`${text.join("\n\n")}\n`);
}
