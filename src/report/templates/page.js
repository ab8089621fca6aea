"use strict";

/**
 * Sorts a table by the column of a heading, the other way on each click.
 * @param {HTMLTableCellElement} heading
 * @param {HTMLTableSectionElement} body
 */
function sortBy(heading, body) {
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : !numeric;
  for (const other of heading.parentElement?.children ?? []) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first.cells[heading.cellIndex], second.cells[heading.cellIndex]];
    const order = numeric
      ? Number(a.dataset.order ?? -1) - Number(b.dataset.order ?? -1)
      : collator.compare(a.textContent ?? "", b.textContent ?? "");
    return ascending ? order : -order;
  });
  body.append(...rows);
}

for (const table of document.querySelectorAll("table")) {
  if (!table.classList.contains("sortable")) continue;
  for (const heading of table.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(heading, table.tBodies[0]));
  }
}

document.getElementById("print-script")?.addEventListener("click", () => {
  document.querySelector("#script details")?.setAttribute("open", "");
  document.body.classList.add("script-only");
  window.print();
});
window.addEventListener("afterprint", () => document.body.classList.remove("script-only"));
