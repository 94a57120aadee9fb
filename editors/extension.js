// Starts `remit lsp`. The server itself asks to be told of catalogues, and of files that change on disk.

const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;
let restarting = Promise.resolve();

function program() {
  const setting = vscode.workspace.getConfiguration("remit").get("path") || "remit";
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  return folder && /[\\/]/.test(setting) ? path.resolve(folder, setting) : setting;
}

async function start() {
  if (!vscode.workspace.isTrusted) return; // The folder's own settings choose the program.
  const command = program();
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "remit", scheme }));
  client = new LanguageClient("remit", "Remit", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    const advice = `Could not start "${command} lsp". Install Remit with its "lsp" extra, or set remit.path.`;
    vscode.window.showErrorMessage(advice, "Open Settings").then((chosen) => {
      if (chosen) vscode.commands.executeCommand("workbench.action.openSettings", "remit.path");
    });
  }
}

async function stop() {
  if (client?.isRunning()) await client.dispose();
  client = undefined;
}

function restart() {
  restarting = restarting.then(stop).then(start, start);
  return restarting;
}

function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("remit.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("remit.path") && restart()),
  );
  return restart();
}

module.exports = { activate, deactivate: stop };
