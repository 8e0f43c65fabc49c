/** The job behind `kubectl nodemix check`: from paths and a project file to findings. */
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { InputError } from "../model/errors.ts";
import type { Warning } from "../model/snapshot.ts";
import { readPools } from "../pools/read.ts";
import { parseManifests } from "../read/manifests.ts";
import { isMistypedPoolDocument, mentionsPools, splitDocuments } from "../read/pool-documents.ts";
import { fileError, openFile } from "../read/text-file.ts";
import { analyze } from "./analysis/analyze.ts";
import { SEVERITIES } from "./codes.ts";
import { costsOf } from "./costs.ts";
import type { Facts } from "./facts.ts";
import type { Finding } from "./finding.ts";
import { findingsOf } from "./findings.ts";
import { notesOn } from "./notes.ts";
import { Prices } from "./prices.ts";
import { type Cluster, clustersOf } from "./project/clusters.ts";
import { type Config, pathsOf, withSettings } from "./project/config.ts";
import { baseOf, listFiles, type ProjectFile, pathFilter, readFiles } from "./project/files.ts";
import { locateWorkload } from "./project/locate.ts";
import type { Settings } from "./project/schema.ts";
import { mayHoldWorkloads, readWorkloads } from "./project/workloads.ts";
import { type CheckReport, clusterEntry, findingEntry } from "./report.ts";
import { Seating } from "./seating.ts";

export interface CheckRequest {
  /** Files and folders. Only the clusters that have a file among them are checked. */
  paths: string[];
  /** Text that has no path, such as standard input. */
  piped?: ProjectFile;
  config: Config;
  /** They outrank the project file. */
  overrides: Settings;
  clusterName?: string;
}

export async function check(request: CheckRequest): Promise<CheckReport> {
  const files = await filesOf(request);
  const texts = new Map(files.map(({ path, text }) => [path, text]));
  const textOf = (file: string): string => texts.get(file) ?? "";
  const report: CheckReport = { schemaVersion: 1, passed: true, clusters: [], findings: [], warnings: [] };
  for (const cluster of selected(request, files)) {
    const [error] = cluster.errors;
    if (error)
      throw new InputError(
        `${error.range.file}:${error.line}: not valid YAML: ${error.message}. Correct the syntax there.`,
      );
    const facts = await factsOf(cluster, report.warnings);
    const findings = findingsOf(facts, textOf);
    report.clusters.push(clusterEntry(facts));
    report.findings.push(...findings.map((finding) => findingEntry(finding, textOf)));
    report.passed &&= !findings.some((finding) => fails(finding, cluster.settings));
  }
  return report;
}

function fails({ code, severity }: Finding, { failOn = "warning" }: Settings): boolean {
  if (code === "budget" || code === "max-waste") return true;
  return failOn !== "none" && SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn);
}

async function filesOf({ paths, piped, config }: CheckRequest): Promise<ProjectFile[]> {
  const named: ProjectFile[] = piped ? [piped] : [];
  const folders: string[] = [];
  for (const path of new Set(paths)) {
    const info = await stat(path).catch((error: unknown) => {
      throw fileError(path, error);
    });
    if (info.isDirectory()) folders.push(resolve(path));
    else named.push({ path: resolve(path), ...(await openFile(path)), isNamed: true });
  }
  const listed = await listFiles([...folders, ...pathsOf(config).map(baseOf)], pathFilter(config.ignore));
  for (const pattern of pathsOf(config))
    if (!listed.some(pathFilter([pattern])))
      throw new InputError(`${config.file}: ${pattern} matches no YAML or JSON file. Check the path.`);
  const isWanted = pathFilter([...folders, ...pathsOf(config)]);
  const found = await readFiles(
    listed.filter((path) => isWanted(path) && !named.some((file) => file.path === path)),
    (path, error) => {
      throw fileError(path, error);
    },
  );
  return [...named, ...found];
}

function selected(
  { paths, piped, config, overrides, clusterName }: CheckRequest,
  files: ProjectFile[],
): Cluster[] {
  const isGiven = pathFilter([...paths.map((path) => resolve(path)), ...(piped ? [piped.path] : [])]);
  const poolFiles = files.filter(({ text, large }) => !large && mentionsPools(text));
  const workloadFiles = files.filter(
    (file) => (file.isNamed && !mentionsPools(file.text)) || mayHoldWorkloads(file),
  );
  const all = clustersOf({ config: withSettings(config, overrides), poolFiles, workloadFiles }, readPools);
  const clusters = all.filter(
    ({ name, files: own, workloads }) =>
      (clusterName === undefined || name === clusterName) &&
      (own.some((file) => isGiven(file.name)) ||
        ("files" in workloads && workloads.files.some(({ path }) => isGiven(path)))),
  );
  if (clusters.length > 0) return clusters;
  if (clusterName !== undefined && all.length > 0)
    throw new InputError(
      `The input has no cluster named "${clusterName}". It has: ${all.map(({ name }) => name).join(", ")}.`,
    );
  // A mistyped kind would be the cause, and the reader of manifests names its line.
  const mistyped = files.filter(({ text }) => splitDocuments(text).some(isMistypedPoolDocument));
  parseManifests(mistyped.map(({ path, text }) => ({ name: path, text })));
  throw new InputError(
    `No node pools were found in ${paths.join(", ") || "the input"}. Pass the files that define them with -f, such as an eksctl ClusterConfig or a Karpenter NodePool.`,
  );
}

async function factsOf(cluster: Cluster, warnings: Warning[]): Promise<Facts> {
  const { name, settings, files, pools, workloads: source } = cluster;
  const workloads =
    "files" in source ? await readWorkloads(source, true) : { ...source, snapshot: undefined };
  const { snapshot } = workloads;
  const prices = await Prices.load(settings, pools, snapshot?.nodes);
  const { catalog } = prices;
  const isPriced = pools.every((pool) => prices.covers(pool));
  const facts: Facts = {
    name,
    settings,
    files,
    pools,
    prices,
    seating: new Seating(snapshot, catalog, settings),
    analysis: snapshot && isPriced ? await analyze({ snapshot, pools, catalog, settings }) : undefined,
    locate: (id) => ("files" in source ? locateWorkload(source, id) : undefined),
  };
  const notes = notesOn(facts, "whyNot" in workloads ? workloads.whyNot : undefined);
  warnings.push(
    ...notes.map((note) => ({ ...note, message: `${name}: ${note.message}` })),
    ...(snapshot?.warnings ?? []),
  );

  // A gate that cannot be judged must not pass.
  const { today, saving } = costsOf(facts);
  const why = notes.map(({ message }) => ` ${message}`).join("");
  if (settings.budget !== undefined && today === null)
    throw new InputError(`The budget cannot be checked: the cost of ${name} is unknown.${why}`);
  if (settings.maxWaste !== undefined && saving === null && !facts.analysis?.homeless?.length)
    throw new InputError(
      `The waste cannot be checked: no plan for all of ${name} can be compared with its cost today.${why}`,
    );
  return facts;
}
