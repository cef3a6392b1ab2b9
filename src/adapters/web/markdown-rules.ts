import Turndown from "turndown";
import type { HtmlElement } from "./html.js";
import { isInLayoutTable } from "./layout-tables.js";
import { heldMarkdown } from "./placeholder.js";

export const NOT_CONTENT = ["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "TITLE", "CANVAS", "IFRAME", "svg"];

/** Links are resolved against `base`. */
export function createConverter(base: string): Turndown {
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

  rule(["WBR"], (_content, element) => heldMarkdown(element));
  rule(["TH", "TD"], (content, cell) => (isInLayoutTable(cell) ? `\n\n${content}\n\n` : tableCell(content, cell)));
  rule(["TR"], (content, row) => (isInLayoutTable(row) ? content : `\n|${content}\n`));
  rule(["THEAD", "TBODY", "TFOOT"], (content) => content);
  rule(["TABLE"], (content, table) => `\n\n${isInLayoutTable(table) ? content : withHeaderRule(content)}\n\n`);
  return turndown;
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
