// Draws the diagrams on its standard input, which NUL separates, and prints the text in them.
import { log } from "node:console";
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

const { window } = new JSDOM("");
const { document, CSSStyleSheet } = window;
Object.assign(globalThis, { window, document, CSSStyleSheet });
// jsdom cannot measure, so all text has one size.
window.SVGElement.prototype.getBBox = () => ({ x: 0, y: 0, width: 10, height: 10 });

// Mermaid looks for the window as it loads.
const { default: mermaid } = await import("mermaid");
for (const text of readFileSync(0, "utf8").split("\0")) {
  document.body.innerHTML = (await mermaid.render("diagram", text)).svg;
  for (const each of document.querySelectorAll("text")) log(each.textContent);
}
