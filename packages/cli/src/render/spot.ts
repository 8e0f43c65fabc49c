import { sortBy } from "@nodemix/core/model/collections";
import { plural } from "@nodemix/core/model/text";
import { DAY_MILLIS } from "@nodemix/core/model/time";
import { PeakCalendar } from "@nodemix/core/spot/peaks";
import { REASONS, type SpotSchedule } from "@nodemix/core/spot/schedule";
import type { SpotSimulation } from "@nodemix/core/spot/simulate/simulate";
import { factLines, labelled } from "./facts.ts";
import { monthly, percent, priceSource, printable, styled, table } from "./text.ts";

export function renderSchedule({ now, timezone, peaks, actions, missed }: SpotSchedule): string {
  if (actions.length + missed.length === 0) return "No node has an expiry to plan for.\n";
  const calendar = new PeakCalendar([], timezone);
  const local = (time: string): string => calendar.wallClock(Date.parse(time));
  const expiry = ({ expiresAt, basis }: SpotSchedule["actions"][number]): string =>
    expiresAt === null ? "unknown" : `${local(expiresAt)}${basis === "ready" ? " (estimate)" : ""}`;
  const rows = [
    ...actions.map((action) => [action.at, "replace", action.node, expiry(action), REASONS[action.reason]]),
    ...missed.map(({ node, expiresAt }) => [
      expiresAt,
      "expires",
      node,
      local(expiresAt),
      "no time is left to replace it",
    ]),
  ];
  // Of a month of peaks, only those beside a replacement say anything.
  const isNear = (time: string): boolean =>
    rows.some(([at]) => Math.abs(Date.parse(at) - Date.parse(time)) < DAY_MILLIS / 2);
  const marks = peaks
    .filter(({ start, end }) => isNear(start) || isNear(end))
    .flatMap(({ start, end }) => [
      [start, "peak starts"],
      [end, "peak ends"],
    ]);
  const timeline = sortBy([...marks, ...rows], ([at]) => at).map(([at, ...rest]) => [local(at), ...rest]);
  return [
    styled(
      "bold",
      `${plural(actions.length, "replacement")} from ${local(now)}, in ${printable(timezone)} time`,
    ),
    "",
    ...table([["WHEN", "WHAT", "NODE", "EXPIRES", "WHY"], ...timeline], "lllll"),
    "",
  ].join("\n");
}

export function renderSimulation(simulation: SpotSimulation): string {
  const { nodes, pods, assumptions, scenarios, onDemandHourlyCost } = simulation;
  const share = (value: number | null, digits = 0): string => (value === null ? "-" : percent(value, digits));
  const rows = scenarios.map(
    ({ schedule, ageAware, availability, gracefulShare, perDay, hourlyCost, shareOfOnDemand }) => [
      schedule ? "yes" : "no",
      ageAware ? "yes" : "no",
      share(availability.peak, 3),
      share(availability.offPeak, 3),
      share(gracefulShare.nodes),
      perDay.peakExpiries.toFixed(2),
      perDay.podRestarts.toFixed(0),
      hourlyCost === null ? "unknown" : `${monthly(hourlyCost)} (${share(shareOfOnDemand)})`,
    ],
  );
  const heading = [
    "SCHEDULE",
    "AGE-AWARE",
    "UP IN PEAK",
    "UP OFF PEAK",
    "GRACEFUL",
    "PEAK EXPIRIES",
    "RESTARTS",
    "A MONTH",
  ];
  const { days, runs, seed, dailyPreemptionShare, spareShare, detectMinutes, bootMinutes, podStartMinutes } =
    assumptions;
  return [
    styled(
      "bold",
      `Simulated: ${plural(nodes, "node")} with ${plural(pods, "pod")}, ${plural(runs, "run")} of ${plural(days, "day")}, seed ${seed}`,
    ),
    "",
    ...table([heading, ...rows], "llrrrrrr"),
    "",
    ...factLines([
      [
        "Columns",
        "Up: the share of the time that a pod runs. Graceful: the machines that ended after a drain. Expiries in peak hours, and restarts of pods whose node ended, are per day.",
      ],
      [
        "Assumed",
        `A machine is taken early with a chance of ${percent(dailyPreemptionShare)} a day, which is noticed after ${detectMinutes} min. A machine boots in ${bootMinutes} min and a pod starts in ${podStartMinutes} min. ${percent(spareShare)} of the room is spare. Each pod has ${plural(assumptions.rolloutsPerDay, "rollout")} a day.`,
      ],
      ...labelled(
        "Prices",
        onDemandHourlyCost === null
          ? []
          : [`On demand, ${monthly(onDemandHourlyCost)} a month (100%). ${priceSource(simulation.prices)}`],
      ),
    ]),
    "",
  ].join("\n");
}
