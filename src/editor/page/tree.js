// The model as a tree, with the pages that have problems marked.

import { all, byId, div, make, span } from "./dom.js";
import { add } from "./form.js";
import { send, state } from "./session.js";

/** @param {string} page */
export const turnTo = (page) => send(() => ({ ask: "view", page }));

/** @param {string} key @param {string} label @param {string} [tally] */
function link(key, label, tally = "") {
  const problems = state.problems.filter(({ page }) => page === key);
  const mark = problems.length
    ? [span(problems.some(({ error }) => error) ? "mark error" : "mark warning", String(problems.length))]
    : [];
  const properties = {
    className: "link",
    value: key,
    title: label,
    ariaCurrent: key === state.page ? "page" : null,
    onclick: () => turnTo(key),
  };
  return make("button", properties, span("label", label), ...mark, span("tally", tally));
}

let drawn = "";

export function showTree() {
  const { flows, groups, page } = state.view.model;
  // A button that is replaced between press and release takes no click.
  const contents = JSON.stringify([flows, groups, page.key, state.problems.map(({ page, error }) => [page, error])]);
  if (contents === drawn) return;
  drawn = contents;
  const tree = byId("tree");
  const focused = all(tree, "button:focus")[0]?.getAttribute("value");
  const adding = (/** @type {string} */ template) =>
    make("button", { className: "link add", onclick: () => add(template, null) }, `+ New ${template}`);
  const session = flows.filter((flow) => flow.session).map(({ key }) => link(key, "Session"));
  tree.replaceChildren(
    make("h2", {}, "One use"),
    ...(session.length ? session : [adding("session")]),
    make("h2", {}, "Use cases"),
    ...flows.filter((flow) => !flow.session && !flow.interrupt).map(({ key, name }) => link(key, name)),
    adding("use case"),
    make("h2", {}, "Interrupts"),
    ...flows.filter((flow) => !flow.session && flow.interrupt).map(({ key, name }) => link(key, name)),
    adding("interrupt"),
    make("h2", {}, "Declarations"),
    ...groups.flatMap(({ key, names }) => [
      link(key, key, names.length && key !== "Model" ? String(names.length) : ""),
      ...(key === state.page
        ? names
            .filter(Boolean)
            .slice(0, 12)
            .map((name) => div("leaf", name))
        : []),
    ]),
  );
  all(tree, "button")
    .find((button) => focused && button.getAttribute("value") === focused)
    ?.focus();
}
