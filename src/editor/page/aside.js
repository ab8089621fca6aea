// What was typed into a field while the model changed elsewhere. Its row may have moved or gone, so it waits here.

import { byId, control } from "./dom.js";

const banner = byId("aside");
const text = control("aside-text");

/** The keyboard comes along, so that the rest of the words do not land in another row. @param {string} value */
export function setAside(value) {
  text.value = banner.hidden ? value : `${text.value}\n${value}`;
  banner.hidden = false;
  text.focus();
  text.setSelectionRange(text.value.length, text.value.length);
}

byId("aside-done").onclick = () => (banner.hidden = true);
