/** The commands for editors that have no extension: advice opens as a file, and a choice is a message with buttons. */
import { mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Connection } from "vscode-languageserver";
import { adviceMarkdown } from "./features/advice.ts";
import { useWorkloads, workloadChoices } from "./features/workload-sources.ts";
import type { View } from "./workspace.ts";

export async function showAdvice(connection: Connection, view: View): Promise<void> {
  await view.session.idle();
  const file = join(await mkdtemp(join(tmpdir(), "nodemix-")), "advice.md");
  await writeFile(file, adviceMarkdown(view));
  await connection.window.showDocument({ uri: pathToFileURL(file).href, takeFocus: true });
}

export async function chooseWorkloads(connection: Connection, view: View, isTrusted: boolean): Promise<void> {
  const choices = await workloadChoices(view, isTrusted);
  const actions = choices.map(({ label, description }) => ({ title: `${label} (${description})` }));
  const picked = await connection.window.showInformationMessage(
    "Which workloads should these pools hold?",
    ...actions,
  );
  const choice = choices[actions.findIndex(({ title }) => title === picked?.title)];
  if (choice) await useWorkloads(view, choice.source, isTrusted);
}
