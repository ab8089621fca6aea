// The list that opens under a field or a button. The keyboard stays where it was, and steers it.

import { byId, div, span } from "./dom.js";

/** @typedef {{label: string, detail?: string, pick: () => void}} Item */

const box = byId("popup");
/** @type {Item[]} */
let items = [];
let chosen = 0;
let isMenu = false;

export function close() {
  box.hidden = true;
  document.querySelector("[aria-activedescendant]")?.removeAttribute("aria-activedescendant");
}

/** @param {number} index */
function choose(index) {
  chosen = (index + items.length) % items.length;
  [...box.children].forEach((item, at) => (item.ariaSelected = String(at === chosen)));
  box.children[chosen].scrollIntoView({ block: "nearest" });
  document.activeElement?.setAttribute("aria-activedescendant", `item-${chosen}`);
}

/** In a menu, a letter goes to the next item that starts with it. @param {Element} anchor @param {Item[]} offered */
export function open(anchor, offered, menu = false) {
  if (!offered.length) return close();
  items = offered;
  isMenu = menu;
  box.replaceChildren(
    ...items.map((item, index) => {
      const element = Object.assign(div("item", span("", item.label), span("detail", item.detail ?? "")), {
        role: "option",
        id: `item-${index}`,
      });
      element.onmousemove = () => {
        if (index !== chosen) choose(index);
      };
      element.onclick = () => {
        close();
        item.pick();
      };
      return element;
    }),
  );
  box.hidden = false;
  const place = anchor.getBoundingClientRect();
  const below = place.bottom + box.offsetHeight + 8 < innerHeight;
  box.style.top = `${below ? place.bottom + 4 : Math.max(8, place.top - box.offsetHeight - 4)}px`;
  box.style.left = `${Math.min(place.left, innerWidth - box.offsetWidth - 8)}px`;
  choose(0);
}

/** Gives whether the list has used the key. @param {KeyboardEvent} event */
export function steer({ key, ctrlKey, altKey, metaKey }) {
  if (box.hidden || ctrlKey || altKey || metaKey) return false;
  if (key === "ArrowDown" || key === "ArrowUp") choose(chosen + (key === "ArrowDown" ? 1 : -1));
  else if (key === "Escape") close();
  else if (key === "Enter" || (key === "Tab" && !isMenu)) {
    close();
    items[chosen].pick();
  } else if (isMenu && key.length === 1) {
    const later = items.map((_, step) => (chosen + 1 + step) % items.length);
    choose(later.find((index) => items[index].label.toLowerCase().startsWith(key.toLowerCase())) ?? chosen);
  } else return false;
  return true;
}

box.onmousedown = (event) => event.preventDefault();
addEventListener("focusout", close);
addEventListener("pointerdown", (event) => {
  if (!box.contains(/** @type {Node} */ (event.target))) close();
});
