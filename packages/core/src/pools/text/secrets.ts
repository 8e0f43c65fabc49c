/** Finds the lines of a file that a patch should not show. */
import { isMap, isPair, LineCounter, parseDocument, visit } from "yaml";
import { countLineEnds } from "../../model/text.ts";
import { splitDocuments } from "../../read/pool-documents.ts";
import { mask } from "./expressions.ts";

/** What is private may hold a secret. Neither is shown unless git needs the line. */
export type Secrecy = "secret" | "private";

const PRIVATE_KEY =
  /^(command|args|data|binaryData|userData|\w+BootstrapCommands?|\w+KubeadmCommands)$|password$|token$/i;
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** By line, counted from 0. Only the documents that are asked about are parsed. */
export function secrecyIn(text: string): (line: number) => Secrecy | undefined {
  let next = 0;
  const documents = splitDocuments(text).map(
    (piece): { piece: string; start: number; lines?: Map<number, Secrecy> } => {
      const start = next;
      next += countLineEnds(piece);
      return { piece, start };
    },
  );
  return (line) => {
    const document = documents.findLast(({ start }) => start <= line) ?? documents[0];
    document.lines ??= secretLines(document.piece);
    return document.lines.get(line - document.start);
  };
}

function secretLines(text: string): Map<number, Secrecy> {
  const lines = new Map<number, Secrecy>();
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line - 1;
  visit(parseDocument(mask(text), { lineCounter, uniqueKeys: false, prettyErrors: false }), {
    Scalar(role, { range, source = "" }, ancestors) {
      const secrecy = role !== "key" && source !== "" && secrecyOf(source, ancestors);
      if (!range || !secrecy) return;
      for (let line = lineAt(range[0]); line <= lineAt(range[1] - 1); line++)
        if (lines.get(line) !== "secret") lines.set(line, secrecy);
    },
  });
  return lines;
}

function secrecyOf(value: string, ancestors: readonly unknown[]): Secrecy | undefined {
  const keys = ancestors.filter(isPair).map(({ key }) => String(key));
  const isInSecret = ancestors.some((each) => isMap(each) && each.get("kind") === "Secret");
  const isSecret =
    (keys.at(-1) === "value" && keys.at(-2) === "env") ||
    (isInSecret && keys.some((key) => ["data", "stringData", LAST_APPLIED].includes(key))) ||
    (keys.at(-1) === LAST_APPLIED && value.includes('"env":['));
  if (isSecret) return "secret";
  return keys.some((key) => PRIVATE_KEY.test(key)) ? "private" : undefined;
}
