/** kube-scheduler's default preemption, without disruption budgets, which it only honours where it can. */
import { sortBy, sumOf } from "../model/collections.ts";
import type { Random } from "../model/random.ts";
import { type Cluster, podList } from "./cluster.ts";

export interface Preemption {
  node: number;
  /** One entry for each pod, the most important first. */
  victims: number[];
}

const MIN_CANDIDATES = 100;

export function findPreemption(cluster: Cluster, workload: number, random: Random): Preemption | undefined {
  const { present, roster } = cluster;
  const priorityOf = (w: number): number => roster.workloads[w].pod.priority;
  // The lowest top priority wins. The scheduler then sums priorities shifted above 0, so that fewer victims win next.
  const harm = ({ victims }: Preemption): number[] => [
    priorityOf(victims[0]),
    sumOf(victims, (w) => priorityOf(w) + 2 ** 31),
  ];

  const offset = Math.floor(random() * present.length);
  let wanted = Math.max(MIN_CANDIDATES, present.length / 10);
  let best: { preemption: Preemption; harm: number[] } | undefined;
  for (let i = 0; i < present.length && wanted > 0; i++) {
    const node = present[(offset + i) % present.length];
    const victims = cluster.admits(workload, node) ? victimsOn(cluster, workload, node) : [];
    if (victims.length === 0) continue;
    wanted--;
    const [top, sum] = harm({ node, victims });
    if (!best || top < best.harm[0] || (top === best.harm[0] && sum < best.harm[1])) {
      best = { preemption: { node, victims }, harm: [top, sum] };
    }
  }
  return best?.preemption;
}

/** Takes every lower pod away, then gives back as many as leave room, the most important and oldest first. */
function victimsOn(cluster: Cluster, workload: number, node: number): number[] {
  const { workloads, filters } = cluster.roster;
  const priorityOf = (w: number): number => workloads[w].pod.priority;
  const lower = new Map([...cluster.pods[node]].filter(([w]) => priorityOf(w) < priorityOf(workload)));
  if (lower.size === 0) return [];
  const fits = (): boolean =>
    filters[workload].length === 0 ? cluster.hasRoom(workload, node) : cluster.filter(workload)(node);

  for (const [w, count] of lower) cluster.place(w, node, -count);
  const canHelp = fits();
  const victims: number[] = [];
  for (const w of podList(new Map(sortBy(lower, ([each]) => -priorityOf(each))))) {
    cluster.place(w, node, 1);
    if (!canHelp || fits()) continue;
    cluster.place(w, node, -1);
    victims.push(w);
  }
  for (const w of victims) cluster.place(w, node, 1);
  return victims;
}
