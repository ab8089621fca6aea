// `usecast lsp` over its standard streams, with the JSON-RPC and text libraries of VS Code as its client.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { EventEmitter, on, once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const rpc = require("vscode-jsonrpc/node");
const { TextDocument } = require("vscode-languageserver-textdocument");

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "usecast é "));
const server = spawn(process.env.USECAST, ["lsp"], { stdio: ["pipe", "pipe", "inherit"] });
const client = rpc.createMessageConnection(server.stdout, server.stdin);
const published = new EventEmitter();

before(async () => {
  client.onNotification("textDocument/publishDiagnostics", (found) => published.emit(found.uri, found.diagnostics));
  client.listen();
  const capabilities = { textDocument: { completion: { completionItem: { snippetSupport: true } } } };
  await client.sendRequest("initialize", { processId: null, rootUri: null, capabilities });
  await client.sendNotification("initialized", {});
});

after(async () => {
  await client.sendRequest("shutdown");
  await client.sendNotification("exit");
  assert.deepEqual(await once(server, "exit"), [0, null]);
  client.dispose();
  fs.rmSync(folder, { recursive: true });
});

/** Opens a text, and waits for diagnostics that are `wanted`. */
async function open(name, text, wanted = () => true) {
  const uri = pathToFileURL(path.join(folder, name)).href;
  const document = TextDocument.create(uri, "usage", 1, text);
  const reports = on(published, uri, { signal: AbortSignal.timeout(20000) });
  await client.sendNotification("textDocument/didOpen", {
    textDocument: { uri, languageId: "usage", version: 1, text },
  });
  const ask = (method, more) => client.sendRequest(`textDocument/${method}`, { textDocument: { uri }, ...more });
  const at = (method, before, more) =>
    ask(method, { position: document.positionAt(text.indexOf(before) + before.length), ...more });
  for await (const [diagnostics] of reports) if (wanted(diagnostics)) return { uri, document, diagnostics, ask, at };
}

test("a half-typed file gets diagnostics, completion and an outline", async () => {
  const text =
    "actor User\npool Size\n  big: 9\nend\nuse case Pay\n  1. User: pays {x from \n  2. do \n  goto \n  ext\nend\nuse case Shop\n  do Pay\nend\nuse case Log in\n  either 5";
  const { diagnostics, ask, at } = await open("half.usage", text);
  assert.ok([5, 6, 7, 14].every((line) => diagnostics.some(({ range }) => range.start.line === line)));
  const labels = async (before) => (await at("completion", before)).map(({ label }) => label);
  assert.deepEqual(await labels("{x from "), ["Size"]);
  assert.deepEqual(await labels("2. do "), ["Log in"]);
  assert.deepEqual(await labels("goto "), ["1", "2"]);
  const extension = (await at("completion", "  ext")).find(({ label }) => label === "extension");
  assert.match(
    extension.textEdit.newText,
    /^extension \$\{1\|1a,2a\|\} \$\{2:5%\}.*\n {2}\$\{4\|User,System,Given\|\}: /,
  );
  assert.deepEqual(
    (await ask("documentSymbol")).map(({ name }) => name),
    ["User", "Size", "Pay", "Shop", "Log in"],
  );
  assert.equal(await ask("formatting", { options: { tabSize: 2, insertSpaces: true } }), null);
});

test("every prefix of a model can be asked about", async () => {
  for (const [file, stride] of [
    ["models/library.usage", 41],
    ["tests/editor/shelf.usage", 7],
  ]) {
    const whole = fs.readFileSync(file, "utf8");
    for (let length = 0; length < whole.length; length += stride) {
      const { document, ask } = await open("prefix.usage", whole.slice(0, length));
      const position = document.positionAt(length);
      for (const method of ["completion", "definition", "documentSymbol"])
        assert.ok(Array.isArray(await ask(method, { position })));
    }
  }
});

test("positions count UTF-16 units, past characters outside the basic plane", async () => {
  const text =
    "actor 🧑‍🚀 Pilot\r\ndata 𝑥: 0..3 = 1\r\nsession\r\nmaybe 25%: 🚀\r\n🧑‍🚀 Pilot: sends 🚀🚀 {𝑥} and {y = 𝑥}\r\nend\r\nSystem: ends\r\nend\r\n";
  const faulty = await open("faulty.usage", text.replace("y = 𝑥", "y = nothing"));
  assert.deepEqual(
    faulty.diagnostics.map(({ range }) => faulty.document.getText(range)),
    ["nothing"],
  );
  const { uri, document, ask, at } = await open("wide.usage", text);
  assert.deepEqual(
    (await at("definition", "{y = ")).map(({ range }) => range),
    [{ start: { line: 1, character: 5 }, end: { line: 1, character: 7 } }],
  );
  const renamed = await at("rename", "🚀🚀 {", { newName: "fuel" });
  assert.equal(TextDocument.applyEdits(document, renamed.changes[uri]), text.replaceAll("𝑥", "fuel"));
  await assert.rejects(at("rename", "🚀🚀 {", { newName: "two words" }), /one word/);
  const range = { start: { line: 0, character: 0 }, end: { line: 99, character: 0 } };
  let hints = [];
  for (let tries = 0; !hints.length && tries < 5000; tries++) hints = await ask("inlayHint", { range });
  assert.deepEqual(
    hints.map(({ label, position }) => [label, position]),
    [["→ 25%", { line: 3, character: 13 }]],
  );
  assert.match((await at("hover", "sends")).contents.value, /^0\.25 visits in a use.* 25% of uses/);
  const tidy = text
    .replace("maybe", "  maybe")
    .replace("\n🧑", "\n    🧑")
    .replace("end\r\nSystem", "  end\r\n  System")
    .replace("session", "\r\nsession");
  assert.equal(TextDocument.applyEdits(document, await ask("formatting", { options: {} })), tidy);
});

test("an included file is part of its model, and an error found by running is reported", async () => {
  fs.writeFileSync(path.join(folder, "cast.usage"), "actor User\ndata n: 0..1 = 0\n");
  const text = 'include "cast.usage"\nsession\n  User: counts\n  set n = n + 2\nend\n';
  const { uri, diagnostics, at } = await open("main.usage", text, (found) => found.length);
  assert.equal(diagnostics[0].range.start.line, 3);
  const cast = pathToFileURL(path.join(fs.realpathSync(folder), "cast.usage")).href;
  assert.deepEqual(Object.keys((await at("rename", "  Us", { newName: "Clerk" })).changes).sort(), [cast, uri]);
  assert.deepEqual((await open("cast.usage", "actor User\ndata n: 0..2 = 0\n")).diagnostics, []);
});

test("a sheet that changes on disk is noticed, though the client says nothing", async () => {
  const sheet = path.join(folder, "names.csv");
  fs.writeFileSync(sheet, "surname\nAnn\n");
  const text = 'actor A\npool P\n  x: column("names.csv", "name")\nend\nsession\nA: is {n from P}\nSystem: nods\nend\n';
  const { uri, diagnostics } = await open("sheet.usage", text);
  assert.match(diagnostics[0].message, /has no column `name`/);
  const next = once(published, uri, { signal: AbortSignal.timeout(20000) });
  fs.writeFileSync(sheet, "name\nAnn\n");
  assert.deepEqual(await next, [[]]);
});

test("a `during:` line names its use case", async () => {
  const text = fs.readFileSync(path.join(__dirname, "ward.usage"), "utf8");
  const { uri, document, diagnostics, ask, at } = await open("ward.usage", text);
  assert.deepEqual(diagnostics, []);
  const [{ range }] = await at("definition", "during: Re");
  assert.equal(document.offsetAt(range.start), text.indexOf("Rest"));
  const renamed = await at("rename", "during: Re", { newName: "Night shift" });
  assert.equal(TextDocument.applyEdits(document, renamed.changes[uri]), text.replaceAll("Rest", "Night shift"));
  assert.deepEqual(
    (await at("completion", "during: ")).map(({ label }) => label),
    ["Rest", "Chart", "Call"],
  );
  assert.equal((await ask("documentSymbol")).find(({ name }) => name === "Call").detail, "interrupt");
});
