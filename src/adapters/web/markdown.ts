import { type HtmlElement, parseHtmlInSlices, TimeSlices } from "./html.js";
import {
  absolute,
  type Converter,
  codeBlock,
  createConverter,
  NOT_CONTENT,
  placeholder,
} from "./markdown-converter.js";

const TIME_LIMIT_MS = 30_000;
/** The maximum size of a piece that Turndown converts at once. A character weighs 1. */
const PIECE_WEIGHT = 16_384;
const NODE_WEIGHT = 32;
/** Put at both ends of a piece, because Turndown trims what it returns. */
const GUARD = "|";

/** Rejects once the signal has fired or the time is up. */
export async function markdownOf(
  html: string,
  url: string,
  signal: AbortSignal,
  limitMs = TIME_LIMIT_MS,
): Promise<string> {
  const slices = new TimeSlices(signal, limitMs);
  const document = await parseHtmlInSlices(html, slices);
  const { body, title } = document;
  const heading = title && !document.querySelector("h1") ? `# ${title}` : "";
  if (!body) return heading;
  const declaredBase = document.querySelector("base[href]")?.getAttribute("href");
  const converter = createConverter(absolute(declaredBase, url) ?? url);
  await convertInPieces(body, converter, slices);
  return [heading, converter.turndown.turndown(body).trim()].filter(Boolean).join("\n\n");
}

/**
 * Turndown can't pause, so a large element is converted ahead of it, a few children at a time. Each piece is replaced
 * by its Markdown, and what is left of the element is small.
 */
export async function convertInPieces(element: HtmlElement, converter: Converter, slices: TimeSlices): Promise<void> {
  if (weightOf(element) <= PIECE_WEIGHT) return;
  await slices.pauseIfSpent();
  converter.layoutTables.mark(element);
  const finished: HtmlElement[] = [];
  let number = Number(element.getAttribute("start") || 1);
  while (element.firstChild) {
    const piece = element.cloneNode(false);
    // A numbered list goes on counting, and would count the guard.
    piece.setAttribute("start", String(number - 1));
    piece.appendChild(placeholder(element, GUARD));
    for (let weight = 0; element.firstChild && weight <= PIECE_WEIGHT; ) {
      const child: HtmlElement = element.firstChild;
      const own = weightOf(child);
      piece.appendChild(own > PIECE_WEIGHT ? await convertLargeNode(child, converter, slices) : child);
      weight += own;
      if (child.nodeName === "LI") number++;
    }
    piece.appendChild(placeholder(element, GUARD));
    finished.push(placeholder(element, converter.turndown.turndown(piece).slice(GUARD.length, -GUARD.length)));
    await slices.pauseIfSpent();
  }
  for (const piece of finished) element.appendChild(piece);
}

/** Returns the node or its placeholder, for the caller to move. */
async function convertLargeNode(node: HtmlElement, converter: Converter, slices: TimeSlices): Promise<HtmlElement> {
  if (node.nodeName === "PRE" || NOT_CONTENT.includes(node.nodeName)) {
    node.remove();
    return placeholder(node, node.nodeName === "PRE" ? codeBlock(node) : "");
  }
  if (node.firstChild) await convertInPieces(node, converter, slices);
  return node;
}

/** Stops counting once it is past `max`. */
function weightOf(node: HtmlElement, most = PIECE_WEIGHT): number {
  let weight = NODE_WEIGHT + (node.nodeValue?.length ?? 0);
  for (let child = node.firstChild; child && weight <= most; child = child.nextSibling) {
    weight += weightOf(child, most - weight);
  }
  return weight;
}
