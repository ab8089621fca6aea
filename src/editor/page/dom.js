// Making and finding elements. Text goes in as text nodes alone, so a model's text is never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** @param {string} className @param {(Node | string)[]} children */
export const span = (className, ...children) => make("span", { className }, ...children);

/** @param {string} className @param {(Node | string)[]} children */
export const div = (className, ...children) => make("div", { className }, ...children);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** A field or a button of the page. @param {string} id */
export const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {ParentNode} parent @param {string} selector */
export const all = (parent, selector) => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);

/** @param {import("./types.js").At | null | undefined} one @param {import("./types.js").At | null | undefined} other */
export const same = (one, other) => Boolean(one && other && one[0] === other[0] && one[1] === other[1]);

let timer = 0;

/** @param {string} text */
export function toast(text) {
  const box = Object.assign(byId("toast"), { textContent: text[0].toUpperCase() + text.slice(1), hidden: false });
  clearTimeout(timer);
  timer = window.setTimeout(() => (box.hidden = true), 7000);
}
