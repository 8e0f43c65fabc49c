/** Between the editor's URIs and positions, and the core's paths and offsets. */
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Position, Range, TextDocuments } from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";

export function pathOf(uri: string): string | undefined {
  try {
    return fileURLToPath(uri);
  } catch {
    return undefined;
  }
}

export class Documents {
  constructor(private readonly open: TextDocuments<TextDocument>) {}

  buffers(): Map<string, string> {
    return new Map(
      this.open.all().flatMap((document): [string, string][] => {
        const path = pathOf(document.uri);
        return path ? [[path, document.getText()]] : [];
      }),
    );
  }

  /** Editors spell the same path in different ways, so an open file goes by the editor's own URI. */
  uriOf(path: string): string {
    return this.#opened(path)?.uri ?? pathToFileURL(path).href;
  }

  versionAt(uri: string): number | undefined {
    return this.open.get(uri)?.version;
  }

  /** For offsets into `checkedText`, which is older than the buffer while that is half typed. */
  positions(path: string, checkedText: string): Positions {
    return new Positions(checkedText, this.#opened(path) ?? TextDocument.create("", "yaml", 0, checkedText));
  }

  #opened(path: string): TextDocument | undefined {
    return this.open.all().find(({ uri }) => pathOf(uri) === path);
  }
}

/** Takes all that differs between the two texts for one edit, and moves what follows it. */
export class Positions {
  readonly #editStart: number;
  readonly #sameAtEnd: number;

  constructor(
    private readonly checked: string,
    readonly document: TextDocument,
  ) {
    const now = document.getText();
    const shorter = Math.min(checked.length, now.length);
    let [start, end] = [now === checked ? shorter : 0, 0];
    while (start < shorter && checked[start] === now[start]) start++;
    while (end < shorter - start && checked.at(-1 - end) === now.at(-1 - end)) end++;
    [this.#editStart, this.#sameAtEnd] = [start, end];
  }

  positionAt(offset: number): Position {
    return this.document.positionAt(this.#moved(offset, this.checked.length, this.document.getText().length));
  }

  rangeOf({ start, end }: { start: number; end: number }): Range {
    return { start: this.positionAt(start), end: this.positionAt(end) };
  }

  offsetAt(position: Position): number {
    return this.#moved(this.document.offsetAt(position), this.document.getText().length, this.checked.length);
  }

  #moved(offset: number, fromLength: number, toLength: number): number {
    if (offset <= this.#editStart) return offset;
    return offset >= fromLength - this.#sameAtEnd
      ? offset + toLength - fromLength
      : Math.min(offset, toLength - this.#sameAtEnd);
  }
}
