/** From list prices to the user's own, type by type. */
import { canonicalProvider, providerNamed } from "../../catalog/providers.ts";
import { type Catalog, HOURS_PER_MONTH, type InstanceType } from "../../model/catalog.ts";
import { roundMoney } from "../../model/priced-node.ts";
import { globPattern } from "../../model/text.ts";
import type { Applicable, Billing } from "./billing.ts";

/** `m5` for m5.large, `n2` for n2-standard-4, `Dsv5` for Standard_D4s_v5. */
export function familyOf(typeName: string): string {
  const azure = /^Standard_([A-Z]+)[\d-]+([a-z]*)(?:_(.*))?$/.exec(typeName);
  return azure ? azure.slice(1).join("").replaceAll("_", "") : typeName.split(/[.-]/)[0];
}

export function isForProvider({ provider }: Applicable, catalog: Pick<Catalog, "provider">): boolean {
  return provider === undefined || canonicalProvider(provider) === catalog.provider;
}

export function appliesTo(entry: Applicable, catalog: Catalog): (typeName: string) => boolean {
  const patterns = entry.types?.map(globPattern);
  return (name) =>
    isForProvider(entry, catalog) &&
    patterns?.some((pattern) => pattern.test(name) || pattern.test(familyOf(name))) !== false;
}

export function withOwnPrices(catalog: Catalog, billing: Billing): Catalog {
  const { discount = [], price = [], sustainedUse, monthlyCap } = billing;
  if (discount.length + price.length === 0 && !sustainedUse && !monthlyCap) return catalog;
  const firstOf = <T extends Applicable>(entries: T[]): ((type: InstanceType) => T | undefined) => {
    const tests = entries.map((entry) => appliesTo(entry, catalog));
    return ({ name }) => entries.find((_, e) => tests[e](name));
  };
  const [discountOf, overrideOf] = [firstOf(discount), firstOf(price)];
  const isMonthly = providerNamed(catalog.provider).sustainedUse ? sustainedUse : monthlyCap;

  const types = catalog.types.map((type): InstanceType => {
    const { percent = 0, spot = false } = discountOf(type) ?? {};
    const less = (usd: number | null | undefined): number | undefined =>
      usd ? roundMoney(usd * (1 - percent / 100)) : undefined;
    const override = overrideOf(type);
    return {
      ...type,
      hourlyPrice:
        override?.hourly ?? less(isMonthly ? fullMonthPrice(type, catalog) : type.hourlyPrice) ?? null,
      spotHourlyPrice: override?.spotHourly ?? (spot ? less(type.spotHourlyPrice) : type.spotHourlyPrice),
      oneYearHourlyPrice: less(type.oneYearHourlyPrice),
      threeYearHourlyPrice: less(type.threeYearHourlyPrice),
    };
  });
  return { ...catalog, types };
}

/** What an hour comes to on a node that runs all month. */
export function fullMonthPrice(
  { name, hourlyPrice, monthlyPrice }: InstanceType,
  { provider }: Catalog,
): number | null {
  if (hourlyPrice === null) return null;
  if (monthlyPrice) return Math.min(hourlyPrice, monthlyPrice / HOURS_PER_MONTH);
  return hourlyPrice * (1 - (providerNamed(provider).sustainedUse?.get(familyOf(name)) ?? 0));
}
