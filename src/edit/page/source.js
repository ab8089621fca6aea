// The text of the model, in step with the form: either can be typed in, and the form's line is marked here.

import { byId, control, div, make } from "./dom.js";
import { newGesture, send, state } from "./session.js";

const [text, picker] = [control("text"), control("file")];
let [file, marked, gesture] = [0, -1, ""];

export function showSource() {
  if (byId("source").hidden) return;
  const { files } = state.view.model;
  file = Math.min(file, files.length - 1);
  picker.hidden = files.length === 1;
  picker.replaceChildren(
    ...files.map(({ name }, value) => make("option", { value: String(value), selected: value === file }, name)),
  );
  const typing = text === document.activeElement && "typed" in text.dataset;
  const source = files[file].text.replace(/\r\n?/g, "\n");
  if (!typing && text.value !== source) {
    const caret = text.selectionStart;
    text.value = source;
    text.setSelectionRange(caret, caret);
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
  [file, marked] = [inFile, line];
  showSource();
  const [sheet, row] = [byId("sheet"), /** @type {HTMLElement | undefined} */ (byId("lines").children[line])];
  const top = (row?.offsetTop ?? 0) - sheet.scrollTop;
  if (row && (top < 0 || top > sheet.clientHeight - 40)) sheet.scrollTop = row.offsetTop - sheet.clientHeight / 3;
}

picker.onchange = () => markLine(Number(picker.value), -1);
text.onfocus = () => (gesture = newGesture());
text.oninput = (event) => {
  const message = { ask: "source", file, text: text.value };
  text.dataset.typed = "";
  showSource();
  send(() => message, gesture);
  // Each line that is typed is undone by itself.
  if (event.inputType === "insertLineBreak") gesture = newGesture();
};
