/** Every hard placement rule, through `advise`. Each plan is also rechecked against the raw manifests. */
import { loadCatalog } from "@nodemix/core";
import { ARCH, HOSTNAME, OS, ZONE } from "@nodemix/core/model/labels";
import { describe, expect, test } from "vitest";
import { checkedAdvice } from "../support/checked-advice.ts";
import { budget } from "../support/migration.ts";
import {
  awayFrom,
  catalogOf,
  daemonSet,
  deployment,
  nextTo,
  node,
  runningPod,
  spread,
  statefulSet,
} from "../support/objects.ts";
import {
  attachLimit,
  hostPort,
  namespace,
  onNodes,
  podTerms,
  withDisks,
} from "../support/placement-objects.ts";

const SMALL = ["small", 2, 8, 0.1];
const LARGE = ["large", 8, 32, 0.35];
const CATALOG = catalogOf(SMALL, LARGE);
const AWS = await loadCatalog({ provider: "aws" });
const TYPE = "node.kubernetes.io/instance-type";
const ZONES = ["us-east-1a", "us-east-1b", "us-east-1c"];
const GPU = { "nvidia.com/gpu": "1" };
const smalls = (count) => Array(count).fill("small");
const largeNode = (name, extra) =>
  node(name, { type: "large", cpu: "8", memory: "32Gi", pods: 110, ...extra });

test("anti-affinity by zone between two workloads leaves each a zone", async () => {
  const objects = [
    deployment("api", { replicas: 4 }),
    deployment("web", { replicas: 4, affinity: awayFrom("api", ZONE) }),
  ];
  const { unschedulable, types } = await checkedAdvice(objects, CATALOG, { fit: "packed", zones: ZONES });
  expect(unschedulable).toEqual([]);
  expect(types).toEqual(smalls(2));
});

describe.each(["packed", "scheduler"])("--fit %s", (fit) => {
  const adviceOn = (objects, options = {}, catalog = CATALOG) =>
    checkedAdvice(objects, catalog, { fit, ...options });
  /** For clusters of which every pod can run. */
  async function planOf(objects, options, catalog) {
    const advice = await adviceOn(objects, options, catalog);
    expect(advice.unschedulable).toEqual([]);
    expect(advice.plan.fit).toBe(fit);
    return advice;
  }

  describe("traps", () => {
    test("160 tiny pods need 3 nodes of 58 pods, and 4 beside five DaemonSets", async () => {
      const catalog = catalogOf([...LARGE, { maxPods: 58 }]);
      const tiny = deployment("tiny", { replicas: 160, cpu: "1m", memory: "1Mi" });
      const agents = ["a", "b", "c", "d", "e"].map((name) => daemonSet(name));
      expect((await planOf([tiny], {}, catalog)).hosts).toHaveLength(3);
      expect((await planOf([tiny, agents], {}, catalog)).hosts).toHaveLength(4);
    });

    test("a DaemonSet weighs only on the types and pools that it selects", async () => {
      const agents = [
        daemonSet("for-large", { cpu: "6", nodeSelector: { [TYPE]: "large" } }),
        daemonSet("for-another-pool", { cpu: "229", nodeSelector: { pool: "other" } }),
      ];
      expect((await planOf([agents, deployment("web", { replicas: 4, cpu: "2" })])).types).toEqual(smalls(4));
    });

    test("a pod stays in its volume's zone, on a type that is sold there", async () => {
      const catalog = catalogOf([...SMALL, { missingZones: ["us-east-1c"] }], LARGE);
      const { hosts } = await planOf(withDisks(statefulSet("db"), ["us-east-1c"]), { zones: ZONES }, catalog);
      expect(hosts).toMatchObject([{ type: "large", zone: "us-east-1c" }]);
    });

    test("20 volumes need 4 nodes that attach 5 each", async () => {
      const today = ["a", "b", "c", "d", "e"].flatMap((name) => [largeNode(name), attachLimit(name, 5)]);
      const { hosts } = await planOf(
        [today, withDisks(statefulSet("db", { replicas: 20 }))],
        {},
        catalogOf(LARGE),
      );
      expect(hosts.map(({ count }) => count("db"))).toEqual([5, 5, 5, 5]);
    });

    test("a catalog's own attach limit counts", async () => {
      const catalog = catalogOf([...LARGE, { maxVolumes: 5 }]);
      expect((await planOf(withDisks(statefulSet("db", { replicas: 20 })), {}, catalog)).hosts).toHaveLength(
        4,
      );
    });

    test("arm64 is for pods that ask for it, or on request", async () => {
      const catalog = catalogOf(SMALL, ["arm", 2, 8, 0.05, { arch: "arm64" }]);
      const asks = deployment("web", { nodeSelector: { [ARCH]: "arm64" } });
      expect((await planOf([deployment("web")], {}, catalog)).types).toEqual(["small"]);
      expect((await planOf([deployment("web")], { allow: ["arm64"] }, catalog)).types).toEqual(["arm"]);
      expect((await planOf([asks], {}, catalog)).types).toEqual(["arm"]);
    });

    test("a budget that keeps a node from draining is named", async () => {
      const web = deployment("web");
      const guard = budget("web", { minAvailable: 1 }, "keep-web");
      const { warning } = await planOf([largeNode("a"), web, runningPod(web, 0, "a"), guard]);
      expect(warning("drain-blocked").message).toContain("keep-web");
    });
  });

  describe("node rules", () => {
    test.each([
      [TYPE, "In", "large"],
      [TYPE, "NotIn", "small"],
    ])("%s %s %s", async (...requirement) => {
      expect((await planOf([deployment("web", { affinity: onNodes([requirement]) })])).types).toEqual([
        "large",
      ]);
    });

    test.each([["In", "ssd"], ["Exists"], ["Gt", "4"], ["Lt", "4"]])(
      "a label of the user's own gets a pool: %s",
      async (...rule) => {
        const objects = [
          deployment("with", { affinity: onNodes([["disk", ...rule]]) }),
          deployment("without", { affinity: onNodes([["disk", "DoesNotExist"]]) }),
        ];
        expect((await planOf(objects)).types).toEqual(smalls(2));
      },
    );

    test("Karpenter's and the cloud's labels are those that a new node will have", async () => {
      const affinity = onNodes([
        ["karpenter.k8s.aws/instance-category", "In", "r"],
        ["karpenter.k8s.aws/instance-cpu", "Gt", "8"],
        ["karpenter.sh/capacity-type", "In", "on-demand"],
      ]);
      expect((await planOf([deployment("web", { affinity })], {}, AWS)).types).toEqual([
        expect.stringMatching(/^r\w+\.[34]xlarge$/),
      ]);
    });

    test("a GPU model is matched, and other pods buy no GPU", async () => {
      const nodeSelector = { "karpenter.k8s.aws/instance-gpu-name": "a10g" };
      const objects = [
        deployment("train", { limits: GPU, nodeSelector }),
        deployment("web", { replicas: 20, cpu: "1" }),
      ];
      const { types } = await planOf(objects, {}, AWS);
      expect(types.filter((type) => /^[gp]/.test(type))).toEqual([expect.stringMatching(/^g5\./)]);
    });

    test("a Windows pod gets a Windows pool like today's", async () => {
      const today = [largeNode("a"), largeNode("b", { labels: { [OS]: "windows" } })];
      const objects = [today, deployment("iis", { nodeSelector: { [OS]: "windows" } }), deployment("web")];
      const { hostsOf, types } = await planOf(objects);
      expect(types).toEqual(smalls(2));
      expect(hostsOf("web")[0].labels[OS]).toBe("linux");
    });

    test("ephemeral storage is a resource", async () => {
      const today = ["a", "b", "c"].map((name) =>
        largeNode(name, { resources: { "ephemeral-storage": "50Gi" } }),
      );
      const web = deployment("web", { replicas: 4, requests: { "ephemeral-storage": "20Gi" } });
      expect((await planOf([today, web])).types).toEqual(smalls(2));
    });

    test("a dedicated pool keeps its label and taint, and gets a type of its own", async () => {
      const taints = [{ key: "team", value: "data", effect: "NoSchedule" }];
      const today = [largeNode("a"), largeNode("b"), largeNode("c", { labels: { team: "data" }, taints })];
      const etl = deployment("etl", {
        nodeSelector: { team: "data" },
        tolerations: [{ key: "team", value: "data" }],
      });
      const { hostsOf } = await planOf([today, etl, deployment("web", { cpu: "5" })]);
      expect(hostsOf("etl")).toMatchObject([{ type: "small", labels: { team: "data" }, taints }]);
      expect(hostsOf("web")).toMatchObject([{ type: "large", taints: [] }]);
    });

    test("a node that a pod is pinned to is kept, and other pods may use it", async () => {
      const pinned = deployment("pinned", { nodeSelector: { [HOSTNAME]: "a" } });
      const web = deployment("web", { replicas: 3, affinity: awayFrom("web") });
      const { hostsOf } = await planOf([largeNode("a"), largeNode("b"), largeNode("c"), pinned, web]);
      expect(hostsOf("pinned")).toMatchObject([{ name: "a" }]);
    });

    test("a pod that no node suits is reported with its rule, and the rest are planned", async () => {
      const { unschedulable, types } = await adviceOn([
        deployment("web"),
        deployment("odd", { nodeSelector: { [TYPE]: "huge" } }),
      ]);
      expect(unschedulable).toMatchObject([
        { workload: "default/Deployment/odd", reason: expect.stringContaining("huge") },
      ]);
      expect(types).toEqual(["small"]);
    });
  });

  describe("rules between pods", () => {
    test.each([
      ["anti-affinity", { affinity: awayFrom("web") }],
      ["a host port", { ports: hostPort(80) }],
    ])("%s takes a node for each pod", async (_, rule) => {
      expect((await planOf([deployment("web", { replicas: 3, ...rule })])).types).toEqual(smalls(3));
    });

    test("anti-affinity parts two workloads, in the namespaces that it selects", async () => {
      const typesWith = async (team) => {
        const term = { labels: { app: "db" }, namespaceSelector: { matchLabels: { team } } };
        const web = deployment("web", { replicas: 3, affinity: podTerms("podAntiAffinity", term) });
        return (
          await planOf([namespace("data", { team: "data" }), deployment("db", { namespace: "data" }), web])
        ).types;
      };
      // The scheduler spreads `web` over three nodes if it comes first.
      expect(await typesWith("data")).toEqual(smalls(fit === "packed" ? 2 : 4));
      expect(await typesWith("other")).toEqual(smalls(1));
    });

    test("anti-affinity by zone takes a zone for each pod, and reports the pods beyond that", async () => {
      const web = (replicas) => [deployment("web", { replicas, affinity: awayFrom("web", ZONE) })];
      expect((await planOf(web(3), { zones: ZONES })).zonesOf("web")).toEqual(ZONES);
      const { unschedulable } = await adviceOn(web(5), { zones: ZONES });
      expect(unschedulable).toMatchObject([{ pods: 2, reason: expect.stringContaining("anti-affinity") }]);
    });

    test("a host port that a DaemonSet holds is reported", async () => {
      const objects = [
        daemonSet("agent", { ports: hostPort(80) }),
        deployment("web", { ports: hostPort(80) }),
        deployment("api"),
      ];
      expect((await adviceOn(objects)).unschedulable).toMatchObject([
        { reason: expect.stringContaining("DaemonSet/agent") },
      ]);
    });

    test("affinity by host buys a node that holds both", async () => {
      const objects = [
        deployment("db", { cpu: "1500m" }),
        deployment("web", { cpu: "1500m", affinity: nextTo("db") }),
      ];
      expect((await planOf(objects)).types).toEqual(["large"]);
    });

    test("affinity by zone follows a partner to its volume", async () => {
      const db = withDisks(statefulSet("db", { cpu: "2" }), ["us-east-1b"]);
      const { zonesOf } = await planOf(
        [db, deployment("web", { replicas: 2, cpu: "2", affinity: nextTo("db", ZONE) })],
        { zones: ZONES },
      );
      expect(zonesOf("web")).toEqual(["us-east-1b"]);
    });

    test("affinity to a pod that does not exist is reported", async () => {
      const { unschedulable } = await adviceOn([
        deployment("api"),
        deployment("web", { affinity: nextTo("gone") }),
      ]);
      expect(unschedulable).toMatchObject([
        { workload: "default/Deployment/web", reason: expect.stringContaining("affinity") },
      ]);
    });

    test("two workloads that each wait for the other are reported", async () => {
      const pair = [
        deployment("db", { affinity: nextTo("web") }),
        deployment("web", { affinity: nextTo("db") }),
      ];
      expect((await adviceOn([pair, deployment("api")])).unschedulable).toHaveLength(2);
    });

    test("a spread over zones is even", async () => {
      const web = deployment("web", { replicas: 6, topologySpreadConstraints: spread("web", ZONE) });
      const { hosts } = await planOf([web], { zones: ZONES });
      expect(hosts.map(({ zone, count }) => [zone, count("web")]).sort()).toEqual(
        ZONES.map((zone) => [zone, 2]),
      );
    });

    test("a spread over hosts buys no node for each pod, but honours minDomains", async () => {
      const web = (extra) => [
        deployment("web", { replicas: 8, topologySpreadConstraints: spread("web", HOSTNAME, extra) }),
      ];
      expect((await planOf(web())).types).toEqual(smalls(1));
      expect((await planOf(web({ minDomains: 3 }))).types).toEqual(smalls(3));
    });

    test("matchLabelKeys keeps each track's spread apart", async () => {
      const tracks = (extra) =>
        ["old", "new"].map((track) =>
          deployment(track, {
            replicas: 2,
            labels: { group: "web", track },
            topologySpreadConstraints: spread("", HOSTNAME, {
              labelSelector: { matchLabels: { group: "web" } },
              minDomains: 9,
              ...extra,
            }),
          }),
        );
      expect((await planOf(tracks())).types).toEqual(smalls(4));
      expect((await planOf(tracks({ matchLabelKeys: ["track"] }))).types).toEqual(smalls(2));
    });

    test("soft rules never buy a node", async () => {
      const podAffinityTerm = { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app: "web" } } };
      const web = deployment("web", {
        replicas: 5,
        affinity: {
          podAntiAffinity: {
            preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }],
          },
        },
        topologySpreadConstraints: spread("web", ZONE, { whenUnsatisfiable: "ScheduleAnyway" }),
      });
      expect((await planOf([web], { zones: ZONES })).types).toEqual(["small"]);
    });
  });

  test("rules that are not modelled are named for each workload", async () => {
    const { warning } = await planOf([
      deployment("batch", { schedulerName: "volcano" }),
      deployment("train", { resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "gpu" }] }),
      deployment("web"),
    ]);
    expect(warning("unmodelled-rule").subjects).toEqual([
      'default/Deployment/batch (the scheduler "volcano")',
      "default/Deployment/train (resource claims)",
    ]);
  });

  describe("spare room", () => {
    const web = deployment("web", { replicas: 8, cpu: "1" });
    const onlySmall = catalogOf(SMALL);

    test("--survive node adds a node, also where anti-affinity binds", async () => {
      expect((await planOf([web], { survive: "node" }, onlySmall)).types).toEqual(smalls(5));
      const apart = deployment("web", { replicas: 3, affinity: awayFrom("web") });
      expect((await planOf([apart], { survive: "node" })).types).toEqual(smalls(4));
    });

    test("--survive zone leaves room for every pod without any one zone", async () => {
      const { hosts } = await planOf([web], { survive: "zone", zones: ZONES }, onlySmall);
      expect(hosts.map(({ zone }) => zone).sort()).toEqual(ZONES.flatMap((zone) => [zone, zone]));
    });

    test("--rollouts makes room for the largest surges, which are no part of the demand", async () => {
      const objects = [web, deployment("api", { replicas: 2, cpu: "1" })];
      const advice = await Promise.all([0, 1, 2].map((rollouts) => planOf(objects, { rollouts }, onlySmall)));
      expect(advice.map(({ hosts }) => hosts.length)).toEqual([5, 6, 7]);
      expect(advice.map(({ demand }) => demand.pods)).toEqual([10, 10, 10]);
    });

    test("--rollouts gives an anti-affine surge a node of its own", async () => {
      const apart = deployment("web", { replicas: 3, affinity: awayFrom("web") });
      expect((await planOf([apart], { rollouts: 1 })).types).toEqual(smalls(4));
    });
  });
});
