// The open page as a form. A row's element is kept from one change to the next, so that typing is never disturbed.

/** @import {At, Message, Row} from "./types.js" */
/** @import {Control} from "./fields.js" */
import { all, byId, div, make, same, span } from "./dom.js";
import { fillControl, fillSlider, makeControl, makeSlider } from "./fields.js";
import * as popup from "./popup.js";
import { place, state } from "./session.js";
import { BEFORE, INTROS, ORDERS, SECTIONS, lookUp } from "./wording.js";

const form = byId("form");
/** @type {WeakMap<Element, Row>} */
const rows = new WeakMap();

/** What is shown beside each row. @type {WeakMap<Element, string>} */
const noted = new WeakMap();

const elements = () => all(form, ".row");

/** @param {Element | null | undefined} element */
export const rowOf = (element) => rows.get(element?.closest(".row") ?? form);

/** @param {(row: Row) => Message["edit"] | null} edit @param {() => Row | undefined} row */
export function change(edit, row = () => rowOf(document.activeElement)) {
  place(() => {
    const found = row();
    return found && edit(found);
  });
}

/** @param {string} template @param {At | null} at */
export const add = (template, at) => place(() => ({ op: "insert", at, template }));

/** @param {Element} anchor @param {Row} row */
export function openMenu(anchor, row) {
  const { templates, declares } = state.view.model.page;
  const item = (/** @type {string} */ id) => ({
    label: templates[id].label,
    detail: id === "extension" ? "Alt+X" : "",
    pick: () => add(id, templates[id].top ? null : row.at),
  });
  popup.open(anchor, [...row.adds, ...declares].map(item), true);
}

/** @param {() => Row} row */
function makeTools(row) {
  /** @param {string} sign @param {string} title @param {(button: HTMLElement) => void} act */
  const tool = (sign, title, act) => {
    const button = make(
      "button",
      { title, ariaLabel: title.split(" (")[0], tabIndex: -1, onclick: () => act(button) },
      sign,
    );
    return button;
  };
  return div(
    "tools",
    tool("+", "Add here (Ctrl+Enter)", (button) => openMenu(button, row())),
    tool("↳", "Add an extension (Alt+X)", () => add("extension", row().at)),
    tool("↑", "Move up (Alt+↑)", () => change(({ at }) => ({ op: "move", at, down: false }), row)),
    tool("↓", "Move down (Alt+↓)", () => change(({ at }) => ({ op: "move", at, down: true }), row)),
    tool("×", "Delete (Alt+Delete)", () => change(({ at }) => ({ op: "delete", at }), row)),
  );
}

/** The jumps are one kind of row, and so are `do` and `try`, since a list turns one into another. @param {Row} row */
const shape = ({ kind, fields }) => (["jump", "how"].includes(fields[0]?.name) ? fields[0].name : kind);

/** @param {Row} first */
function makeRow(first) {
  const element = div("row");
  const row = () => rows.get(element) ?? first;
  const order = ORDERS[first.kind] ?? first.fields.map(({ name }) => name);
  const parts = first.fields
    .toSorted((one, other) => order.indexOf(one.name) - order.indexOf(other.name))
    .map((field) => {
      const before = lookUp(BEFORE, first.kind, field.name);
      const slides = field.name === "weight" || (field.name === "value" && first.kind !== "set");
      return span(
        `part ${field.name === "line" ? "values" : field.name}`,
        ...(before ? [span("word", before)] : []),
        makeControl(first, field, row),
        ...(slides ? [makeSlider(row)] : []),
      );
    });
  const lead = state.view.model.page.leads[first.kind];
  const line = div("line", span("number"), div("parts", ...(lead ? [span("lead", lead)] : []), ...parts), span("figure"));
  // A row with no field still takes the keyboard, to be moved, deleted or added to.
  line.tabIndex = parts.length ? -1 : 0;
  if (first.moves) line.append(makeTools(row));
  element.append(make("h3"), div("comments"), line, div("troubles"));
  element.dataset.shape = shape(first);
  return element;
}

/** @param {HTMLElement} element @param {Row} row @param {Row | undefined} before */
function fillRow(element, row, before) {
  rows.set(element, row);
  const [heading, comments] = element.children;
  const starts = row.section && row.section !== before?.section;
  heading.textContent = starts ? SECTIONS[row.section ?? ""] : "";
  comments.textContent = row.comments?.join("\n") ?? "";
  const actor = row.fields.find(({ name }) => name === "actor")?.value ?? "";
  Object.assign(element.dataset, {
    kind: row.kind,
    section: row.section ?? "",
    system: /^system( to |$)/i.test(actor),
  });
  element.style.setProperty("--depth", String(row.depth));
  all(element, ".number")[0].textContent = row.number ?? "";
  for (const field of row.fields) {
    const control = /** @type {Control} */ (all(element, `[data-field="${field.name}"]`)[0]);
    fillControl(control, field);
    control.parentElement?.classList.toggle("spare", Boolean(field.optional) && control.value === "");
  }
  for (const slider of element.querySelectorAll("input")) fillSlider(slider, row.handle);
  const able = [true, row.adds.includes("extension"), ...(row.moves ?? []), row.kind !== "end"];
  all(element, ".tools button").forEach((button, index) => (button.hidden = !able[index]));
}

/** What the lists offered when the form was last drawn. */
let offered = "";

/** While a field is typed in, only the rows that changed are drawn again. @param {boolean} typed */
export function showForm(typed) {
  const { key, rows: shown, declares, templates, lists } = state.view.model.page;
  if (form.dataset.page !== key) {
    form.dataset.page = key;
    form.replaceChildren(
      ...(key in INTROS ? [make("h2", {}, key), make("p", { className: "intro" }, INTROS[key])] : []),
    );
    form.parentElement?.scrollTo(0, 0);
  }
  const old = elements();
  const offeredNow = JSON.stringify(lists);
  const sameLists = offered === offeredNow;
  offered = offeredNow;
  shown.forEach((row, index) => {
    if (typed && sameLists && JSON.stringify(rowOf(old[index])) === JSON.stringify(row)) return;
    const element = old[index]?.dataset.shape === shape(row) ? old[index] : makeRow(row);
    if (!old[index]) form.append(element);
    else if (element !== old[index]) old[index].replaceWith(element);
    fillRow(element, row, shown[index - 1]);
  });
  old.slice(shown.length).forEach((element) => element.remove());
  const button = (/** @type {string} */ id, /** @type {At | null} */ at) =>
    make("button", { onclick: () => add(id, at) }, `+ ${templates[id].label}`);
  const more = make("button", { onclick: () => openMenu(more, shown[0]) }, "More…");
  const usual = ["step", "system", "do"].filter((id) => id in templates);
  const buttons =
    key in INTROS ? declares.map((id) => button(id, null)) : [...usual.map((id) => button(id, shown[0].at)), more];
  if (!typed) byId("declares").replaceChildren(...buttons);
}

/** Puts each row's figure beside it, and each problem at its field. */
export function showNotes() {
  const notes = new Map(state.notes.map((note) => [String(note.at), note]));
  const { refused } = state.view;
  for (const element of elements()) {
    const shows = rows.get(element)?.shows;
    const note = shows ? notes.get(String(shows)) : undefined;
    const typed = refused ? all(element, "[data-typed]:focus")[0] : undefined;
    const own = typed ? [{ field: typed.dataset.field, error: true, message: `Not taken: ${refused}`, notes: [] }] : [];
    const problems = [...own, ...state.problems.filter(({ at }) => same(at, shows))];
    if (noted.get(element) === JSON.stringify([note, problems])) continue;
    noted.set(element, JSON.stringify([note, problems]));
    const textContent = note ? note.short + (note.branch ? "" : "×") : "";
    const className = note?.branch ? "figure branch" : "figure";
    Object.assign(all(element, ".figure")[0], { textContent, className, title: note?.long ?? "" });
    const controls = all(element, "[data-field]");
    for (const control of controls) {
      const blamed = problems.some(
        ({ field, error }) => error && (field === control.dataset.field || controls.length === 1),
      );
      control.ariaInvalid = String(blamed);
    }
    all(element, ".troubles")[0].replaceChildren(
      ...problems.map(({ error, message, notes }) =>
        div(error ? "error" : "warning", make("b", {}, message), ...notes.map((text) => div("", text))),
      ),
    );
  }
}

/** The field that a person fills in first, or the one with this name. @param {Element} element @param {string | null} [field] */
export function focusIn(element, field, select = false) {
  const wanted = [
    `[data-field="${field}"]`,
    '.row:not([data-kind="requirement"]) [data-field="text"]',
    ":not(.spare) > textarea",
    "select",
    "textarea",
    ".line",
  ];
  const control = wanted.map((selector) => all(element, selector)[0]).find(Boolean);
  control?.focus();
  control?.scrollIntoView({ block: "nearest" });
  if (select && control instanceof HTMLTextAreaElement) control.select();
}

/** Goes to a row, or to the last one shown before it. @param {At} at @param {string | null} [field] */
export function focusRow(at, field, select = false) {
  const upTo = elements().filter((element) => {
    const shows = rows.get(element)?.shows;
    return shows && shows[0] === at[0] && shows[1] <= at[1];
  });
  const element = upTo.at(-1);
  if (element) focusIn(element, field, select);
}
