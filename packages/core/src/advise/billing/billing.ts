/** How the invoice differs from list prices. Each option is the flag of the same name; docs/billing.md explains them. */
import type { CapacityType } from "../../model/node.ts";

/** Where an entry applies. Without `types`, to all of them. */
export interface Applicable {
  provider?: string;
  /** Names, globs or families. */
  types?: string[];
}

export interface Discount extends Applicable {
  percent: number;
  /** Whether it also applies to spot prices. */
  spot?: boolean;
}

export interface PriceOverride extends Applicable {
  hourly?: number;
  spotHourly?: number;
}

export interface Quota extends Applicable {
  nodes?: number;
  vcpus?: number;
  capacityType?: CapacityType;
}

/** So many nodes of one type, each for `hourly`. */
export interface Reservation extends Pick<Applicable, "provider"> {
  type: string;
  count: number;
  hourly: number;
}

/** `hourly` buys on-demand usage at `percent` off. */
export interface SavingsPlan extends Applicable {
  hourly: number;
  percent: number;
}

/** Cores and memory of one family, together for `hourly`. Without `memoryGib`, the cores come with their memory. */
export interface CommittedUse extends Pick<Applicable, "provider"> {
  family: string;
  vcpus: number;
  memoryGib?: number;
  hourly: number;
}

export interface Billing {
  /** The first that applies to a type counts. */
  discount?: Discount[];
  price?: PriceOverride[];
  sustainedUse?: boolean;
  monthlyCap?: boolean;
  /** USD for each node and hour. */
  nodeFee?: number;
  rootDisk?: { gib: number; gibMonthly: number };
  /** USD an hour. */
  controlPlaneFee?: number;
  /** `percent` off the part of a month's spend on nodes that is above `monthly`. */
  volumeTier?: { monthly: number; percent: number }[];
  quota?: Quota[];
  reserved?: Reservation[];
  committedUse?: CommittedUse[];
  savingsPlan?: SavingsPlan[];
  /** How long on-demand capacity stands in for an interrupted spot node. */
  interruptionHours?: number;
}
