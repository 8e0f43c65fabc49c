/** The catalog, from which to pin or exclude a type. */
import type { Fleet, InstanceType } from "@nodemix/core";
import { typeFilter } from "@nodemix/core/catalog/candidates";
import { increment, sortBy } from "@nodemix/core/model/collections";
import { GIB } from "@nodemix/core/model/quantity";
import { STYLES } from "../line.ts";
import { costColumn, countColumn, memoryColumn } from "./columns.ts";
import type { Subject, Table } from "./page.ts";

type TypeRow = InstanceType & { state: "" | "pinned" | "excluded" };

export function typesTable({ advice, catalog, flags }: Subject): Table<TypeRow> {
  const [planned, today] = [advice.plan, advice.current].map(nodesByType);
  const isPinned = typeFilter({ types: flags.types ?? [] });
  const isAdmitted = typeFilter({ excludeTypes: flags["exclude-types"] });
  const rows = catalog.types.map(
    (type): TypeRow => ({
      ...type,
      state: !isAdmitted(type.name) ? "excluded" : isPinned(type.name) ? "pinned" : "",
    }),
  );
  return {
    rows: sortBy(rows, ({ name, state }) =>
      [planned.has(name), state, today.has(name), true].findIndex(Boolean),
    ),
    columns: [
      { title: "TYPE", text: ({ name }) => name },
      { title: "ARCH", text: ({ arch }) => arch, rank: 1 },
      countColumn("VCPU", ({ vcpu }) => vcpu),
      memoryColumn(({ memoryGib }) => memoryGib * GIB),
      costColumn(({ hourlyPrice }) => hourlyPrice),
      { ...countColumn("TODAY", ({ name }: TypeRow) => today.get(name) ?? null), rank: 2 },
      countColumn("PLAN", ({ name }) => planned.get(name) ?? null),
      { title: "STATE", text: ({ state }) => state },
      { title: "GPU", text: ({ gpuModel }) => gpuModel ?? "", rank: 3 },
    ],
    styleOf: ({ name, state }) =>
      planned.has(name)
        ? STYLES.good
        : { "": undefined, pinned: STYLES.caution, excluded: STYLES.bad }[state],
    typeOf: ({ name }) => name,
  };
}

function nodesByType(fleet: Fleet | null): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { instanceType, count } of fleet?.pools ?? []) increment(counts, instanceType, count);
  return counts;
}
