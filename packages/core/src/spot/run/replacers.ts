/** The ways to have a machine replaced. Deleting its Node object is none: the machine would keep running. */
import { constants } from "node:fs";
import { access } from "node:fs/promises";
import { z } from "zod";
import { ExternalError } from "../../model/errors.ts";
import { labelOf, REGION, wellKnownLabel } from "../../model/labels.ts";
import { isKarpenterNode } from "../../model/node.ts";
import type { LiveNode } from "../../operate/nodes.ts";
import { CLUSTER_API, preferredVersion } from "../../operate/versions.ts";
import type { ApiWriter } from "../../operate/writer.ts";
import { getObject, listObjects, objectPath } from "../../read/cluster/api.ts";
import { urlPath } from "../../read/cluster/cluster.ts";
import { list, optional, section, text } from "../../read/fields.ts";
import { valueAt } from "../../read/objects.ts";
import { NODE_CLAIMS } from "../live-nodes.ts";
import { query, run } from "./programs.ts";

export interface Means {
  cluster: ApiWriter;
  /** Where Cluster API keeps its Machines. */
  management: ApiWriter;
  /** The absolute path of the user's own program, which gets the node's name and provider ID. */
  command?: string;
}

/** Finding one changes nothing, and fails with an `ExternalError` where ordering would. */
interface Replacer {
  description: string;
  order: () => Promise<unknown>;
}

/** Nothing that a program could take for a flag. */
const WORD = "\\w[\\w.:()-]*";
const pattern = (template: string): RegExp => new RegExp(`^${template.replaceAll("*", `(${WORD})`)}$`, "i");

export async function findReplacer(node: LiveNode, means: Means): Promise<Replacer> {
  for (const find of [ownProgram, karpenter, clusterApi, computeEngine, autoScalingGroup, scaleSet]) {
    const replacer = await find(node, means);
    if (replacer) return replacer;
  }
  throw new ExternalError(
    `Neither Karpenter nor Cluster API owns it, and its providerID (${node.spec.providerID ?? "none"}) names no machine in a group on GCP, AWS or Azure. Pass --replace-command.`,
  );
}

async function ownProgram({ metadata, spec }: LiveNode, { command }: Means): Promise<Replacer | undefined> {
  if (!command) return undefined;
  await access(command, constants.X_OK).catch(() => {
    throw new ExternalError(`${command} is not a program that can be run. Check --replace-command.`);
  });
  return running(command, [metadata.name, spec.providerID ?? ""]);
}

const owned = z.object({
  metadata: z.object({
    name: text,
    uid: text,
    ownerReferences: list(z.object({ controller: optional(z.boolean()) })),
  }),
  status: section({ nodeName: optional(text), nodeRef: section({ name: optional(text) }) }),
});

async function karpenter({ metadata }: LiveNode, { cluster }: Means): Promise<Replacer | undefined> {
  if (!isKarpenterNode(metadata)) return undefined;
  const claims = await listObjects(cluster, urlPath(NODE_CLAIMS), owned);
  const claim = claims.find(({ status }) => status.nodeName === metadata.name)?.metadata;
  if (!claim) throw new ExternalError("It has Karpenter's labels, but no NodeClaim.");
  return {
    description: `deleting NodeClaim ${claim.name}`,
    order: () => cluster.remove(objectPath(NODE_CLAIMS, claim.name), claim.uid),
  };
}

async function clusterApi({ metadata }: LiveNode, { management }: Means): Promise<Replacer | undefined> {
  const name = labelOf(metadata.annotations, `${CLUSTER_API}/machine`);
  if (!name) return undefined;
  const namespace = labelOf(metadata.annotations, `${CLUSTER_API}/cluster-namespace`) ?? "default";
  const version = await preferredVersion(management, CLUSTER_API);
  const path = version && objectPath(`${version}/machines`, name, namespace);
  const machine = path && (await getObject(management, path, owned));
  const id = `Machine ${namespace}/${name}`;
  if (!machine)
    throw new ExternalError(`${id} is not at ${management.address}. Pass --management-kubeconfig.`);
  // A kubelet can write its node's annotations, so the Machine has to agree.
  if (machine.status.nodeRef.name !== metadata.name)
    throw new ExternalError(`${id} belongs to another node.`);
  if (!machine.metadata.ownerReferences.some(({ controller }) => controller))
    throw new ExternalError(`${id} has no owner that would replace it.`);
  return { description: `deleting ${id}`, order: () => management.remove(path, machine.metadata.uid) };
}

async function computeEngine({ spec }: LiveNode): Promise<Replacer | undefined> {
  const [, project, zone, instance] = pattern("gce://*/*/*").exec(spec.providerID ?? "") ?? [];
  if (!instance) return undefined;
  const common = [`--project=${project}`, "--quiet"];
  const found = await query("gcloud", [
    "compute",
    "instances",
    "describe",
    instance,
    `--zone=${zone}`,
    "--format=json",
    ...common,
  ]);
  const items = z
    .array(z.object({ key: text, value: z.unknown() }))
    .safeParse(valueAt(found, "metadata", "items"));
  const creator = String(items.data?.find(({ key }) => key === "created-by")?.value);
  const [, , scope, place, group] =
    pattern("projects/*/(zone|region)s/*/instanceGroupManagers/*").exec(creator) ?? [];
  if (!group) throw new ExternalError(`Instance ${instance} is in no managed instance group.`);
  return running("gcloud", [
    "compute",
    "instance-groups",
    "managed",
    "recreate-instances",
    group,
    `--instances=${instance}`,
    `--${scope}=${place}`,
    ...common,
  ]);
}

async function autoScalingGroup({ metadata, spec }: LiveNode): Promise<Replacer | undefined> {
  const [, zone, instance] = pattern("aws:///*/(i-[0-9a-f]+)").exec(spec.providerID ?? "") ?? [];
  if (!instance) return undefined;
  const region = wellKnownLabel(metadata.labels, REGION) ?? zone.replace(/(?<=\d).*/, "");
  const common = [`--region=${region}`, "--output=json"];
  const found = await query("aws", [
    "autoscaling",
    "describe-auto-scaling-instances",
    `--instance-ids=${instance}`,
    ...common,
  ]);
  if (!valueAt(found, "AutoScalingInstances", 0))
    throw new ExternalError(`Instance ${instance} is in no Auto Scaling group.`);
  return running("aws", [
    "autoscaling",
    "terminate-instance-in-auto-scaling-group",
    `--instance-id=${instance}`,
    "--no-should-decrement-desired-capacity",
    ...common,
  ]);
}

/** Deleting an instance would shrink its scale set. */
async function scaleSet({ spec }: LiveNode): Promise<Replacer | undefined> {
  const id =
    "azure:///subscriptions/*/resourceGroups/*/providers/Microsoft.Compute/virtualMachineScaleSets/*/virtualMachines/*";
  const [, subscription, group, name, instance] = pattern(id).exec(spec.providerID ?? "") ?? [];
  if (!instance) return undefined;
  const common = [
    `--subscription=${subscription}`,
    `--resource-group=${group}`,
    `--name=${name}`,
    "--output=json",
  ];
  await query("az", ["vmss", "show", `--instance-id=${instance}`, ...common]);
  return running("az", ["vmss", "reimage", `--instance-ids=${instance}`, "--no-wait", ...common]);
}

function running(program: string, args: string[]): Replacer {
  return { description: `running ${[program, ...args].join(" ").trim()}`, order: () => run(program, args) };
}
