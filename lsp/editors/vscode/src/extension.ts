// Starts the server, and connects the editor's commands and settings to it.

import { commands, type ExtensionContext, StatusBarAlignment, window, workspace } from "vscode";
import { DidChangeConfigurationNotification, type LanguageClient } from "vscode-languageclient/node";

import { findBinary } from "./binary";
import { createClient, serverSettings } from "./client";
import { pickConfiguration, updateStatus } from "./configurations";

let client: LanguageClient | undefined;

async function restart(): Promise<void> {
  await deactivate();
  try {
    client = createClient(findBinary());
    await client.start();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    void window.showErrorMessage(message, "Open settings").then((choice) => {
      if (choice) void commands.executeCommand("workbench.action.openSettings", "stridewise.path");
    });
  }
}

async function sendSettings(): Promise<void> {
  if (!client?.isRunning()) return;
  const settings = { stridewise: serverSettings() };
  await client.sendNotification(DidChangeConfigurationNotification.type, { settings });
}

async function atCursor(command: string): Promise<void> {
  const editor = window.activeTextEditor;
  if (!editor) return;
  const { line, character } = editor.selection.active;
  await commands.executeCommand(command, { uri: editor.document.uri.toString(), position: { line, character } });
}

export async function activate(context: ExtensionContext): Promise<void> {
  const status = window.createStatusBarItem("configuration", StatusBarAlignment.Right);
  status.name = status.tooltip = "stridewise configuration";
  status.command = "stridewise.pickConfiguration";
  const refresh = () => updateStatus(status);

  context.subscriptions.push(
    status,
    commands.registerCommand("stridewise.exploreHere", () => atCursor("stridewise.explore")),
    commands.registerCommand("stridewise.runHere", () => atCursor("stridewise.run")),
    commands.registerCommand("stridewise.pickConfiguration", () => pickConfiguration().then(refresh)),
    commands.registerCommand("stridewise.restart", () => restart().then(refresh)),
    window.onDidChangeActiveTextEditor(refresh),
    window.onDidChangeActiveColorTheme(sendSettings),
    workspace.onDidGrantWorkspaceTrust(() => restart().then(refresh)),
    workspace.onDidChangeConfiguration(async (change) => {
      if (!change.affectsConfiguration("stridewise")) return;
      await (change.affectsConfiguration("stridewise.path") ? restart() : sendSettings());
      await refresh();
    }),
  );
  await restart();
  await refresh();
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) await stopping.dispose();
}
