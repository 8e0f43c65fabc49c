/** Writes the commands and the rollback of each stage in turn, keeping count of the nodes in each pool. */
import { createHash } from "node:crypto";
import type { Catalog } from "../../model/catalog.ts";
import { groupBy, increment, isDefined, sortBy, unique } from "../../model/collections.ts";
import { HOSTNAME, INSTANCE_TYPE } from "../../model/labels.ts";
import type { Migration, OwnerName, Stage } from "../../model/migration.ts";
import { instanceTypeOf, isLeaving, LEAVING_TAINT, type Node, regionOf, zoneOf } from "../../model/node.ts";
import { describeTaint } from "../../scheduling/rules/taints.ts";
import type { Groups, NewNode } from "../groups.ts";
import type { Step } from "../staging.ts";
import type { Start } from "../start.ts";
import { releaseNodeClaims } from "./objects.ts";
import type { Batch, Group, Shell, Sized } from "./owner.ts";
import { groupNameOf, OWNERS, ownerOf } from "./owners.ts";
import { Syntax, sh } from "./shell.ts";

/** The kubectl commands name the cluster as the user did. */
export interface ScriptOptions {
  kubeconfig?: string;
  context?: string;
}

interface Lines {
  commands: Syntax[];
  rollback: Syntax[];
}

/** Only pods whose data is in memory, or was declared expendable, are left on a node that we drain. */
const DRAIN_FLAGS = ["--ignore-daemonsets", "--delete-emptydir-data"];

export class Script {
  readonly #variables = new Map<string, string>();
  readonly #owners = new Set<OwnerName>();
  readonly #sizes = new Map<string, number>();
  readonly #emptied: string[] = [];
  /** Nodes that take pods, by type. */
  readonly #ready = new Map<string | undefined, number>();
  readonly #shell: Shell;
  #hasNodeClaims = false;
  #stageId = "";

  constructor(
    private readonly start: Start,
    private readonly groups: Groups,
    catalog: Catalog,
    { kubeconfig, context }: ScriptOptions,
  ) {
    for (const [name, nodes] of groups.today) this.#sizes.set(name, nodes.length);
    for (const node of start.workers) if (!node.unschedulable) increment(this.#ready, instanceTypeOf(node));
    this.#shell = {
      kubectl: sh`kubectl ${kubeconfig !== undefined && `--kubeconfig=${kubeconfig}`} ${context !== undefined && `--context=${context}`}`,
      region: start.workers.map(regionOf).find(isDefined) ?? catalog.region,
      variable: (name, meaning) => {
        this.#variables.set(name, meaning);
        return new Syntax(`"\${${name}:?}"`);
      },
    };
  }

  get variables(): Migration["variables"] {
    return sortBy(this.#variables, ([name]) => name).map(([name, meaning]) => ({ name, meaning }));
  }

  get notes(): string[] {
    const emptied = `The stages leave these pools without nodes: ${this.#emptied.join(", ")}. Delete an empty pool once you need no rollback, or an autoscaler may grow it again.`;
    return [
      ...unique(Array.from(this.#owners, (owner) => OWNERS[owner].note).filter(isDefined)),
      ...(this.#emptied.length > 0 ? [emptied] : []),
    ];
  }

  next(step: Step & { avoid: number[]; isLast: boolean }): Pick<Stage, "commands" | "rollback"> {
    const { workers } = this.start;
    const isFirst = this.#stageId === "";
    const [drained, avoided] = [step.drain, step.avoid].map((numbers) => numbers.map((n) => workers[n]));
    // Each id follows from the one before, and the first from today's nodes.
    const seed = isFirst ? workers.map(({ name }) => name).join() : this.#stageId;
    this.#stageId = createHash("sha256").update(seed).digest("hex").slice(0, 10);

    const readyBefore = new Map(this.#ready);
    const adding = this.#add(step.add);
    const steering = isFirst ? this.#steer(avoided, drained) : { commands: [], rollback: [] };
    const removing = this.#remove(drained, readyBefore);
    const ending = step.isLast && this.#hasNodeClaims ? releaseNodeClaims(this.#shell) : [];
    const textOf = (lines: Syntax[]): string[] => lines.map(({ text }) => text);
    return {
      commands: textOf([...adding.commands, ...steering.commands, ...removing.commands, ...ending]),
      rollback: unique(textOf([...steering.rollback, ...removing.rollback, ...adding.rollback])),
    };
  }

  #add(nodes: NewNode[]): Lines {
    const lines: Lines = { commands: [], rollback: [] };
    const shell = this.#shell;
    for (const [index, [group, { length }]] of [...groupBy(nodes, (node) => node.group)].entries()) {
      const batch = { id: `${this.#stageId}-${index}`, count: length };
      const owner = OWNERS[group.owner];
      const before = this.#sizes.get(group.name) ?? 0;
      const isCreated = owner.takesAnyType || before === 0;
      const at = (size: number): Sized => ({ ...group, zoneCount: 1, size });
      this.#owners.add(group.owner);
      this.#hasNodeClaims ||= group.owner === "karpenter";
      increment(this.#sizes, group.name, length);
      increment(this.#ready, group.type, length);
      lines.commands.push(
        ...(isCreated ? owner.create(group, batch, shell) : owner.resize(at(before + length), shell)),
      );
      lines.rollback.push(...(isCreated ? this.#discard(group, batch) : owner.resize(at(before), shell)));
    }
    const types = unique(nodes.map(({ instanceType }) => instanceType));
    lines.commands.push(...types.map((type) => this.#waitFor(type, this.#ready)));
    return lines;
  }

  /** Karpenter, Cluster API and GKE drain a node that they delete, within its budgets. The others may not. */
  #discard(group: Group, batch: Batch): Syntax[] {
    const { kubectl } = this.#shell;
    const labels: Partial<Record<OwnerName, string>> = {
      eks: "eks.amazonaws.com/nodegroup",
      eksctl: "eks.amazonaws.com/nodegroup",
      aks: "kubernetes.azure.com/agentpool",
    };
    const key = labels[group.owner];
    return [
      ...(key ? [sh`${kubectl} drain ${DRAIN_FLAGS} -l ${key}=${group.name}`] : []),
      ...OWNERS[group.owner].discard(group, batch, this.#shell),
    ];
  }

  #steer(avoided: Node[], drained: Node[]): Lines {
    const { kubectl } = this.#shell;
    const taint = describeTaint(LEAVING_TAINT);
    const leaving = new Set([...avoided, ...drained]);
    const staying = this.start.workers.filter((node) => !leaving.has(node) && isLeaving(node));
    const change = (nodes: Node[], to: string): Syntax[] =>
      nodes.length > 0
        ? [sh`${kubectl} taint --overwrite nodes -- ${nodes.map(({ name }) => name)} ${to}`]
        : [];
    return {
      commands: [...change(avoided, taint), ...change(staying, `${taint}-`)],
      // kubectl fails where the taint is not there, as when the stage ended before it was set.
      rollback: change(avoided, `${taint}-`).map((line) => sh`${line} || true`),
    };
  }

  #remove(nodes: Node[], readyBefore: Map<string | undefined, number>): Lines {
    if (nodes.length === 0) return { commands: [], rollback: [] };
    const shell = this.#shell;
    const { kubectl } = shell;
    const names = nodes.map(({ name }) => name);
    // A selector, since the nodes may be gone by then.
    const hosts = nodes
      .filter((node) => !node.unschedulable)
      .map(({ name, labels }) => labels[HOSTNAME] ?? name);
    const lines: Lines = {
      commands: [sh`${kubectl} cordon -- ${names}`, sh`${kubectl} drain ${DRAIN_FLAGS} -- ${names}`],
      rollback: hosts.length > 0 ? [sh`${kubectl} uncordon -l ${`${HOSTNAME} in (${hosts.join()})`}`] : [],
    };
    for (const [name, some] of groupBy(nodes, groupNameOf)) {
      const [like] = some;
      const owner = OWNERS[ownerOf(like)];
      const before = this.#sizes.get(name) ?? 0;
      const zoneCount = unique(
        this.groups.today.get(name)?.map((n) => zoneOf(this.start.workers[n])) ?? [],
      ).length;
      this.#owners.add(ownerOf(like));
      increment(this.#sizes, name, -some.length);
      if (before === some.length) this.#emptied.push(name);
      lines.commands.push(
        ...owner.remove(some, { name, like, zoneCount, size: before - some.length }, shell),
      );
      lines.rollback.push(...owner.resize({ name, like, zoneCount, size: before }, shell));
    }
    const usable = nodes.filter((node) => !node.unschedulable);
    for (const node of usable) increment(this.#ready, instanceTypeOf(node), -1);
    const restored = usable.filter((node) => !OWNERS[ownerOf(node)].takesAnyType).map(instanceTypeOf);
    lines.rollback.push(
      ...unique(restored.filter(isDefined)).map((type) => this.#waitFor(type, readyBefore)),
    );
    return lines;
  }

  /** `kubectl wait` cannot wait for nodes that have yet to register. */
  #waitFor(type: string, counts: Map<string | undefined, number>): Syntax {
    const ready = sh`${this.#shell.kubectl} get nodes -l ${INSTANCE_TYPE}=${type} | grep -c ' Ready '`;
    return sh`until [ "$(${ready})" -ge ${counts.get(type) ?? 0} ]; do sleep 5; done`;
  }
}
