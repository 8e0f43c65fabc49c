/** What a migration needs of whoever starts and ends nodes. */

import type { OwnerName } from "../../model/migration.ts";
import type { Node } from "../../model/node.ts";
import type { NameRule } from "../../pools/edit/names.ts";
import type { Group as Definition } from "../../pools/emit/groups.ts";
import type { Syntax } from "./shell.ts";

/** The owner's pool that some new nodes join. Its zones are as nodes are labelled. */
export interface Group extends Definition {
  owner: OwnerName;
  like: Node | undefined;
  isNew: boolean;
}

/** The nodes that one stage adds to one group. */
export interface Batch {
  /** Tells it from any other. */
  id: string;
  count: number;
}

export interface Shell {
  /** With the flags that choose the cluster. */
  kubectl: Syntax;
  region: string | undefined;
  /** What only the operator knows. The command fails if it is not set. */
  variable(name: string, meaning: string): Syntax;
}

/** One of today's pools, or a new one. */
export interface Sized {
  name: string;
  /** One of its nodes, or the one that they are modelled on. */
  like: Node | undefined;
  zoneCount: number;
  size: number;
}

export interface Owner {
  names: NameRule;
  /** A pool has one zone, or else the same count in each. */
  isZonal?: boolean;
  /** One pool holds nodes of any type, so none is created and `create` launches the nodes. */
  takesAnyType?: boolean;
  /** What the operator must know before running its commands. */
  note?: string;
  /** Creates the pool with these nodes, or launches them in one that `takesAnyType`. */
  create(group: Group, batch: Batch, shell: Shell): Syntax[];
  /** Undoes `create`, once the nodes are drained. */
  discard(group: Group, batch: Batch, shell: Shell): Syntax[];
  resize(pool: Sized, shell: Shell): Syntax[];
  /** Ends these drained nodes and no others, and leaves the pool at its size. */
  remove(nodes: Node[], pool: Sized, shell: Shell): Syntax[];
}
