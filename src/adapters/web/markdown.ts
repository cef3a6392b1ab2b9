import Turndown from "turndown";
import { type HtmlDocument, type HtmlElement, parseHtmlInSlices } from "./html.js";
import { TimeSlices } from "./time-slices.js";

const NOT_CONTENT = ["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "TITLE", "CANVAS", "IFRAME", "svg"];
/** Blocks that add no markup of their own, so that their children can be converted apart. */
const WRAPPER = /^(DIV|MAIN|ARTICLE|SECTION|FORM|CENTER|DL|DD)$/;
const STARTS_BLOCK = /^(DIV|ARTICLE|SECTION|P|H[1-6]|PRE|TABLE|UL|OL|DL|DT|BLOCKQUOTE)$/;
const PIECE_LENGTH = 4096;
/** Each level measures all the text below it again. */
const MAX_OPEN = 64;

/** Rejects once the signal has fired. */
export async function markdownOf(html: string, url: string, signal: AbortSignal): Promise<string> {
  const slices = new TimeSlices(signal);
  const document = await parseHtmlInSlices(html, slices);
  const declaredBase = document.querySelector("base[href]")?.getAttribute("href");
  const turndown = converter(absolute(declaredBase, url) ?? url);
  const parts = document.querySelector("h1") || document.title === "" ? [] : [`# ${document.title}`];
  for (const piece of piecesOf(document)) {
    parts.push(turndown.turndown(piece));
    if (slices.isSpent()) await slices.next();
  }
  return parts.filter(Boolean).join("\n\n");
}

/** Empties the body into pieces that end between blocks, because Turndown can't pause. */
function* piecesOf(document: HtmlDocument): Iterable<HtmlElement> {
  const open = document.body ? [document.body] : [];
  for (let parent = open.at(-1); parent; parent = open.at(-1)) {
    const piece = document.createElement("div");
    let length = 0;
    for (let child = parent.firstChild; child; child = parent.firstChild) {
      if (length > PIECE_LENGTH && STARTS_BLOCK.test(child.nodeName)) break;
      const added = child.textContent.length;
      if (added > PIECE_LENGTH && WRAPPER.test(child.nodeName) && open.length < MAX_OPEN) {
        open.push(child);
        break;
      }
      piece.appendChild(child);
      length += added;
    }
    if (!parent.firstChild) open.pop()?.remove();
    yield piece;
  }
}

function converter(base: string): Turndown {
  const turndown = new Turndown({ headingStyle: "atx", bulletListMarker: "-", hr: "---" });
  // The reader is a model, which would copy a backslash in `snake\_case` into code.
  turndown.escape = (text) => text;
  const rule = (tags: string[], replacement: (content: string, element: HtmlElement) => string) =>
    turndown.addRule(tags.join(), { filter: (node) => tags.includes(node.nodeName), replacement });

  rule(NOT_CONTENT, () => "");
  rule(["A"], (content, element) => {
    const href = element.getAttribute("href");
    const target = href?.startsWith("#") ? undefined : absolute(href, base);
    return target && content.trim() ? `[${content.trim().replace(/\s*\n\s*/g, " ")}](${target})` : content;
  });
  rule(["IMG"], (_content, element) => {
    const alt = element.getAttribute("alt") ?? "";
    const source = absolute(element.getAttribute("src"), base);
    return alt && source ? `![${alt}](${source})` : alt;
  });
  rule(["PRE"], (_content, element) => codeBlock(element));

  const dataTables = new Map<HtmlElement, boolean>();
  const isInDataTable = (element: HtmlElement) => {
    const table = element.closest("table") ?? element;
    if (!dataTables.has(table)) dataTables.set(table, !table.querySelector("table, pre, h1, h2, h3"));
    return dataTables.get(table);
  };
  rule(["TH", "TD"], (content, cell) => (isInDataTable(cell) ? tableCell(content, cell) : `\n\n${content}\n\n`));
  rule(["TR"], (content, row) => (isInDataTable(row) ? `\n|${content}\n` : content));
  rule(["THEAD", "TBODY", "TFOOT"], (content) => content);
  rule(["TABLE"], (content, table) => `\n\n${isInDataTable(table) ? withHeaderRule(content) : content}\n\n`);
  return turndown;
}

/** Leaves out `data:` and `javascript:` targets, which are long and lead nowhere. */
function absolute(reference: string | null | undefined, base: string): string | undefined {
  const url = reference && URL.canParse(reference, base) ? new URL(reference, base) : undefined;
  return url && /^(https?|mailto):$/.test(url.protocol) ? url.href : undefined;
}

function codeBlock(pre: HtmlElement): string {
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
