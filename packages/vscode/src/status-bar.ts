import { type ClusterStatus, SHOW_ADVICE, type Target } from "@nodemix/language-server/protocol";
import { StatusBarAlignment, Uri, window } from "vscode";

/** The cost of one cluster: that of the pool file last looked at. Clusters are never added up. */
export class StatusBar {
  readonly #item = window.createStatusBarItem("total", StatusBarAlignment.Right, 100);
  readonly #listener = window.onDidChangeActiveTextEditor(() => this.#show());
  #clusters: ClusterStatus[] = [];
  #shown: ClusterStatus | undefined;

  constructor() {
    this.#item.name = "nodemix";
    this.#item.command = SHOW_ADVICE;
  }

  /** What a command from the palette or a click acts on. */
  get target(): Target {
    return { uri: this.#shown?.uris[0], cluster: this.#shown?.name };
  }

  update(clusters: ClusterStatus[]): void {
    this.#clusters = clusters;
    this.#show();
  }

  dispose(): void {
    this.#item.dispose();
    this.#listener.dispose();
  }

  #show(): void {
    const clusters = this.#clusters;
    const active = window.activeTextEditor?.document.uri.toString();
    this.#shown =
      clusters.find(({ uris }) => uris.some((uri) => Uri.parse(uri).toString() === active)) ??
      clusters.find(({ name }) => name === this.#shown?.name) ??
      (clusters.length === 1 ? clusters[0] : undefined);
    if (this.#shown) {
      const { stage, text, detail } = this.#shown;
      const icon = stage === "solving" || stage === "first-advice" ? "sync~spin" : "server";
      this.#item.text = `$(${icon}) ${text.replaceAll("$(", "\\$(")}`;
      this.#item.tooltip = detail;
      this.#item.show();
    } else this.#item.hide();
  }
}
