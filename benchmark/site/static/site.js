"use strict";

/** Make a table's headings into buttons that call `sort(column, direction)`, where direction is 1 or -1. */
function onHeading(table, sort) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    if ("fixed" in heading.dataset) return;
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const was = heading.getAttribute("aria-sort");
      const up = was ? was === "descending" : heading.classList.contains("text") || column === 0;
      markSorted(headings, column, up ? 1 : -1);
      sort(column, up ? 1 : -1);
    });
  });
}

function markSorted(headings, column, direction) {
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
}

function compare(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(String(b));
}

for (const table of document.querySelectorAll("table.sortable")) {
  const value = (cell) => {
    const text = cell.dataset.value ?? cell.textContent.trim();
    return text === "" || isNaN(text) ? text : Number(text);
  };
  onHeading(table, (column, direction) => {
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => direction * compare(value(a.cells[column]), value(b.cells[column])));
    table.tBodies[0].append(...rows);
  });
}
