// Starts `usecast lsp`, from the PATH, for .usage files.
const { LanguageClient } = require("vscode-languageclient/node");

const client = new LanguageClient("usecast", { command: "usecast", args: ["lsp"] }, { documentSelector: ["usage"] });

exports.activate = () => client.start();
exports.deactivate = () => client.stop();
