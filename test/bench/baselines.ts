/** Prints the simulated autoscalers beside the recorded runs of the real ones, as a Markdown table. */
import { deviation, everyRun, recordedSetups, simulate } from "../support/recorded-runs.ts";
import { hasShared } from "../support/shared.ts";

const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const nodes = (list) => list.map(({ count, instanceType }) => `${count} ${instanceType}`).join(", ");

if (hasShared) {
  row(
    "Case",
    "Autoscaler",
    "Choices",
    "First scale-up, real",
    "Ours",
    "Settled, real",
    "Ours",
    "Outside the range",
    "Ours, 21 seeds",
    "CPU time",
  );
  row("---", "---", "---", "---", "---", "--:", "--:", "--:", "--:", "--:");
  for (const setup of recordedSetups()) {
    const { name, autoscaler, choices, least, most, isSettled, runs, firstScaleUp } = setup;
    const before = process.cpuUsage();
    const ours = await simulate(setup);
    const { user, system } = process.cpuUsage(before);
    const range = least === most ? least.toFixed(2) : `${least.toFixed(2)} to ${most.toFixed(2)}`;
    const costs = await everyRun(setup, 21);
    const off = 100 * deviation(setup, ours.hourlyCost);
    row(
      name,
      autoscaler,
      choices,
      firstScaleUp ? nodes([firstScaleUp]) : "",
      firstScaleUp ? nodes(ours.firstScaleUp) : "",
      `${isSettled ? "" : "at most "}${range}${runs > 1 ? ` (${runs} runs)` : ""}`,
      `${ours.settled ? "" : "at most "}${ours.hourlyCost.toFixed(2)}`,
      Math.abs(off) < 0.05 ? "" : `${off > 0 ? "+" : ""}${off.toFixed(1)}%`,
      `${Math.min(...costs).toFixed(2)} to ${Math.max(...costs).toFixed(2)}`,
      `${((user + system) / 1e6).toFixed(1)} s`,
    );
  }
} else console.log("Skipped: the recorded runs in ../shared/bench are absent.");
