/** Today, the autoscalers and the recommendation, side by side. */
import type { Advice, Fleet } from "@nodemix/core";
import { maxOf, sumOf } from "@nodemix/core/model/collections";
import { plural } from "@nodemix/core/model/text";
import { Box } from "ink";
import type { ReactElement } from "react";
import { BASELINE_TITLES, caveatOf } from "../../render/autoscalers.ts";
import { monthly, percent } from "../../render/text.ts";
import { bar, type Line, STYLES, type Style, span, spread, widthOf } from "../line.ts";
import { FRAME, Panel } from "./panel.tsx";

export const FLEETS_HEIGHT = 6 + FRAME.height;

interface Card {
  title: string;
  fleet: Fleet;
  caveat?: string;
  style: Style;
}

export function Fleets(props: { advice: Advice; isFinished: boolean; width: number }): ReactElement {
  const { advice, isFinished, width } = props;
  const { current, baselines, plan } = advice;
  const cards: Card[] = [
    ...(current ? [{ title: "Today", fleet: current, style: STYLES.caution }] : []),
    ...baselines.map((fleet) => ({
      title: BASELINE_TITLES[fleet.name],
      fleet,
      caveat: caveatOf(fleet),
      style: STYLES.caution,
    })),
    isFinished
      ? { title: "Recommended", fleet: plan, style: STYLES.good }
      : { title: "So far", fleet: plan, caveat: `${plan.fit}, unfinished`, style: STYLES.plain },
  ];
  const dearest = maxOf(cards, ({ fleet }) => fleet.knownHourlyCost);
  const today = advice.saving ? current : null;
  const edge = (index: number): number => Math.round((index * width) / cards.length);
  return (
    <Box flexShrink={0}>
      {cards.map((card, index) => {
        const room = edge(index + 1) - edge(index);
        const isBest = card.style === STYLES.good;
        return (
          <Panel
            key={card.title}
            title={[
              span(
                room < 24 ? card.title.replace("Cluster ", "") : card.title,
                isBest ? STYLES.best : STYLES.strong,
              ),
            ]}
            lines={linesOf(card, today, dearest, room - FRAME.width)}
            width={room}
            height={FLEETS_HEIGHT}
            border={isBest ? STYLES.good : STYLES.faint}
          />
        );
      })}
    </Box>
  );
}

function linesOf(
  { fleet, caveat, style }: Card,
  today: Fleet | null,
  dearest: number,
  width: number,
): Line[] {
  const { hourlyCost, knownHourlyCost, utilization, pools } = fleet;
  const cost =
    hourlyCost === null && knownHourlyCost > 0 ? `over ${monthly(knownHourlyCost)}` : monthly(hourlyCost);
  const change = today?.hourlyCost && hourlyCost !== null && !caveat ? hourlyCost / today.hourlyCost - 1 : 0;
  const figure =
    change === 0
      ? []
      : [
          span(
            `${change < 0 ? "-" : "+"}${percent(Math.abs(change))}`,
            change < 0 ? STYLES.good : STYLES.bad,
          ),
        ];
  const unit = [" a month", "/mo"].find((each) => cost.length + each.length + widthOf(figure) < width);
  const price = [span(cost, STYLES.strong), span((cost.includes("$") && unit) || "", STYLES.faint)];
  const gauge = (title: string, share: number): Line => [
    span(title.padEnd(5), STYLES.faint),
    ...bar(share, width - 10, STYLES.accent),
    span((utilization.pods > 0 ? percent(share) : "-").padStart(5)),
  ];
  const types = new Set(pools.map(({ instanceType }) => instanceType)).size;
  const nodes = plural(
    sumOf(pools, ({ count }) => count),
    "node",
  );
  const size = `${nodes}, ${plural(types, "type")}`;
  return [
    spread(price, figure, width),
    bar(knownHourlyCost / dearest, width, style),
    [caveat ? span(caveat, STYLES.caution) : span(size.length <= width ? size : nodes)],
    gauge("CPU", utilization.cpu),
    gauge("Mem", utilization.memory),
    gauge("Pods", utilization.pods),
  ];
}
