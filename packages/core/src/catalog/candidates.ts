import type { Catalog, InstanceType } from "../model/catalog.ts";
import { InputError } from "../model/errors.ts";
import { didYouMean, globPattern } from "../model/text.ts";

export interface TypeGlobs {
  types?: string[];
  excludeTypes?: string[];
}

/** Whether `--types` and `--exclude-types` let a type through. */
export function typeFilter({ types, excludeTypes = [] }: TypeGlobs): (name: string) => boolean {
  const [included, excluded] = [types?.map(globPattern), excludeTypes.map(globPattern)];
  return (name) =>
    included?.some((pattern) => pattern.test(name)) !== false &&
    !excluded.some((pattern) => pattern.test(name));
}

export function candidateTypes(catalog: Catalog, options: TypeGlobs): InstanceType[] {
  for (const glob of options.types ?? []) {
    const pattern = globPattern(glob);
    if (!catalog.types.some(({ name }) => pattern.test(name))) throw unknownType("--types", glob, catalog);
  }
  const isCandidate = typeFilter(options);
  const candidates = catalog.types.filter(({ name }) => isCandidate(name));
  if (candidates.length === 0)
    throw new InputError("--exclude-types leaves no instance type. Exclude fewer.");
  return candidates;
}

export function typeNamed(name: string, flag: string, catalog: Catalog): InstanceType {
  const type = catalog.types.find((each) => each.name.toLowerCase() === name.toLowerCase());
  if (!type) throw unknownType(flag, name, catalog);
  return type;
}

function unknownType(flag: string, name: string, { types, provider, region, source }: Catalog): InputError {
  const hint = didYouMean(
    name,
    types.map((type) => type.name),
  );
  const where = [provider, region].filter(Boolean).join(" ") || source;
  return new InputError(
    `${flag}: "${name}" matches no instance type in ${where}.${hint} "kubectl nodemix prices list" shows them all.`,
  );
}
