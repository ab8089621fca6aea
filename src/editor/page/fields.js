// The controls of a row: text with suggestions, closed lists, and the slider of a weight.

/** @import {WeightHandle, Field, Row} from "./types.js" */
import { setAside } from "./aside.js";
import { make } from "./dom.js";
import * as popup from "./popup.js";
import { newGesture, send, state } from "./session.js";
import { HINTS, lookUp } from "./wording.js";

/** @typedef {HTMLTextAreaElement | HTMLSelectElement} Control */

const NOTCHES = 100;

/** @param {string[]} lists */
const offers = (lists) => lists.flatMap((list) => state.view.model.page.lists[list]);

/** @param {Row} first @param {Field} field @param {() => Row} row The row as it is by then. */
export function makeControl(first, field, row) {
  const now = () => row().fields.find(({ name }) => name === field.name) ?? field;
  const placeholder = lookUp(HINTS, first.kind, field.name);
  const control = field.among?.length ? make("select") : make("textarea", { rows: 1, placeholder, spellcheck: false });
  control.ariaLabel = first.kind === field.name ? field.name : `${first.kind} ${field.name}`;
  control.dataset.field = field.name;
  let gesture = newGesture();
  const changed = () => {
    const { value } = control;
    control.dataset.typed = "";
    send(() => ({ ask: "edit", edit: { op: "set", at: row().at, field: field.name, value } }), {
      gesture,
      answered: ({ refused, elsewhere }) => {
        if (refused && elsewhere && control instanceof HTMLTextAreaElement) setAside(value);
      },
    });
  };
  if (control instanceof HTMLSelectElement) {
    // A list is filled when it is needed, since a long flow has many long ones.
    const fill = () => {
      const { value } = control;
      const listed = offers(now().among ?? []);
      const own = listed.some(([offered]) => offered === value) ? [] : [[value, value]];
      control.replaceChildren(...[...own, ...listed].map(([value, label]) => make("option", { value }, label)));
      control.value = value;
    };
    control.onfocus = control.onmousedown = fill;
    // An extension's new number renumbers others, so each choice starts from the one before.
    control.onchange = () => {
      gesture = newGesture();
      changed();
    };
  } else {
    control.onfocus = () => (gesture = newGesture());
    control.oninput = () => {
      changed();
      suggest(control, now(), changed, false);
    };
    control.onkeydown = (event) => {
      if (event.code !== "Space" || !event.ctrlKey) return;
      event.preventDefault();
      suggest(control, now(), changed, true);
    };
  }
  return control;
}

/** @param {Control} control @param {Field} field */
export function fillControl(control, { value, among }) {
  if (control === document.activeElement && "typed" in control.dataset) return;
  if (control instanceof HTMLSelectElement) {
    const label = offers(among ?? []).find(([offered]) => offered === value)?.[1] ?? value;
    control.replaceChildren(make("option", { value }, label));
    if (control === document.activeElement) control.dispatchEvent(new FocusEvent("focus"));
  } else if (control.value !== value) control.value = value;
}

/**
 * Offers the names that start as the word before the caret does. In a step they follow a brace.
 * @param {HTMLTextAreaElement} control @param {Field} field @param {() => void} changed @param {boolean} asked
 */
function suggest(control, { words = [] }, changed, asked) {
  const end = control.selectionStart;
  const braces = words.includes("placeholders");
  const pattern = braces ? /(?<=\{)[^{}]*$/u : words.includes("requirements") ? /[^\s,]*$/u : /[\p{L}\p{N}_]*$/u;
  const word = pattern.exec(control.value.slice(0, end))?.[0];
  if (word === undefined || (word === "" && control.value !== "" && !braces && !asked)) return popup.close();
  const names = offers(words).map(([name]) => name);
  const fitting = names.includes(word) ? [] : names.filter((name) => name.toLowerCase().startsWith(word.toLowerCase()));
  const item = (/** @type {string} */ label) => ({
    label,
    pick() {
      control.setRangeText(braces && control.value[end] !== "}" ? `${label}}` : label, end - word.length, end, "end");
      changed();
    },
  });
  popup.open(control, control.value === "" && !asked ? [] : fitting.slice(0, 50).map(item));
}

/** Small weights get more of the track. @param {number} notch @param {number} max */
const weightAt = (notch, max) => Number((max * (notch / NOTCHES) ** 2).toPrecision(2));

/** @param {() => Row} row */
export function makeSlider(row) {
  const slider = make("input", { type: "range", max: String(NOTCHES), ariaLabel: "Drag the weight" });
  let gesture = "";
  let max = 1;
  // The end of the track stays put during a drag, though it depends on the weight.
  slider.onfocus = slider.onpointerdown = () => {
    gesture = newGesture();
    max = row().handle?.max ?? 1;
  };
  slider.oninput = () => {
    const value = weightAt(slider.valueAsNumber, max);
    slider.dataset.typed = "";
    send(() => ({ ask: "edit", edit: { op: "drag", at: row().at, value } }), { gesture, patient: true });
  };
  return slider;
}

/** @param {HTMLInputElement} slider @param {WeightHandle | null | undefined} handle */
export function fillSlider(slider, handle) {
  slider.hidden = !handle;
  if (!handle) return;
  slider.ariaValueText = String(handle.value);
  slider.title = handle.param
    ? `Drag to change the param ${handle.param}, now ${handle.value}${handle.max === 100 ? "%" : ""}`
    : "Drag to change the weight";
  if (slider !== document.activeElement || !("typed" in slider.dataset))
    slider.valueAsNumber = NOTCHES * Math.sqrt(handle.value / handle.max);
}
