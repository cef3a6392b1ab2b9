import type { HtmlElement } from "./html.js";

const MARKDOWN = "data-finished-markdown";

/** Stands in for content that is converted already. It is a `wbr`, which Turndown neither drops nor adds space to. */
export function placeholder({ ownerDocument }: HtmlElement, markdown: string): HtmlElement {
  const element = ownerDocument.createElement("wbr");
  element.setAttribute(MARKDOWN, markdown);
  return element;
}

/** Loses a space at the edge of a block, as text would. */
export function heldMarkdown(element: HtmlElement): string {
  let markdown = element.getAttribute(MARKDOWN) ?? "";
  if (!element.parentElement?.isBlock) return markdown;
  if (!element.previousSibling) markdown = markdown.replace(/^ /, "");
  return element.nextSibling ? markdown : markdown.replace(/ $/, "");
}
