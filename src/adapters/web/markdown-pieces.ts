import type Turndown from "turndown";
import type { HtmlElement } from "./html.js";
import { markIfInLayoutTable } from "./layout-tables.js";
import { codeBlock, NOT_CONTENT } from "./markdown-rules.js";
import { placeholder } from "./placeholder.js";
import type { TimeSlices } from "./time-slices.js";

/** The most that Turndown is given at once. A character weighs 1. */
const PIECE_WEIGHT = 16_384;
const NODE_WEIGHT = 32;
/** Put at both ends of a piece, because Turndown trims what it returns. */
const GUARD = "|";

/**
 * Turndown can't pause, so a heavy element is converted ahead of it, a few children at a time. Each piece is replaced
 * by its Markdown, and what is left of the element is light.
 */
export async function lighten(element: HtmlElement, turndown: Turndown, slices: TimeSlices): Promise<void> {
  if (weightOf(element) <= PIECE_WEIGHT) return;
  await slices.pauseIfSpent();
  markIfInLayoutTable(element);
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
      piece.appendChild(own > PIECE_WEIGHT ? await lightened(child, turndown, slices) : child);
      weight += own;
      if (child.nodeName === "LI") number++;
    }
    piece.appendChild(placeholder(element, GUARD));
    finished.push(placeholder(element, turndown.turndown(piece).slice(GUARD.length, -GUARD.length)));
    await slices.pauseIfSpent();
  }
  for (const piece of finished) element.appendChild(piece);
}

/** The node or its stand-in, for the caller to move. */
async function lightened(node: HtmlElement, turndown: Turndown, slices: TimeSlices): Promise<HtmlElement> {
  if (node.nodeName === "PRE" || NOT_CONTENT.includes(node.nodeName)) {
    node.remove();
    return placeholder(node, node.nodeName === "PRE" ? codeBlock(node) : "");
  }
  if (node.firstChild) await lighten(node, turndown, slices);
  return node;
}

/** Stops counting once it is past `most`. */
function weightOf(node: HtmlElement, most = PIECE_WEIGHT): number {
  let weight = NODE_WEIGHT + (node.nodeValue?.length ?? 0);
  for (let child = node.firstChild; child && weight <= most; child = child.nextSibling) {
    weight += weightOf(child, most - weight);
  }
  return weight;
}
