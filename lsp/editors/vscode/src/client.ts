// The connection to `stridewise lsp`: which files it sees, and the settings it is given.

import { ColorThemeKind, MarkdownString, window, workspace } from "vscode";
import { LanguageClient, type LanguageClientOptions } from "vscode-languageclient/node";

const languages = ["stridewise", "python", "c", "cpp", "cuda-cpp", "FortranFreeForm"];

/** The server's settings, from the editor's. */
export function serverSettings(): Record<string, unknown> {
  const settings = workspace.getConfiguration("stridewise");
  const light = [ColorThemeKind.Light, ColorThemeKind.HighContrastLight].includes(window.activeColorTheme.kind);
  const theme = light ? "light" : "dark";
  return {
    configuration: settings.get("configuration"),
    hints: settings.get("hints"),
    inlayHintLength: settings.get("inlayHintLength"),
    pictures: settings.get("pictures") ? theme : "off",
    commandLinks: true,
  };
}

export function createClient(binary: string): LanguageClient {
  const options: LanguageClientOptions = {
    documentSelector: [
      ...languages.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
      // The server's notebook sync sends the cells' text. This gives them hovers, inlay hints and fixes.
      { language: "python", scheme: "vscode-notebook-cell" },
      // VS Code knows no Fortran unless another extension teaches it.
      { scheme: "file", pattern: "**/*.{cuf,CUF}" },
    ],
    initializationOptions: serverSettings,
    middleware: {
      async provideHover(document, position, token, next) {
        const hover = await next(document, position, token);
        for (const part of hover?.contents ?? []) {
          if (part instanceof MarkdownString) {
            part.isTrusted = { enabledCommands: ["stridewise.explore", "stridewise.run"] };
          }
        }
        return hover;
      },
    },
  };
  return new LanguageClient("stridewise", "stridewise", { command: binary, args: ["lsp"] }, options);
}
