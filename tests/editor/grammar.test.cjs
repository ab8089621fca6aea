// The TextMate grammar, run by the engine of VS Code.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

test("each part of a line gets its scope", async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => JSON.parse(fs.readFileSync("editors/vscode/usage.tmLanguage.json", "utf8")),
  });
  const grammar = await registry.loadGrammar("source.usage");
  for (const [line, part, scope] of [
    ["USE CASE Sign in // why", "USE CASE", "keyword"],
    ["use case Sign in // why", "Sign in", "entity.name"],
    ["use case Sign in // why", "why", "comment"],
    ["  3a1. Customer: asks if 5 or {amount from Amount}", "3a1", "constant.numeric"],
    ["  3a1. Customer: asks if 5 or {amount from Amount}", "Customer", "entity.name.type"],
    ["  3a1. Customer: asks if 5 or {amount from Amount}", "if 5", "source"],
    ["  3a1. Customer: asks if 5 or {amount from Amount}", "from", "keyword"],
    ["  System: opens http://shop", "shop", "source"],
    ["  extension 3-6a after 2% when not busy: down or out", "2%", "constant.numeric"],
    ["  extension 3-6a after 2% when not busy: down or out", "when", "keyword"],
    ["  extension 3-6a after 2% when not busy: down or out", "or out", "string"],
    ['  small 70%: "a // b"', "// b", "string"],
    ["  small 70%: 100", "100", "constant.numeric"],
    ["requirement R-1: Keeps 3 or more", "3 or", "string"],
  ]) {
    const token = grammar
      .tokenizeLine(line, textmate.INITIAL)
      .tokens.find(({ endIndex }) => endIndex > line.indexOf(part));
    assert.ok(token.scopes.at(-1).startsWith(scope), `${part} in ${line} is ${token.scopes}`);
  }
});
