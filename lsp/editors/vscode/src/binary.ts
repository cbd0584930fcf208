// Finds the stridewise binary.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { workspace } from "vscode";

const windows = process.platform === "win32";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function searchFolders(): string[] {
  // A binary in the opened folder is that repository's code, so it runs only once the user trusts the folder.
  const opened = workspace.isTrusted ? (workspace.workspaceFolders ?? []) : [];
  const environments = [
    process.env.VIRTUAL_ENV,
    process.env.CONDA_PREFIX,
    ...opened.map((folder) => join(folder.uri.fsPath, ".venv")),
  ];
  return [
    ...environments.flatMap((root) => (root ? [join(root, windows ? "Scripts" : "bin")] : [])),
    ...(process.env.PATH ?? "").split(delimiter),
    join(homedir(), ".cargo", "bin"),
    join(homedir(), ".local", "bin"),
  ].filter((folder) => isAbsolute(folder));
}

/** The path of the binary. Throws an error that says what to do if there is none. */
export function findBinary(): string {
  const stated = workspace.getConfiguration("stridewise").get("path", "").replace(/^~(?=[/\\])/, homedir());
  if (stated) {
    if (isAbsolute(stated) && isProgram(stated)) return stated;
    throw new Error(`stridewise.path is "${stated}", which is not the full path of a program.`);
  }
  const name = windows ? "stridewise.exe" : "stridewise";
  const found = searchFolders().map((folder) => join(folder, name)).find(isProgram);
  if (found) return found;
  throw new Error("The stridewise binary was not found. Put it on PATH, or set stridewise.path.");
}
