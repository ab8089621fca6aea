// The editor's page. It draws what the server sends and reports what is done; the model's meaning is all on the server.

/** @import {Message, Problem} from "./types.js" */
import { all, byId, control, toast } from "./dom.js";
import { listenToFigures, question, showFigures } from "./figures.js";
import { focusRow, rowOf, showForm, showNotes } from "./form.js";
import { listen } from "./keys.js";
import { afterChanges, hooks, isBusy, post, send, state } from "./session.js";
import { hasUntakenText, isRefused, markLine, showSource } from "./source.js";
import { showTree, turnTo } from "./tree.js";

/** How often the files on disk are looked at, in milliseconds. */
const POLL = 1500;

/** @param {Problem} problem */
function visit({ page, at, field }) {
  if (!page || !at) return;
  turnTo(page);
  afterChanges(() => focusRow(at, field));
}

/** The versions on disk that the banner tells of. @type {{name: string, version: string}[]} */
let conflicts = [];

async function poll() {
  const status = isBusy() ? null : await post({ ask: "poll" });
  if (!status) return;
  conflicts = status.conflicts;
  byId("conflict").hidden = !conflicts.length;
  byId("conflict-text").textContent =
    `${conflicts.map(({ name }) => name).join(", ")} has changed on disk, and you have unsaved edits to it.`;
  if (!isBusy() && (status.revision > state.view.revision || status.saved !== state.view.saved))
    send(() => ({ ask: "view" }));
}

hooks.question = question;
hooks.figures = () => {
  showFigures(visit);
  showNotes();
  showTree();
  showSource();
};
hooks.view = (typed, added) => {
  const { model, history, focus, notice, refused } = state.view;
  const saved = state.view.saved && !hasUntakenText();
  const field = all(byId("form"), ":focus")[0]?.dataset.field;
  if (!typed) all(document, "[data-typed]").forEach((element) => delete element.dataset.typed);
  document.title = `${saved ? "" : "• "}${model.title} · usecast`;
  byId("title").textContent = model.title;
  byId("saved").textContent = `${model.files[0].name} · ${saved ? "saved" : "unsaved changes"}`;
  control("undo").disabled = !history[0];
  control("redo").disabled = !history[1];
  control("save").disabled = saved;
  showForm(typed);
  hooks.figures();
  // What was just added is selected, to be typed over.
  if (focus) focusRow(focus, added ? null : field, added);
  const message = notice ?? (typed && field ? null : refused);
  if (message) toast(message);
};

for (const ask of ["undo", "redo"]) byId(ask).onclick = () => send(() => ({ ask }));
/** @param {() => Message | null} build */
function thenPoll(build) {
  send(build);
  afterChanges(() => setTimeout(poll));
}
/** @param {typeof conflicts} over */
function save(over) {
  thenPoll(() => {
    if (!isRefused()) return { ask: "save", over };
    toast("nothing was saved: first keep or discard what you typed in the Source tab");
    return null;
  });
}
byId("save").onclick = () => save([]);
byId("overwrite").onclick = () => save(conflicts);
byId("revert").onclick = () => thenPoll(() => ({ ask: "revert" }));

addEventListener("beforeunload", (event) => {
  if (hasUntakenText() || !byId("aside").hidden) event.preventDefault();
});
addEventListener("focusin", ({ target }) => {
  const row = rowOf(/** @type {Element} */ (target));
  if (row) markLine(row.at[0], row.line);
});
addEventListener("focusout", ({ target }) => {
  const { dataset } = /** @type {HTMLElement} */ (target);
  if (!dataset || !("typed" in dataset)) return;
  delete dataset.typed;
  // A value that was not taken gives way to the one that stands.
  if (state.view.refused) send(() => ({ ask: "view" }));
});
addEventListener("focus", poll);
listen();
listenToFigures(hooks.figures);
await send(() => ({ ask: "view" }));
setInterval(poll, POLL);
