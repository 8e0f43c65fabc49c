import { execFile } from "node:child_process";
import { dirname, resolve } from "node:path";
import { promisify } from "node:util";
import { codeOf, ExternalError, messageOf } from "../model/errors.ts";
import { parseDocuments } from "./documents.ts";
import { valueAt } from "./objects.ts";
import { readTextFile } from "./text-file.ts";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export async function renderKustomization(folder: string): Promise<string> {
  try {
    // An absolute path cannot be mistaken for a flag or a remote repository.
    const { stdout } = await promisify(execFile)("kubectl", ["kustomize", resolve(folder)], {
      maxBuffer: 2 ** 29,
    });
    return stdout;
  } catch (error) {
    if (codeOf(error) === "ENOENT") {
      throw new ExternalError(
        `${folder} has a kustomization, and kubectl is not on PATH. Install kubectl, or pipe the rendered manifests to -f -.`,
      );
    }
    const cause = String(valueAt(error, "stderr") || messageOf(error)).trim();
    throw new ExternalError(`${folder}: kubectl kustomize failed: ${withoutQuotedInput(cause)}`);
  }
}

/** kustomize quotes the literals, patches and objects that it cannot use, secrets and all. */
function withoutQuotedInput(message: string): string {
  return message.replace(
    /(\[|\{|invalid literal source|invalid utf8 bytes|cannot unmarshal !!|unknown anchor|: line \d+: key).*/s,
    "…",
  );
}

/** Absolute paths of the bases, components and files that a kustomization pulls in. */
export async function includedBy(file: string): Promise<string[]> {
  const [kustomization] = parseDocuments(await readTextFile(file), file);
  return ["resources", "bases", "components"]
    .flatMap((field) => valueAt(kustomization, field))
    .filter((entry) => typeof entry === "string")
    .map((entry) => resolve(dirname(file), entry));
}
