// The text of the model, in step with the form: either can be typed in, and the form's line is marked here.

import { byId, control, div, make, toast } from "./dom.js";
import { newGesture, send, state } from "./session.js";

const text = control("text");
const picker = control("file");
let file = 0;
let marked = -1;
let gesture = "";
/** The name of the file in the text area, and the revision that its text was made from. */
let name = "";
let revision = 0;
/** The last change that was typed, until the server takes it. Till then the text is nowhere else. @type {object | null} */
let untaken = null;

export const hasUntakenText = () => Boolean(untaken);
export const isRefused = () => !byId("untaken").hidden;

export function showSource() {
  if (byId("source").hidden) return;
  const { files } = state.view.model;
  if (!untaken) file = Math.min(file, files.length - 1);
  picker.hidden = files.length === 1;
  picker.replaceChildren(
    ...files.map(({ name }, value) => make("option", { value: String(value), selected: value === file }, name)),
  );
  picker.disabled = isRefused();
  if (!untaken) {
    const source = files[file].text.replace(/\r\n?/g, "\n");
    const caret = text.selectionStart;
    name = files[file].name;
    revision = state.view.revision;
    if (text.value !== source) {
      text.value = source;
      text.setSelectionRange(caret, caret);
    }
  }
  const problems = new Map(
    state.problems.filter(({ at }) => at?.[0] === file).map((problem) => [problem.line, problem]),
  );
  const lines = text.value.split("\n");
  // The text area has no scrolling of its own: these unseen copies of its lines give it its size.
  byId("lines").replaceChildren(
    ...lines.map((line, index) => {
      const problem = problems.get(index);
      return div(problem ? (problem.error ? "error" : "warning") : index === marked ? "marked" : "", line);
    }),
  );
}

/** @param {number} inFile @param {number} line */
export function markLine(inFile, line) {
  if (untaken && inFile !== file) return;
  file = inFile;
  marked = line;
  showSource();
  const sheet = byId("sheet");
  const row = /** @type {HTMLElement | undefined} */ (byId("lines").children[line]);
  const top = (row?.offsetTop ?? 0) - sheet.scrollTop;
  if (row && (top < 0 || top > sheet.clientHeight - 40)) sheet.scrollTop = row.offsetTop - sheet.clientHeight / 3;
}

function sendText() {
  const message = (untaken = { ask: "source", file, text: text.value });
  send(() => untaken && { ...message, revision }, {
    gesture,
    answered(view) {
      if (!untaken) return;
      byId("untaken").hidden = !view.refused;
      if (view.refused) return;
      revision = view.revision;
      if (untaken === message) untaken = null;
    },
  });
}

picker.onchange = () => markLine(Number(picker.value), -1);
text.onfocus = () => (gesture = newGesture());
text.oninput = (event) => {
  sendText();
  showSource();
  // Each line that is typed is undone by itself.
  if (event.inputType === "insertLineBreak") gesture = newGesture();
};
byId("keep").onclick = () => {
  const number = state.view.model.files.findIndex((other) => other.name === name);
  if (number < 0) return toast(`${name} is no longer a part of the model`);
  file = number;
  revision = state.view.revision;
  gesture = newGesture();
  sendText();
};
byId("discard").onclick = () => {
  untaken = null;
  byId("untaken").hidden = true;
  showSource();
};
