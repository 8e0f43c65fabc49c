/** The built `proportional` command. On the real API server it runs under the service account in deploy/proportional. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { nodemix, startNodemix, tempFolder } from "../support/cli.ts";
import { skipsControlPlane, startControlPlane, until } from "../support/control-plane.ts";
import { daemonSet, deployment, node } from "../support/objects.ts";
import { ROOT } from "../support/shared.ts";

const config = (name, step = "100m") =>
  JSON.stringify({ [name]: { requests: { cpu: { base: "0.25", step, coresPerStep: 4 } } } });

test("needs no cluster for given counts, and takes the flags of the original", async () => {
  const original = [
    "--target=DaemonSet/x",
    "--logtostderr=true",
    "--v",
    "2",
    "--log_dir=/logs",
    "--poll_period_seconds=3",
    "--dry-run=false",
    "--kube-config=/none",
  ];
  const result = await nodemix([
    "proportional",
    "--default-config",
    config("dns"),
    "--nodes=3",
    "--cores=9",
    "-o",
    "json",
    ...original,
  ]);
  expect(result).toMatchObject({ status: 0, stderr: "" });
  expect(result.json().containers).toEqual({ dns: { requests: { cpu: "550m" }, limits: {} } });
});

describe.skipIf(skipsControlPlane())("proportional in a cluster", () => {
  let rig: Awaited<ReturnType<typeof startControlPlane>>;
  let kubeconfig: string;
  const NAME = "metrics-server";
  const target = deployment(NAME, { namespace: "kube-system", memory: "64Mi" });
  target.spec.template.spec.containers[0].name = NAME;
  const stateOf = async (object) => {
    const { metadata, spec } = await rig.api.get(object);
    return { generation: metadata.generation, ...spec.template.spec.containers[0].resources.requests };
  };

  beforeAll(async () => {
    rig = await startControlPlane();
    await rig.kubectl("apply", "-f", join(ROOT, "deploy/proportional"));
    kubeconfig = await rig.kubeconfigForServiceAccount("nodemix", "nodemix-proportional");
    await rig.api.createAll([
      target,
      node("a", { cpu: "4" }),
      { ...node("cordoned", { cpu: "4" }), spec: { unschedulable: true } },
    ]);
  });
  afterAll(() => rig?.stop());

  test("patches only with --apply, without --dry-run, and on a change", async () => {
    const args = [
      "proportional",
      "--kube-config",
      kubeconfig,
      `--target=Deployment/${NAME}`,
      "--default-config",
      config(NAME),
    ];
    const run = (...more) => nodemix([...args, ...more], { env: { MY_NAMESPACE: "kube-system" } });
    for (const { stdout } of await Promise.all([run(), run("--apply", "--dry-run")]))
      expect(stdout).toMatch(/2 nodes and 8 cores[\s\S]*450m[\s\S]*differs/);
    expect(await stateOf(target)).toEqual({ generation: 1, cpu: "100m", memory: "64Mi" });
    expect((await run("--apply")).stdout).toContain("has been patched");
    expect((await run("--apply")).stdout).toContain("has these values already");
    expect(await stateOf(target)).toEqual({ generation: 2, cpu: "450m", memory: "64Mi" });
  });

  test("patches DaemonSets and ReplicaSets, but no unknown container, and nothing that its account may not", async () => {
    const objects = [daemonSet("x"), { ...deployment("x"), kind: "ReplicaSet" }];
    await rig.api.createAll(objects);
    const run = (kind, container, login = rig.kubeconfig) =>
      nodemix([
        "proportional",
        "--kubeconfig",
        login,
        "-n",
        "default",
        "--target",
        `${kind}/x`,
        "--default-config",
        config(container),
        "--apply",
      ]);
    const [, , unknown, absent, forbidden] = await Promise.all([
      run("daemonset", "app"),
      run("replicaset", "app"),
      run("daemonset", "ap"),
      run("deployment", "app"),
      run("daemonset", "app", kubeconfig),
    ]);
    expect(await Promise.all(objects.map(stateOf))).toMatchObject([{ cpu: "450m" }, { cpu: "450m" }]);
    expect(unknown).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('no container "ap". Did you mean "app"?'),
    });
    expect(absent).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("has no Deployment default/x"),
    });
    expect(forbidden).toMatchObject({ status: 2, stderr: expect.stringContaining("403") });
  });

  test("--watch follows the nodes and the file, and keeps the last good rules", async () => {
    const own = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "nodemix-proportional", namespace: "nodemix" },
    };
    const file = join(tempFolder((await rig.api.get(own)).data), "rules.json");
    const { args } = (await rig.api.get({ ...own, apiVersion: "apps/v1", kind: "Deployment" })).spec.template
      .spec.containers[0];
    const shipped = args.map((arg) => arg.replace("/etc/nodemix/rules.json", file));
    const running = startNodemix([
      ...shipped,
      "--kubeconfig",
      kubeconfig,
      "--poll-period-seconds=1",
      "-o",
      "json",
    ]);
    const reaches = (cpu) => until(cpu, async () => (await stateOf(target)).cpu === cpu);

    await reaches("110m");
    writeFileSync(file, config(NAME, "200m"));
    await reaches("650m");
    for (const [broken, message, cpu] of [
      ["{,", "not valid JSON at line 1, column 2", "850m"],
      [config("typo"), 'no container "typo"', "1050m"],
    ]) {
      writeFileSync(file, broken);
      await until(message, () => running.stderr.includes(message));
      await rig.api.create(node(cpu, { cpu: "4" }));
      await reaches(cpu);
    }
    await rig.restartApiServer();
    writeFileSync(file, config(NAME, "1"));
    await reaches("4250m");
    expect(await running.stop()).toBe(0);
    const printed = running.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).containers[NAME].requests.cpu);
    expect(printed).toEqual(["110m", "650m", "850m", "1050m", "4250m"]);
  });

  test("the reader of a cluster finds it, with the rules in its ConfigMap", async () => {
    const snapshot = (await nodemix(["snapshot", "--kubeconfig", rig.kubeconfig])).json();
    expect(snapshot.proportionalAutoscalers).toMatchObject([
      {
        target: `kube-system/Deployment/${NAME}`,
        containers: { [NAME]: { requests: { cpu: { baseMillis: 100 } } } },
      },
    ]);
  });
});
