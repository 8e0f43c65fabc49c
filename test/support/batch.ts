/** Jobs and price lists for tests of `batch`, and the cheapest plan by brute force. */
import { maxOf, range, sumOf } from "@nodemix/core/model/collections";
import { GIB } from "@nodemix/core/model/quantity";
import { NVIDIA_GPU } from "@nodemix/core/model/resources";

export const job = (name, cpu, gib, minutes, { gpu = 0, count = 1 } = {}) => ({
  name,
  requests: { cpuMillis: cpu * 1000, memoryBytes: Math.round(gib * GIB), pods: 1, [NVIDIA_GPU]: gpu },
  minutes,
  count,
});

export const type = (name, vcpu, memoryGib, hourlyPrice, { gpu = 0 } = {}) => ({
  name,
  vcpu,
  memoryGib,
  hourlyPrice,
  arch: "amd64",
  extendedResources: { [NVIDIA_GPU]: gpu },
});

export const priceList = (types) => ({ origin: "file", source: "a test", date: "2026-01-01", types });

/** For single jobs of whole minutes, on the types' raw sizes. Infinity if there is no plan. */
export function cheapestByBruteForce(jobs, types, { deadlineMinutes = Infinity, maxInstances }) {
  const costs = range(2 ** jobs.length).map((subset) => {
    const chosen = jobs.filter((_, j) => subset & (1 << j));
    const costOn = (each) => {
      const minutes = fewestMinutes(chosen, each, maxInstances !== undefined);
      const isInTime =
        minutes <= (each.maxLifetimeMinutes ?? Infinity) &&
        minutes + (each.startupMinutes ?? 0) <= deadlineMinutes;
      return isInTime ? (each.hourlyPrice * minutes) / 60 : Infinity;
    };
    return Math.min(...types.map(costOn));
  });
  const cheapest = (left, instances) => {
    if (left === 0) return 0;
    let best = Infinity;
    for (let part = left; part > 0 && instances > 0; part = (part - 1) & left) {
      if (part & left & -left && costs[part] < best)
        best = Math.min(best, costs[part] + cheapest(left ^ part, instances - 1));
    }
    return best;
  };
  return cheapest(costs.length - 1, maxInstances ?? Infinity);
}

/** Tries every whole minute as the start of every job. */
function fewestMinutes(jobs, { vcpu, memoryGib, extendedResources }, mayWait) {
  const capacity = { cpuMillis: vcpu * 1000, memoryBytes: memoryGib * GIB, ...extendedResources };
  const fit = (running) =>
    Object.entries(capacity).every(
      ([name, amount]) => sumOf(running, ({ requests }) => requests[name]) <= amount,
    );
  if (!jobs.every((each) => fit([each]))) return Infinity;
  const endsBy = (end, starts) => {
    const runningAt = (minute) =>
      jobs.filter(({ minutes }, j) => starts[j] <= minute && minute < starts[j] + minutes);
    if (!starts.every((minute) => fit(runningAt(minute)))) return false;
    if (starts.length === jobs.length) return true;
    return range(end - jobs[starts.length].minutes + 1).some((start) => endsBy(end, [...starts, start]));
  };
  let end = maxOf(jobs, ({ minutes }) => minutes);
  if (!mayWait) return fit(jobs) ? end : Infinity;
  while (!endsBy(end, [])) end++;
  return end;
}
