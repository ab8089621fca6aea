// The built manual is whole, needs no network, and its search finds the guides. `.ci/manual` builds it first.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const vm = require("node:vm");

const DOCS = path.join(__dirname, "../../docs");
const BOOK = path.join(__dirname, "../../target/book");

function filesIn(folder, ending) {
  return fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(ending));
}

/** The book's scripts have a hash in their names. */
function script(prefix) {
  const name = fs.readdirSync(BOOK).find((name) => name.startsWith(prefix));
  assert.ok(name, `the book has no script ${prefix}*`);
  return path.join(BOOK, name);
}

/** The pages that the book's own search gives for a query, best first. */
function search(query) {
  const window = { search: {} };
  vm.runInNewContext(fs.readFileSync(script("searchindex"), "utf8"), { window });
  const { index, search_options, doc_urls } = window.search;
  const hits = require(script("elasticlunr")).Index.load(index).search(query, search_options);
  return hits.map((hit) => doc_urls[hit.ref].split("#")[0]);
}

test("every page is in SUMMARY.md", () => {
  const summary = fs.readFileSync(path.join(DOCS, "SUMMARY.md"), "utf8");
  const unlisted = filesIn(DOCS, ".md").filter((page) => page !== "SUMMARY.md" && !summary.includes(`](${page})`));
  assert.deepEqual(unlisted, []);
});

test("every link and resource is a file of the book", () => {
  const broken = [];
  for (const page of filesIn(BOOK, ".html")) {
    const html = fs.readFileSync(path.join(BOOK, page), "utf8");
    for (const [, target] of html.matchAll(/<(?:a|img|link|script)\b[^>]* (?:href|src)="([^"#]+)/g)) {
      const file = path.join(BOOK, path.dirname(page), target);
      if (!file.startsWith(BOOK) || !fs.existsSync(file)) broken.push(`${page}: ${target}`);
    }
  }
  assert.deepEqual(broken, []);
});

for (const [query, guide] of [
  ["certify release", "guides/certify-a-release.html"],
  ["learn weights log", "guides/learn-weights-from-a-log.html"],
  ["rare event", "guides/test-a-rare-event.html"],
]) {
  test(`a search for "${query}" finds its guide first`, () => assert.equal(search(query)[0], guide));
}
