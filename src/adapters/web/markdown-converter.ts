import Turndown from "turndown";
import type { HtmlElement } from "./html.js";

/** Elements that no cell of a Markdown table can hold. */
const PAGE_PARTS = ["table", "pre", "h1", "h2", "h3"];
const LAYOUT_ATTRIBUTE = "data-in-layout-table";
const MARKDOWN_ATTRIBUTE = "data-finished-markdown";

export const NOT_CONTENT = ["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "TITLE", "CANVAS", "IFRAME", "svg"];

export interface Converter {
  readonly turndown: Turndown;
  readonly layoutTables: LayoutTables;
}

/** A converter for one page. Links are resolved against `base`. */
export function createConverter(base: string): Converter {
  const layoutTables = new LayoutTables();
  const turndown = new Turndown({ headingStyle: "atx", bulletListMarker: "-", hr: "---" });
  // The reader is a model, which would copy a backslash in `snake\_case` into code.
  turndown.escape = (text) => text;
  const rule = (tags: string[], replacement: (content: string, element: HtmlElement) => string) =>
    turndown.addRule(tags.join(), { filter: (node) => tags.includes(node.nodeName), replacement });

  rule(NOT_CONTENT, () => "");
  rule(["A"], (content, element) => {
    const href = element.getAttribute("href");
    const target = href?.startsWith("#") ? undefined : absolute(href, base);
    return target && content.trim() ? `[${content.trim().replace(/\s+/g, " ")}](${target})` : content;
  });
  rule(["IMG"], (_content, element) => {
    const alt = element.getAttribute("alt") ?? "";
    const source = absolute(element.getAttribute("src"), base);
    return alt && source ? `![${alt}](${source})` : alt;
  });
  rule(["PRE"], (_content, element) => codeBlock(element));

  rule(["WBR"], (_content, element) => placeholderMarkdown(element));
  rule(["TH", "TD"], (content, cell) => (layoutTables.contain(cell) ? `\n\n${content}\n\n` : tableCell(content, cell)));
  rule(["TR"], (content, row) => (layoutTables.contain(row) ? content : `\n|${content}\n`));
  rule(["THEAD", "TBODY", "TFOOT"], (content) => content);
  rule(["TABLE"], (content, table) => `\n\n${layoutTables.contain(table) ? content : withHeaderRule(content)}\n\n`);
  return { turndown, layoutTables };
}

/** Leaves out `data:` and `javascript:` targets, which are long and lead nowhere. */
export function absolute(reference: string | null | undefined, base: string): string | undefined {
  const url = reference && URL.canParse(reference, base) ? new URL(reference, base) : undefined;
  return url && /^(https?|mailto):$/.test(url.protocol) ? url.href : undefined;
}

export function codeBlock(pre: HtmlElement): string {
  const code = verbatim(pre).trimEnd();
  const classes = [pre, pre.querySelector("code")].map((element) => element?.getAttribute("class")).join(" ");
  const language = /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? "";
  const longestRun = (code.match(/`{3,}/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `\n\n${fence}${language}\n${code}\n${fence}\n\n`;
}

function verbatim(node: HtmlElement): string {
  if (node.nodeName === "#text") return node.textContent;
  return node.nodeName === "BR" ? "\n" : Array.from(node.childNodes, verbatim).join("");
}

function tableCell(content: string, cell: HtmlElement): string {
  const span = Math.min(Math.max(Number(cell.getAttribute("colspan")) || 1, 1), 50);
  return ` ${content.trim().replace(/\s+/g, " ").replaceAll("|", "\\|")}${" |".repeat(span)}`;
}

function withHeaderRule(rows: string): string {
  return rows.replace(/^\|.*$/m, (header) => `${header}\n|${" --- |".repeat(header.split(/(?<!\\)\|/).length - 2)}`);
}

/** Tells tables that arrange a page from tables of data. It caches, so use one for each page. */
class LayoutTables {
  readonly #isLayout = new WeakMap<HtmlElement, boolean>();

  /** Whether the element is a layout table, or is part of one. */
  contain(element: HtmlElement): boolean {
    // `closest` would compile its selector for each cell.
    let table: HtmlElement | null = element;
    while (table && table.nodeName !== "TABLE" && !table.hasAttribute(LAYOUT_ATTRIBUTE)) table = table.parentElement;
    if (!table) return false;
    const isLayout =
      this.#isLayout.get(table) ??
      (table.hasAttribute(LAYOUT_ATTRIBUTE) || PAGE_PARTS.some((tag) => table.querySelector(tag)));
    this.#isLayout.set(table, isLayout);
    return isLayout;
  }

  /** Makes the answer hold for copies of the element, which have neither its table nor its contents. */
  mark(element: HtmlElement): void {
    if (this.contain(element)) element.setAttribute(LAYOUT_ATTRIBUTE, "");
  }
}

/** Stands in for content that is converted already. It is a `wbr`, which Turndown neither drops nor adds space to. */
export function placeholder({ ownerDocument }: HtmlElement, markdown: string): HtmlElement {
  const element = ownerDocument.createElement("wbr");
  element.setAttribute(MARKDOWN_ATTRIBUTE, markdown);
  return element;
}

/** A placeholder's Markdown, without a space at the edge of a block, as for text. */
function placeholderMarkdown(element: HtmlElement): string {
  let markdown = element.getAttribute(MARKDOWN_ATTRIBUTE) ?? "";
  if (!element.parentElement?.isBlock) return markdown;
  if (!element.previousSibling) markdown = markdown.replace(/^ /, "");
  return element.nextSibling ? markdown : markdown.replace(/ $/, "");
}
