// The keyboard.

/** @import {Row} from "./types.js" */
import { byId } from "./dom.js";
import { change, focusIn, openMenu, rowOf } from "./form.js";
import * as popup from "./popup.js";
import { hooks, state } from "./session.js";

/** What Enter adds: actor and system take turns, and a list gets its next line. @param {Row} row */
function next(row) {
  const { declares } = state.view.model.page;
  const acts = row.kind === "step" && !/^system/i.test(row.fields[0].value);
  const template = row.adds.includes("step") ? (acts ? "system" : "step") : row.adds[0];
  if (template) return { op: "insert", at: row.at, template };
  return declares.includes(row.kind) ? { op: "insert", at: null, template: row.kind } : null;
}

/** Gives whether the key did something. @param {KeyboardEvent} event @param {HTMLElement} target @param {Row} row */
function inForm(event, target, row) {
  const down = event.key === "ArrowDown";
  const vertical = ["ArrowDown", "ArrowUp"].includes(event.key);
  const walk = (/** @type {boolean} */ down) => {
    const element = target.closest(".row")?.[down ? "nextElementSibling" : "previousElementSibling"];
    if (element) focusIn(element);
  };
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) openMenu(target, row);
  else if (event.key === "Enter" && !(target instanceof HTMLSelectElement)) {
    if (!row.moves || row.kind === "use") walk(true);
    else change(next);
  } else if (event.altKey && vertical)
    change(({ at, moves }) => (moves?.[Number(down)] ? { op: "move", at, down } : null));
  else if (event.altKey && event.key === "Delete") change(({ at, moves }) => (moves ? { op: "delete", at } : null));
  else if (event.altKey && !event.ctrlKey && event.code === "KeyX")
    change(({ at }) => ({ op: "insert", at, template: "extension" }));
  else if (vertical && !event.shiftKey && !(target instanceof HTMLSelectElement)) walk(down);
  else return false;
  return true;
}

/** @param {KeyboardEvent} event */
function handle(event) {
  const target = /** @type {HTMLElement} */ (document.activeElement);
  if (event.isComposing) return false;
  if (popup.steer(event)) return true;
  const button = { s: "save", y: "redo", z: event.shiftKey ? "redo" : "undo" }[event.key.toLowerCase()];
  if (button && (event.ctrlKey || event.metaKey) && !event.altKey && !target.closest("#target")) {
    // The button may be disabled only because the last change is still on its way.
    byId(button).onclick?.(new PointerEvent("click"));
    return true;
  }
  const row = rowOf(target);
  return Boolean(row && inForm(event, target, row));
}

/** Keys that were pressed while a new row was on its way. They are meant for that row. @type {KeyboardEvent[]} */
const held = [];

function replay() {
  for (let event; !state.placing && (event = held.shift());) {
    const field = document.activeElement;
    if (handle(event) || !(field instanceof HTMLTextAreaElement)) continue;
    const start = field.selectionStart;
    const end = field.selectionEnd;
    const erases = event.key === "Backspace";
    if (!erases && ([...event.key].length > 1 || event.ctrlKey || event.metaKey)) continue;
    field.setRangeText(erases ? "" : event.key, erases && start === end ? Math.max(0, start - 1) : start, end, "end");
    field.dispatchEvent(new InputEvent("input"));
  }
}

export function listen() {
  hooks.placed = replay;
  addEventListener("keydown", (event) => {
    if (state.placing) held.push(event);
    if (state.placing || handle(event)) event.preventDefault();
  });
}
