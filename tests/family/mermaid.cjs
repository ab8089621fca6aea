// Draws each diagram on standard input, and prints the text in it. jsdom cannot measure, so all text has one size.
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { JSDOM } = require("jsdom");

async function main() {
  const { window } = new JSDOM("");
  const { document, CSSStyleSheet } = window;
  Object.assign(globalThis, { window, document, CSSStyleSheet });
  window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 10, height: 10 });
  const { default: mermaid } = await import(pathToFileURL(require.resolve("mermaid")).href);
  for (const diagram of readFileSync(0, "utf8").split("\0")) {
    document.body.innerHTML = (await mermaid.render("diagram", diagram)).svg;
    for (const text of document.querySelectorAll("text")) console.log(text.textContent);
  }
}

main();
