import { Advise } from "./advise.ts";
import { PricesList } from "./prices/list.ts";
import { SnapshotCommand } from "./snapshot.ts";

export const COMMANDS = { advise: Advise, "prices:list": PricesList, snapshot: SnapshotCommand };
