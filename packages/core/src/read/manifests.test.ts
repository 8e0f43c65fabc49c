import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../../../../test/support/cli.ts";
import { deployment, listOf, node } from "../../../../test/support/objects.ts";
import { eksctl } from "../../../../test/support/pools.ts";
import { readManifests } from "../pools/input.ts";
import { parseManifests } from "./manifests.ts";
import { snapshotDocument } from "./snapshot-file.ts";

const WEB = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: app
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
`;
const parse = (text) => parseManifests([{ name: "app.yaml", text }]);
const namesIn = ({ workloads }) => workloads.map(({ name }) => name);
const json = (name) => JSON.stringify(deployment(name), null, 2);

describe("slips", () => {
  test.each([
    ["replicas:", "replica:", "replica for replicas"],
    ["resources:", "resource:", "resource for resources"],
    ["requests:", "Request:", "Request for requests"],
    ["  requests:", "requests:", "misplaced requests"],
  ])("%s written as %s is named in a warning", (right, wrong, slip) => {
    expect(parse(WEB.replace(right, wrong)).warnings).toContainEqual(
      expect.objectContaining({ code: "mistyped-fields", subjects: [`default/Deployment/web (${slip})`] }),
    );
  });

  test("a decimal comma between braces is not read as a request of 0", () => {
    expect(() => parse(WEB.replace(/requests:.*/s, "requests: { cpu: 0,5 }"))).toThrow(
      "decimals with a point",
    );
  });

  test("Helm's warning in its saved output is named as such", () => {
    const text = `WARNING: the file is group-readable. Location: config\n---\n${WEB}`;
    expect(() => parse(text)).toThrow(/app.yaml:1: .*a message of the program/);
  });

  test("a name that is a template's expression is not printed as an object", () => {
    expect(() => parse(WEB.replace("web", "{{ .Release.Name }}"))).toThrow(
      /Deployment \(unnamed\).*render it/,
    );
  });
});

describe("formats", () => {
  test.each([
    [
      "YAML documents, some empty",
      `---\n# Source: a\n---\n${WEB.replace("web", "a")}...\n---\n${WEB.replace("web", "b")}---\n`,
    ],
    ["a List", listOf([deployment("a"), deployment("b")])],
    ["Lists in a List", listOf([JSON.parse(listOf([deployment("a")])), deployment("b")])],
    [
      "a typed list",
      JSON.stringify({
        kind: "DeploymentList",
        items: ["a", "b"].map((name) => ({ ...deployment(name), kind: undefined, apiVersion: undefined })),
      }),
    ],
    ["a list in capitals", listOf([deployment("a"), deployment("b")]).replace('"List"', '"LIST"')],
    ["an array", `[${json("a")}, ${json("b")}]`],
    ["JSON objects in a row", `${json("a")}\n${json("b")}\n`],
    ["JSON objects as YAML documents", `${json("a")}\n---\n${json("b")}\n`],
  ])("reads %s", (_, text) => {
    expect(namesIn(parse(text))).toEqual(["a", "b"]);
  });

  test("resolves anchors and merge keys", () => {
    const text = `${WEB.replace("- name: app", "- &app\n          name: app")}        - {<<: *app, name: twin}\n`;
    expect(parse(text).workloads[0].pod.requests.cpuMillis).toBe(1000);
  });

  test("refuses an alias inside its own anchor, with its line", () => {
    const text = "apiVersion: v1\nkind: Pod\nspec:\n  affinity: &own\n    nodeAffinity: *own\n";
    expect(() => parse(text)).toThrow(":5: an alias refers to the anchor that it stands in");
  });

  test("takes what kubectl takes: yes for true, binary values, null for absent", () => {
    const secret = "kind: Secret\napiVersion: v1\nmetadata: {name: s}\ndata: {key: !!binary aGk=}\n---\n";
    const text = `${secret}${WEB}          ports: [{containerPort: 80}]\n      hostNetwork: yes\n      affinity:\n`;
    expect(parse(text).workloads[0].pod.hostPorts).toMatchObject([{ port: 80 }]);
  });

  test("keeps a label that looks like a date or a number as text", () => {
    const labels = {
      built: "2026-01-01",
      tier: "1",
      version: "1.10",
      zone: "01",
      id: "20260101120000123456",
    };
    const text = `${WEB}      nodeSelector: ${JSON.stringify(labels).replaceAll('"', "").replaceAll(":", ": ")}\n`;
    expect(parse(text).workloads[0].pod.nodeSelector).toEqual(labels);
  });

  test("takes numbers with needless zeros", () => {
    const text = WEB.replace("replicas: 2", "replicas: 2.0").replace("500m", "0.50");
    expect(parse(text)).toEqual(parse(WEB));
  });

  test("a list is partial until its last page has been read, in any order", () => {
    const page = (token) => JSON.stringify({ kind: "PodList", metadata: { continue: token }, items: [] });
    expect(parse(page("a")).partial).toEqual(["a PodList lacks its last page"]);
    expect(parse(page("a") + page() + page("b")).partial).toEqual([]);
  });

  test.each(["512m", "512"])("warns of a memory request of %s", (memory) => {
    expect(parse(WEB.replace("1Gi", memory)).warnings).toMatchObject([
      { code: "tiny-memory", subjects: ["default/Deployment/web (app)"] },
    ]);
  });

  test("names an OpenShift template as not counted", () => {
    const template = { apiVersion: "template.openshift.io/v1", kind: "Template", objects: [deployment("a")] };
    expect(parse(JSON.stringify(template)).warnings).toMatchObject([{ code: "uncounted-resources" }]);
  });

  test("knows nodes in a list that lost its kinds", () => {
    const { kind, apiVersion, ...bare } = node("a");
    const items = [{ ...bare, status: { ...bare.status, nodeInfo: {} } }];
    expect(parse(JSON.stringify({ items })).nodes).toMatchObject([{ name: "a" }]);
  });

  test("counts a repeated object once, and says so if the two differ", () => {
    expect(parse(`${WEB}---\n${WEB}`)).toMatchObject({ workloads: [{ replicas: 2 }], warnings: [] });
    expect(parse(`${WEB}---\n${WEB.replace("replicas: 2", "replicas: 5")}`)).toMatchObject({
      workloads: [{ replicas: 5 }],
      warnings: [{ code: "duplicate-objects", subjects: ["default/Deployment/web"] }],
    });
  });
});

describe("errors name the file, the line and the cause", () => {
  test.each([
    [
      "memory: 1Gi",
      "memory: 1GB",
      /^app.yaml:14: Deployment web: .*memory: "1GB" is not a quantity\. .*512Mi/,
    ],
    ["cpu: 500m", "cpu: -1", /^app.yaml:13: .*is negative/],
    ["cpu: 500m", "cpus: 1", /^app.yaml:13: .*"cpus" is not a resource/],
    ["replicas: 2", "replicas: two", /^app.yaml:6: .*expected a whole number, found "two"/],
    ["replicas: 2", "replicas: -1", /^app.yaml:6: .*must not be negative/],
    ["kind: Deployment", "kind: Deploymnet", /^app.yaml:2: .*Did you mean "Deployment"\?/],
    ["kind: Deployment\n", "", /^app.yaml:1: this object has no kind/],
    ["apiVersion: apps/v1\nkind", "ApiVersion: apps/v1\nKind", /^app.yaml:1: this object has no kind/],
    ["containers:", "container:", /^app.yaml:8: .*expected a list of containers/],
    ["  template:", "\ttemplate:", /^app.yaml:7: not valid YAML/],
    ["replicas: 2", "replicas: {{ .Values.replicas }}", /^app.yaml:6: .*looks like a template/],
  ])("%j mistyped as %j", (right, wrong, message) => {
    expect(() => parse(WEB.replace(right, wrong))).toThrow(message);
  });

  test("in a later document", () => {
    expect(() => parse(`---\n---\n${WEB}---\n${WEB.replace("1Gi", "1K")}`)).toThrow(/^app.yaml:31: /);
  });

  test("in files that were joined without a separator", () => {
    expect(() => parse(WEB + WEB)).toThrow(/^app.yaml:16: a second kind in one document/);
  });

  test("in a running pod of a JSON list", () => {
    const { spec } = deployment("web", { memory: "1GB" }).spec.template;
    const items = [
      deployment("fine"),
      { kind: "Pod", metadata: { name: "web" }, spec, status: { phase: "Running" } },
    ];
    const text = JSON.stringify({ kind: "List", items }, null, 2);
    const line = text.split("\n").findIndex((each) => each.includes("1GB")) + 1;
    expect(() => parse(text)).toThrow(`app.yaml:${line}: Pod web: `);
  });

  test("in JSON that was cut off", () => {
    expect(() => parse(json("a").split("\n").slice(0, 9).join("\n"))).toThrow(
      /^app.yaml:9: not valid YAML or JSON/,
    );
  });

  test("in the kind of an object that has no pods", () => {
    expect(() => parse("apiVersion: v1\nkind: limitrange")).toThrow(
      /^app.yaml:2: .*Did you mean "LimitRange"/,
    );
  });

  test.each([
    ["NAME    READY\nweb     1/1\n", /kubectl's table.*-o json/],
    ['resource "aws_eks_node_group" "a" {\n}\n', /Terraform files are not read/],
    [gzipSync(WEB).toString(), /is compressed/],
    ['// Production\n{"a":1}', /a comment starts with #/],
    ['{"apiVersion":"v1","kind":"Status","status":"Failure"}', /the API server's refusal/],
  ])("in what was saved instead of objects (%#)", (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  test("in a file of something else", () => {
    for (const text of ["NAME READY\nweb 1/1\n", "kind: Recipe"]) {
      expect(() => parse(text)).toThrow(/^app.yaml:1: holds no Kubernetes object/);
    }
  });
});

describe("files and folders", () => {
  test("a folder is read to any depth, without hidden folders, and a loop of links ends", async () => {
    const folder = tempFolder({
      "a.json": json("a"),
      "x/y/b.YML": json("b"),
      ".git/c.yaml": json("c"),
      "README.md": "{",
    });
    symlinkSync(folder, join(folder, "x/up"));
    const snapshot = await readManifests([folder]);
    expect(namesIn(snapshot)).toEqual(["a", "b"]);
    expect(snapshot.warnings).toEqual([]);
  });

  test("a folder's templates and other data are skipped by name, but a broken manifest is an error", async () => {
    const files = { "web.yaml": WEB, "values.yaml": "size: 1", "chart.yaml": `{{- if .Values.on }}\n${WEB}` };
    const { warnings } = await readManifests([tempFolder(files)]);
    expect(warnings).toMatchObject([
      { code: "skipped-files", message: expect.stringMatching(/chart.yaml, .*values.yaml/) },
    ]);
    await expect(readManifests([tempFolder({ "web.yaml": `${WEB}  [` })])).rejects.toThrow(/web.yaml:15: /);
  });

  test("a folder's links that lead nowhere, CI files and chart values are skipped with a count", async () => {
    const ci = "test:\n  script: !reference [.setup, script]\n";
    const folder = tempFolder({
      "web.yaml": WEB,
      "ci.yml": ci,
      "values.yaml": "kind: DaemonSet\nimage: a\n",
    });
    symlinkSync("loop.yaml", join(folder, "loop.yaml"));
    symlinkSync("nowhere", join(folder, "gone.yaml"));
    const snapshot = await readManifests([folder]);
    expect(namesIn(snapshot)).toEqual(["web"]);
    expect(snapshot.warnings).toMatchObject([{ message: expect.stringContaining("Skipped 4 files") }]);
    await expect(readManifests([join(folder, "loop.yaml")])).rejects.toThrow("links form a loop");
  });

  test.each([
    ["a chart's values", "kind: Deployment\nmetadata:\n  labels: {}\n"],
    ["a CI script that holds a manifest", "a: !reference [b]\nscript: |\n  apiVersion: v1\n  kind: Pod\n"],
    ["an Azure template", '{"apiVersion": "2021-01-01", "kind": "functionapp,linux"}'],
    ["a Score file", "apiVersion: score.dev/v1b1\nmetadata: {name: a}\n"],
    ["a Jinja template", `{% if on %}\n${WEB}{% endif %}\n`],
    ["a template with quoted expressions", WEB.replace("500m", '"{{ .Values.cpu }}"')],
    ["a manifest with a variable for a number", WEB.replace("2", "$REPLICAS")],
    ["a manifest whose second object has a variable", `${WEB}---\n${WEB.replace("1Gi", `\${MEMORY}Mi`)}`],
    ["a manifest with a variable between braces", WEB.replace(/requests:.*/s, `requests: { cpu: \${CPU} }`)],
    ["a chart's pool", eksctl("- name: {{ .Values.name }}").text],
    ["a pool with a variable for its size", eksctl("- name: a\n  desiredCapacity: $COUNT").text],
    ["a template whose first object is plain", `${WEB}---\n${WEB.replace("2", "{{ .Values.size }}")}`],
  ])("a folder's file is skipped whole if it is %s", async (_, text) => {
    const snapshot = await readManifests([tempFolder({ "a.json": json("a"), "other.yaml": text })]);
    expect(namesIn(snapshot)).toEqual(["a"]);
    expect(snapshot.warnings).toMatchObject([{ message: expect.stringContaining("Skipped 1 file") }]);
  });

  test.each([
    ["a block", 'data:\n  alert: |\n    {{ define "a" }}\n'],
    ["a wrapped line", "data:\n  alert: Down on\n    {{ $labels.node }}\n"],
  ])("braces in %s of text do not make a folder's manifest a template", async (_, data) => {
    const text = `apiVersion: v1\nkind: ConfigMap\n${data}---\n${WEB}`;
    expect(namesIn(await readManifests([tempFolder({ "a.yaml": text })]))).toEqual(["web"]);
    await expect(readManifests([tempFolder({ "a.yaml": `${text}  [` })])).rejects.toThrow(/a.yaml:21: /);
  });

  test("every skipped template of a workload is named, however many other files there are", async () => {
    const files = [..."abcd"].flatMap((name) => [
      [`${name}.yaml`, "size: 1"],
      [`web-${name}.yaml`, WEB.replace("2", "$REPLICAS")],
    ]);
    const [{ message }] = (await readManifests([tempFolder(Object.fromEntries(files))])).warnings;
    expect(message).toMatch(/^Skipped 8 files.*web-a.*web-b.*web-c.*web-d.yaml and 4 more.*render them/);
  });

  test("a variable in free text neither hides a folder's manifest nor excuses its mistake", async () => {
    const text = `${WEB}          image: $IMAGE\n`;
    expect(namesIn(await readManifests([tempFolder({ "a.yaml": text })]))).toEqual(["web"]);
    const broken = tempFolder({ "a.yaml": text.replace("2", "two") });
    await expect(readManifests([broken])).rejects.toThrow("expected a whole number");
  });

  test("a named manifest with a variable for a number is an error", () => {
    expect(() => parse(WEB.replace("2", "$REPLICAS"))).toThrow(/app.yaml:6: .*render it first/);
  });

  test("a folder's snapshot is not skipped when it cannot be read", async () => {
    const folder = tempFolder({ "a.yaml": "kind: NodemixSnapshot\nschemaVersion: 99\n" });
    await expect(readManifests([folder])).rejects.toThrow("Upgrade nodemix");
  });

  test("a folder without manifests is named in a warning", async () => {
    const { warnings } = await readManifests([tempFolder({ "main.tf": "" })]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining("holds no .yaml") }]);
  });

  describe("with a pool", () => {
    const POOL = eksctl("- { name: a, labels: { version: 1.10 } }").text;

    test("a link to a file in the same folder does not count again", async () => {
      const folder = tempFolder({ "pool.yaml": POOL });
      symlinkSync("pool.yaml", join(folder, "link.yaml"));
      expect((await readManifests([folder])).pools).toMatchObject([{ labels: { version: "1.10" } }]);
    });

    test("a template beside it is skipped, but is read when it is named", async () => {
      const template = eksctl("- name: a\n  desiredCapacity: $COUNT").text;
      const folder = tempFolder({ "pool.yaml": POOL, "template.yaml": template });
      expect((await readManifests([folder])).pools).toMatchObject([{ unknown: [] }]);
      const { pools } = await readManifests([join(folder, "template.yaml")]);
      expect(pools).toMatchObject([{ unknown: [{ field: "size" }] }]);
    });

    test("a variable that leaves its nodes known does not make it a template", async () => {
      const folder = tempFolder({ "pool.yaml": POOL.replace("1.10", "$VERSION") });
      expect((await readManifests([folder])).pools).toMatchObject([{ name: "a" }]);
    });

    test("a snapshot takes a pool file that also holds a Secret, but no workload", async () => {
      const beside = (object) =>
        tempFolder({
          "cluster.json": JSON.stringify(snapshotDocument(parse(WEB))),
          "pool.yaml": `${POOL}\n---\n${object}`,
        });
      const snapshot = await readManifests([beside("apiVersion: v1\nkind: Secret\n")]);
      expect([namesIn(snapshot), snapshot.pools.length]).toEqual([["web"], 1]);
      await expect(readManifests([beside(WEB)])).rejects.toThrow("with other input (Deployment)");
    });

    test("joined files may each have a byte-order mark", async () => {
      const snapshot = await readManifests([tempFolder({ "a.yaml": `\ufeff${WEB}---\n\ufeff${POOL}` })]);
      expect([namesIn(snapshot), snapshot.pools.length]).toEqual([["web"], 1]);
    });

    test.each([
      [WEB + POOL, /a second kind/],
      [`${POOL}\n${POOL}`, /a second kind/],
      [`${POOL}\n...\n${WEB}`, /a line with --- must stand between/],
      [`\`\`\`yaml\n${POOL}`, /a.yaml:1: .*Markdown/],
    ])("no object is lost to a missing separator or a stray line (%#)", async (text, message) => {
      await expect(readManifests([tempFolder({ "a.yaml": text })])).rejects.toThrow(message);
    });
  });

  test("standard input joins files, and takes the given namespace", async () => {
    const options = { stdin: Readable.from([Buffer.from(WEB)]), namespace: "shop" };
    const { workloads } = await readManifests(["-", tempFolder({ "a.json": json("a") }), "-"], options);
    expect(workloads.map(({ id }) => id)).toEqual(["default/Deployment/a", "shop/Deployment/web"]);
  });

  test.each(["utf8", "utf16le"])("reads %s with a byte-order mark and CRLF", async (encoding) => {
    const folder = tempFolder({ "web.yaml": Buffer.from(`\ufeff${WEB.replaceAll("\n", "\r\n")}`, encoding) });
    expect(await readManifests([folder])).toEqual(parse(WEB));
  });

  test("an empty file is named in a warning", () => {
    expect(parse("").warnings).toMatchObject([{ code: "skipped-files", subjects: ["app.yaml"] }]);
  });

  test("a missing path is named", async () => {
    await expect(readManifests(["no/such.yaml"])).rejects.toThrow("no/such.yaml: no such file");
  });
});

describe("kustomize", () => {
  const hasKubectl = spawnSync("kubectl", ["kustomize", "--help"]).status === 0 || process.env.CI === "true";
  const overlay = (namespace, count) =>
    `resources: [../base]\nnamespace: ${namespace}\nreplicas: [{name: web, count: ${count}}]`;
  const tree = {
    "base/web.yaml": WEB,
    "base/kustomization.yaml": "resources: [web.yaml]",
    "prod/kustomization.yaml": overlay("prod", 7),
  };

  test.runIf(hasKubectl)("an overlay is rendered, and its base not counted again", async () => {
    const folder = tempFolder(tree);
    for (const path of ["", "prod", "prod/kustomization.yaml"]) {
      const { workloads } = await readManifests([join(folder, path)]);
      expect(workloads).toMatchObject([{ id: "prod/Deployment/web", replicas: 7 }]);
    }
  });

  test.runIf(hasKubectl)("several overlays get a warning", async () => {
    const { warnings } = await readManifests([
      tempFolder({ ...tree, "test/kustomization.yaml": overlay("test", 1) }),
    ]);
    expect(warnings).toMatchObject([{ code: "several-kustomizations" }]);
  });

  test.runIf(hasKubectl)("its failure is passed on", async () => {
    const folder = tempFolder({ "kustomization.yaml": "resources: [gone.yaml]" });
    await expect(readManifests([folder])).rejects.toThrow(/kubectl kustomize failed: .*gone.yaml/);
  });

  test("without kubectl, the error says what to do", async () => {
    const folder = tempFolder(tree);
    vi.stubEnv("PATH", folder);
    onTestFinished(() => vi.unstubAllEnvs());
    await expect(readManifests([folder])).rejects.toThrow(/kubectl is not on PATH.*-f -/);
  });
});
