import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CATALOG, migrationOf, oldNodes, running } from "../../../../../test/support/migration.ts";
import { deployment } from "../../../../../test/support/objects.ts";
import { comment, sh } from "./shell.ts";

const web = deployment("web", { replicas: 12, cpu: "1" });
const shell = (script, ...flags) => execFileSync("sh", [...flags, "-c", script], { encoding: "utf8" });

test("any text reaches a command as the one word that it was", () => {
  const text = fc.string({ unit: fc.constantFrom(..."a '\"$`\\;&|()*~#!\n{}=é") });
  const words = fc.sample(text, { numRuns: 300, seed: 1 });
  expect(shell(sh`printf '%s\\0' ${words}`.text).split("\0").slice(0, -1)).toEqual(words);
  expect(shell(comment("one\necho two").text)).toBe("");
});

test.each([
  [
    "eks.amazonaws.com/nodegroup",
    /^aws eks create-nodegroup .*desiredSize=1/,
    /^aws eks update-nodegroup-config .*desiredSize=2/,
    /^aws autoscaling terminate-instance/,
  ],
  [
    "alpha.eksctl.io/nodegroup-name",
    /^aws eks create-nodegroup/,
    /^eksctl scale nodegroup .*--nodes=2/,
    /^aws autoscaling terminate-instance/,
  ],
  [
    "cloud.google.com/gke-nodepool",
    /^gcloud container node-pools create .*--machine-type=new/,
    /^gcloud container clusters resize .*--num-nodes=2/,
    /delete-instances .*--instances=old-/,
  ],
  [
    "kubernetes.azure.com/agentpool",
    /^az aks nodepool add .*--name=\w{1,12} /,
    /^az aks nodepool scale .*--node-count=2/,
    /^az aks nodepool delete-machines .*--machine-names old-/,
  ],
  [
    "lke.linode.com/pool-id",
    /^linode-cli lke pool-create/,
    /^linode-cli lke pool-update .*--count=2/,
    /^linode-cli lke node-delete/,
  ],
  [
    "kops.k8s.io/instancegroup",
    /^# Create the pool/,
    /^# Set the size of the pool .* to 2/,
    /^# End the machines of old-/,
  ],
])(
  "a pool under %s is created once, then grown, and its drained nodes are ended",
  async (key, create, grow, end) => {
    const { stages, variables } = await migrationOf(running(oldNodes(6, { labels: { [key]: "7" } }), web), {
      maxChanges: 3,
    });
    const [first, second] = stages.map(({ commands }) => commands);
    expect(first[0]).toMatch(create);
    expect(second[0]).toMatch(grow);
    expect(first.at(-1)).toMatch(end);
    const order = ["until", "kubectl taint", "kubectl cordon", "kubectl drain"];
    expect(first.slice(1, 5).map((line, at) => line.startsWith(order[at]))).toEqual([true, true, true, true]);

    const all = stages.flatMap(({ commands, rollback }) => [...commands, ...rollback]).join("\n");
    shell(all, "-n");
    const used = new Set(Array.from(all.matchAll(/\$\{(\w+):\?\}/g), ([, name]) => name));
    expect(variables.map(({ name }) => name)).toEqual([...used].sort());
  },
);

test("the rollback brings the old nodes back before it takes the new ones away", async () => {
  const nodes = oldNodes(6, { labels: { "eks.amazonaws.com/nodegroup": "apps" } });
  const [{ rollback }] = (await migrationOf(running(nodes, web))).stages;
  expect(rollback).toEqual([
    expect.stringMatching(/^kubectl uncordon /),
    expect.stringMatching(/--nodegroup-name=apps --scaling-config=desiredSize=6$/),
    expect.stringMatching(/^until .*instance-type=old .* -ge 6 /),
    expect.stringMatching(/^kubectl drain .* -l eks.amazonaws.com\/nodegroup=apps-new$/),
    expect.stringMatching(/^aws eks delete-nodegroup .*=apps-new$/),
  ]);
});

test("kubectl gets the user's context, and hostile names as text", async () => {
  const nodes = oldNodes(6, { labels: { "karpenter.sh/nodepool": "apps" } });
  nodes[0].metadata.name = "$(echo no); 'x";
  const [{ commands }] = (await migrationOf(running(nodes, web), { context: "my prod" })).stages;
  const cordon = commands.find((line) => line.includes(" cordon "));
  const words = shell(`kubectl() { printf '%s\\n' "$@"; }; ${cordon}`).split("\n");
  expect(words.slice(0, 3)).toEqual(["--context=my prod", "cordon", "--"]);
  expect(words).toContain("$(echo no); 'x");
});

test("without nodes, the commands are those of the provider's service", async () => {
  const { stages } = await migrationOf([web], {
    catalog: { ...CATALOG, provider: "gcp", region: "us-central1" },
  });
  expect(stages[0].commands[0]).toMatch(
    /^gcloud container node-pools create .*--num-nodes=3 --node-locations=us-central1-/,
  );
});
