import type { HtmlElement } from "./html.js";

/** What no cell of a Markdown table can hold. */
const PAGE_PARTS = ["table", "pre", "h1", "h2", "h3"];
const MARK = "data-in-layout-table";

const verdicts = new WeakMap<HtmlElement, boolean>();

/** Whether the element is, or is part of, a table that arranges a page and holds no data. */
export function isInLayoutTable(element: HtmlElement): boolean {
  // `closest` would compile its selector for each cell.
  let table: HtmlElement | null = element;
  while (table && table.nodeName !== "TABLE" && !table.hasAttribute(MARK)) table = table.parentElement;
  if (!table) return false;
  const verdict = verdicts.get(table) ?? (table.hasAttribute(MARK) || holdsPageParts(table));
  verdicts.set(table, verdict);
  return verdict;
}

function holdsPageParts(table: HtmlElement): boolean {
  return PAGE_PARTS.some((tag) => table.querySelector(tag));
}

/** Makes the verdict hold for copies of the element, which have neither its table nor its contents. */
export function markIfInLayoutTable(element: HtmlElement): void {
  if (isInLayoutTable(element)) element.setAttribute(MARK, "");
}
