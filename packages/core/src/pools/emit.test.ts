import { describe, expect, it } from "vitest";
import { catalogOf, deployment } from "../../../../test/support/objects.ts";
import { file, planned, tally } from "../../../../test/support/pools.ts";
import { emitPools } from "./emit.ts";
import { readPools } from "./read.ts";

const REGIONS = { aws: "us-east-1", azure: "eastus", gcp: "us-central1", linode: "us-east" };
const catalogIn = (provider) => ({
  ...catalogOf(
    ["c.two", 2, 4, 0.07, { spotHourlyPrice: 0.03 }],
    ["r.two", 2, 16, 0.11, { spotHourlyPrice: 0.05 }],
  ),
  provider,
  region: REGIONS[provider],
});
const OPTIONS = { rollouts: 0 };
const workloads = (team = "ml") => [
  deployment("web", { replicas: 3, cpu: "1900m" }),
  deployment("cache", {
    cpu: "1",
    memory: "12Gi",
    nodeSelector: { team },
    tolerations: [{ key: "team", operator: "Exists" }],
  }),
];

async function emitted(format, provider, objects = workloads(), options = OPTIONS) {
  const catalog = catalogIn(provider);
  const { advice } = await planned([], objects, catalog, options);
  return { advice, catalog, ...emitPools(format, advice, catalog) };
}

const CLOUDS = ["aws", "azure", "gcp"];
const CASES = Object.entries({
  eksctl: ["aws"],
  karpenter: ["aws", "azure"],
  "karpenter-v1beta1": ["aws"],
  "cluster-api": [...CLOUDS, "linode"],
  kops: ["aws", "gcp"],
  "config-connector": ["gcp"],
  "compute-class": ["gcp"],
  "azure-service-operator": ["azure"],
  ack: ["aws"],
  crossplane: CLOUDS,
  openshift: CLOUDS,
  gardener: CLOUDS,
}).flatMap(([format, providers]) => providers.map((provider) => [format, provider]));

describe("emitPools", () => {
  it.each(CASES)("%s on %s reads back as the plan", async (format, provider) => {
    const { advice, catalog, text } = await emitted(format, provider);
    const again = await planned([file(text)], workloads(), catalog, OPTIONS);
    expect([again.edits, again.refusal]).toEqual([[], undefined]);
    expect(
      again.pools.map((pool) => [pool.format, pool.instanceTypes, pool.labels.team, pool.taints]),
    ).toEqual([
      [format, ["c.two"], undefined, []],
      [format, ["r.two"], "ml", [{ key: "team", value: "ml", effect: "NoSchedule" }]],
    ]);
    expect(tally(again.advice.current ?? again.advice.plan)).toEqual(tally(advice.plan));
  });

  it.each(CASES.filter(([format, provider]) => format !== "gardener" && provider !== "linode"))(
    "%s on %s keeps spot",
    async (format, provider) => {
      const tolerant = [
        deployment("web", { replicas: 3, cpu: "1900m", tolerations: [{ operator: "Exists" }] }),
      ];
      const { text } = await emitted(format, provider, tolerant, { allow: ["spot"], spotSurvivalPercent: 0 });
      const percents = readPools([file(text)]).pools.map(({ spotPercent }) => spotPercent);
      expect(new Set(percents)).toEqual(new Set([100]));
    },
  );

  it("names what the user must fill in", async () => {
    expect((await emitted("ack", "aws")).notes).toEqual([
      expect.stringMatching(/CLUSTER_NAME.*NODE_ROLE_ARN.*SUBNET_US_EAST_1A/),
    ]);
  });

  it("refuses a format of another provider", async () => {
    await expect(emitted("eksctl", "gcp")).rejects.toThrow(/defines pools on aws, but the plan is for gcp/);
  });

  it.each([
    [
      "aws",
      /resource "aws_eks_node_group" "c_two" \{[^}]*instance_types += \["c.two"\][^}]*desired_size = 3/,
    ],
    [
      "gcp",
      /resource "google_container_node_pool" "c_two" \{[^}]*node_count += 3[^}]*machine_type = "c.two"/,
    ],
    [
      "azure",
      /resource "azurerm_kubernetes_cluster_node_pool" "ctwo" \{[^}]*vm_size += "c.two"\n +node_count += 3\n +zones += \["1"\]/,
    ],
    ["linode", /resource "linode_lke_node_pool" "c_two" \{[^}]*type += "c.two"\n +node_count = 3/],
  ])("prints Terraform for %s", async (provider, pattern) => {
    expect((await emitted("terraform", provider)).text).toMatch(pattern);
  });

  it("keeps a label from becoming a Terraform expression", async () => {
    expect((await emitted("terraform-eks", "aws", workloads('${file("x")}'))).text).toContain(
      '"team" = "$${file(\\"x\\")}"',
    );
  });
});
