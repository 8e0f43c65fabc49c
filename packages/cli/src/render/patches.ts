import { dump } from "js-yaml";
import { YAML_STYLE } from "./data.ts";

/** One YAML document for each. */
export function patchDocuments(patches: object[]): string[] {
  return patches.map((patch) => `---\n${dump(patch, YAML_STYLE)}`);
}
