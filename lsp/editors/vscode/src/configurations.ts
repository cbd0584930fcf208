// Switching between the named configurations of stridewise.toml: a status bar item and a picker.

import { commands, type StatusBarItem, window } from "vscode";

interface Configurations {
  names: string[];
  active: string | null;
}

const all = "all configurations";

async function ofActiveFile(): Promise<Configurations | undefined> {
  const uri = window.activeTextEditor?.document.uri.toString();
  if (uri === undefined) return undefined;
  const found = await commands.executeCommand<Configurations | null>("stridewise.listConfigurations", { uri });
  return found?.names.length ? found : undefined;
}

/** Shows the active configuration, and nothing for a file that has none. */
export async function updateStatus(item: StatusBarItem): Promise<void> {
  // The server's commands do not exist while it is starting or stopped.
  const found = await ofActiveFile().catch(() => undefined);
  if (found) {
    item.text = `$(layout) ${found.active ?? all}`;
    item.show();
  } else {
    item.hide();
  }
}

export async function pickConfiguration(): Promise<void> {
  const found = await ofActiveFile();
  if (!found) {
    void window.showInformationMessage("No configuration in stridewise.toml applies to this file.");
    return;
  }
  const picked = await window.showQuickPick([all, ...found.names], { title: "stridewise: show layouts under" });
  if (picked !== undefined) {
    await commands.executeCommand("stridewise.useConfiguration", { name: picked === all ? null : picked });
  }
}
