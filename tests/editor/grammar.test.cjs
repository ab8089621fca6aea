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
    ['  3. do Look at it: book = "a // b"', "Look", "entity.name.function"],
    ['  3. do Look at it: book = "a // b"', "// b", "string"],
    ["  new Book as made", "as", "keyword"],
    ["  new Book as made", "Book", "entity.name.type"],
    ["  New user: signs up", "user", "entity.name.type.actor"],
    ["  Delete job: runs", "Delete", "entity.name.type.actor"],
    ["  Input: arrives", "Input", "entity.name.type.actor"],
    ["  delete book", "delete", "keyword"],
    ["  input remark: text", "text", "constant.language"],
    ["  number: number // carried", "number //", "constant.language"],
    ["class Book: up to 3", "to", "keyword"],
    ["  eventually 5s", "5s", "constant.numeric"],
    ["  System: shows {n into book.number}", "into", "keyword"],
    ["  System: shows {n = sum(x.n for x in Book) ± 1}", "for", "keyword"],
    ["  System: shows {n = sum(x.n for x in Book) ± 1}", "±", "keyword.operator"],
    ['  coded: pattern("a{2} // b")', "// b", "string"],
    ["requirement R-1: Keeps 3 or more", "3 or", "string"],
    ["  interrupts: every 1.5 d when running", "interrupts", "keyword"],
    ["  interrupts: every 1.5 d when running", "every", "keyword"],
    ["  interrupts: every 1.5 d when running", "d when", "constant.numeric"],
    ["  interrupts: every 1.5 d when running", "when", "keyword"],
    ["  interrupts: 1% when every", "every", "source"],
    ["  priority: 2", "priority", "keyword"],
    ["  during: Give a bolus // why", "a bolus", "entity.name.function"],
    ["  2. parallel", "parallel", "keyword"],
    ["    takes hours * 1h // see: the log", "takes", "keyword"],
    ["    costs 7 div 2", "div", "keyword"],
    ["    severity critical", "critical", "constant.language"],
    ["  Parallel port: sends a byte", "Parallel", "entity.name.type.actor"],
    ["  Severity: rises", "Severity", "entity.name.type.actor"],
    ["  costs = 3", "costs", "variable"],
  ]) {
    const token = grammar
      .tokenizeLine(line, textmate.INITIAL)
      .tokens.find(({ endIndex }) => endIndex > line.indexOf(part));
    assert.ok(token.scopes.at(-1).startsWith(scope), `${part} in ${line} is ${token.scopes}`);
  }
});
