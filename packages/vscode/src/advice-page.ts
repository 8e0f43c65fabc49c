import { ADVICE, type Target } from "@nodemix/language-server/protocol";
import { commands, EventEmitter, Uri, workspace } from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

const PAGE = Uri.parse("nodemix:/nodemix advice.md");

/** The full advice, as a Markdown preview that follows each edit. */
export class AdvicePage {
  readonly #changes = new EventEmitter<Uri>();
  readonly #provider = workspace.registerTextDocumentContentProvider(PAGE.scheme, {
    onDidChange: this.#changes.event,
    provideTextDocumentContent: () => this.client.sendRequest<string>(ADVICE, this.#target),
  });
  #target: Target = {};

  constructor(private readonly client: LanguageClient) {}

  async show(target: Target): Promise<void> {
    this.#target = target;
    this.refresh();
    await commands.executeCommand("markdown.showPreviewToSide", PAGE);
  }

  refresh(): void {
    this.#changes.fire(PAGE);
  }

  dispose(): void {
    this.#provider.dispose();
    this.#changes.dispose();
  }
}
