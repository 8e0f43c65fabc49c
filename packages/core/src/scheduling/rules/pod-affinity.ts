import { HOSTNAME } from "../../model/labels.ts";
import type { Roster } from "../roster.ts";
import type { PeerRule } from "../rule.ts";

export const podAffinity: PeerRule = {
  name: "pod affinity",
  filters(roster, workload) {
    const terms = roster.workloads[workload].pod.podAffinity;
    if (terms.length === 0) return [];
    const partners = partnersOf(roster, workload);
    const tallies = terms.map(({ topologyKey }) => roster.tally(topologyKey, partners));
    return tallies.map((tally) => ({
      topologyKey: tally.topologyKey,
      canOpen: true,
      prepare(cluster) {
        const { counts, domains } = cluster.read(tally);
        // The first pod of a group that is drawn to itself has nobody to join.
        const isFirst =
          partners.includes(workload) && tallies.every((each) => cluster.read(each).total === 0);
        return (node) => domains[node] >= 0 && (isFirst || counts[domains[node]] > 0);
      },
    }));
  },
  constrain(roster, workload, constraints) {
    for (const { topologyKey } of roster.workloads[workload].pod.podAffinity) {
      const partners = partnersOf(roster, workload);
      if (topologyKey === HOSTNAME) constraints.cautiouslyColocate(workload, partners);
      else for (const each of [workload, ...partners]) constraints.cautiouslyAssignDomains(each, topologyKey);
    }
  },
};

/** kube-scheduler only counts a pod that matches all of the terms. */
export function partnersOf(roster: Roster, workload: number): number[] {
  const [first = [], ...others] = roster.workloads[workload].pod.podAffinity.map((term) =>
    roster.matching(term),
  );
  return first.filter((partner) => others.every((matching) => matching.includes(partner)));
}
