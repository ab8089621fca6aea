"use strict";

/**
 * Its kind, name, text, facts and verdict, the parts that it comes from, and those that its failure points to.
 * @typedef {[number, string, string, string, string, number[], number[]]} Part
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {[string[], Part[]]} */
const [kinds, parts] = JSON.parse(byId("graph").textContent ?? "");
/** @type {number[][]} */
const derived = parts.map(() => []);
parts.forEach((part, id) => part[5].forEach((source) => derived[source].push(id)));
const AT_ONCE = 50;
const WORST_FIRST = ["fail", "error", "inconclusive", "", "pass"];

/**
 * @param {string} tag
 * @param {Record<string, string>} properties
 * @param {(Node | string)[]} children
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} verdict */
const badge = (verdict) => (verdict ? make("span", { className: verdict }, verdict) : "");

/**
 * A list of parts that grows on request.
 * @param {number[]} ids
 */
function listOf(ids) {
  const [list, more] = [make("ul", {}), make("button", { type: "button" })];
  const grow = () => {
    const shown = list.children.length;
    for (const id of ids.slice(shown, shown + Math.max(AT_ONCE, shown))) {
      const [, name, text, , verdict] = parts[id];
      const note = text && !verdict ? make("div", { className: "note" }, text) : "";
      list.append(make("li", {}, make("a", { href: `#part-${id}` }, name), " ", badge(verdict), note));
    }
    const left = ids.length - list.children.length;
    Object.assign(more, { hidden: left === 0, textContent: `Show more (${left.toLocaleString("en")} left)` });
  };
  more.addEventListener("click", grow);
  grow();
  return make("div", {}, list, more);
}

/**
 * @param {string} title
 * @param {number[]} ids
 */
function byKind(title, ids) {
  const section = make("section", {}, make("h3", {}, title), ids.length ? "" : "Nothing.");
  kinds.forEach((name, kind) => {
    const own = ids.filter((id) => parts[id][0] === kind);
    own.sort((a, b) => WORST_FIRST.indexOf(parts[a][4]) - WORST_FIRST.indexOf(parts[b][4]));
    const heading = make("h4", { className: "kind" }, `${name} (${own.length.toLocaleString("en")})`);
    if (own.length) section.append(heading, listOf(own));
  });
  return section;
}

function showPart() {
  const id = Number(/^#part-(\d+)$/.exec(location.hash)?.[1]);
  const known = id in parts;
  byId("overview").hidden = known;
  byId("part").hidden = !known;
  if (!known) return;
  const [kind, name, text, facts, verdict, sources, culprits] = parts[id];
  const failure = byKind("Where it failed", culprits);
  failure.className = "caution";
  byId("part").replaceChildren(
    make("p", {}, make("a", { href: "#" }, "← The matrix")),
    make("p", { className: "kind" }, kinds[kind]),
    make("h2", {}, name, " ", badge(verdict)),
    make("p", {}, text),
    make("p", { className: "note" }, facts),
    culprits.length ? failure : "",
    make("div", { className: "sides" }, byKind("Comes from", sources), byKind("Leads to", derived[id])),
  );
  window.scrollTo(0, 0);
}

byId("find").addEventListener("input", (event) => {
  const wanted = /** @type {HTMLInputElement} */ (event.target).value.trim().toLowerCase();
  const found = [...parts.keys()].filter((id) => parts[id][1].toLowerCase().includes(wanted));
  byId("found").replaceChildren(wanted ? byKind("Found", found) : "");
});
window.addEventListener("hashchange", showPart);
showPart();
