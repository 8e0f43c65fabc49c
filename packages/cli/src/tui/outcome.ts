/** What stays on the user's screen. It is short enough for the headline not to scroll away. */

import { comparisonTable, poolTable } from "../render/advice-tables.ts";
import { headlineOf, unschedulableLines } from "../render/advice-words.ts";
import { billingFacts } from "../render/billing.ts";
import { type Fact, factLines, labelled } from "../render/facts.ts";
import { rightsizingFacts } from "../render/rightsizing.ts";
import { hanging, joinSections, priceSource, printWarnings, styled } from "../render/text.ts";
import { commandLine, type Invocation, MASK } from "./command-line.ts";
import type { Answer } from "./session.ts";

const PATCHED: Fact = ["Patches", "The plan holds only with its workload patches, which -o wide prints."];

export function printOutcome(answer: Answer | undefined, invocation: Invocation): void {
  if (!answer) {
    process.stderr.write("Stopped before the first plan was finished.\n");
    return;
  }
  const { advice, flags } = answer;
  const { plan, prices } = advice;
  const line = commandLine(invocation, flags);
  const fill = line.includes(MASK) ? `fill in each ${MASK} and ` : "";
  const run = flags.filename?.includes("-") ? "pipe the same input to" : "run";
  printWarnings(advice.warnings);
  process.stdout.write(
    joinSections([
      hanging("", headlineOf(advice)).map((each) => styled("bold", each)),
      comparisonTable(advice),
      plan.pools.length > 0 ? poolTable("RECOMMENDED POOL", plan.pools, false) : [],
      factLines([
        ...labelled("Left out", unschedulableLines(advice)),
        ...rightsizingFacts(advice),
        ...billingFacts(advice),
        ...(plan.steering ? [PATCHED] : []),
        ["Prices", priceSource(prices)],
      ]),
      [styled("dim", `For this plan again, ${fill}${run}:`), line],
    ]),
  );
}
