import { getOrCreate, sumOf } from "../../model/collections.ts";
import { HOSTNAME, ZONE_KEYS } from "../../model/labels.ts";
import type { Roster, Tally } from "../roster.ts";
import type { Filter, PeerRule } from "../rule.ts";

/** Required anti-affinity binds both ways: a pod also avoids those whose terms select it. */
export const podAntiAffinity: PeerRule = {
  name: "pod anti-affinity",
  filters: (roster, workload) =>
    Array.from(enemies(roster, workload), ([topologyKey, others]) =>
      avoid(roster.tally(topologyKey, [...others])),
    ),
  constrain(roster, workload, constraints) {
    for (const [topologyKey, others] of enemies(roster, workload)) {
      // Pods that cannot share a zone cannot share a node either, provided that nodes have a zone.
      const reachesNodes = topologyKey === HOSTNAME || ZONE_KEYS.includes(topologyKey);
      for (const other of reachesNodes ? others : []) {
        if (other === workload) constraints.limitPerNode(workload, 1);
        else constraints.separate(workload, other);
      }
      if (topologyKey === HOSTNAME) continue;
      constraints.cautiouslyAssignDomains(workload, topologyKey);
      const domainsOf = (each: number): number =>
        enemies(roster, each).get(topologyKey)?.has(each) ? roster.workloads[each].replicas : 1;
      constraints.wantDomains(topologyKey, sumOf(new Set([workload, ...others]), domainsOf));
    }
  },
};

/** Passes where the node's domain holds none of the tallied pods, or the node is in no domain. */
export function avoid(tally: Tally): Filter {
  return {
    topologyKey: tally.topologyKey,
    canOpen: false,
    prepare(cluster) {
      const { counts, domains } = cluster.read(tally);
      return (node) => domains[node] < 0 || counts[domains[node]] === 0;
    },
  };
}

type Enemies = Map<string, Set<number>>;

/** By topology key. */
function enemies(roster: Roster, workload: number): Enemies {
  return roster.derived(allEnemies)[workload];
}

function allEnemies(roster: Roster): Enemies[] {
  const all = roster.workloads.map((): Enemies => new Map());
  for (const [owner, { pod }] of roster.workloads.entries()) {
    for (const term of pod.podAntiAffinity) {
      for (const other of roster.matching(term)) {
        getOrCreate(all[owner], term.topologyKey, () => new Set()).add(other);
        getOrCreate(all[other], term.topologyKey, () => new Set()).add(owner);
      }
    }
  }
  return all;
}
