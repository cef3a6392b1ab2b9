import domino from "@mixmark-io/domino";
import type { TimeSlices } from "./time-slices.js";

/** The part of the DOM that we use. */
export interface HtmlElement {
  readonly nodeName: string;
  readonly textContent: string;
  readonly childNodes: ArrayLike<HtmlElement>;
  readonly firstChild: HtmlElement | null;
  readonly previousSibling: HtmlElement | null;
  readonly nextSibling: HtmlElement | null;
  readonly parentElement: HtmlElement | null;
  readonly ownerDocument: HtmlDocument;
  /** Null for an element. */
  readonly nodeValue: string | null;
  /** Turndown adds it to the nodes that it visits. */
  readonly isBlock?: boolean;
  cloneNode(deep: boolean): HtmlElement;
  appendChild(child: HtmlElement): void;
  remove(): void;
  getAttribute(name: string): string | null;
  hasAttribute(name: string): boolean;
  setAttribute(name: string, value: string): void;
  querySelector(selector: string): HtmlElement | undefined;
  querySelectorAll(selector: string): ArrayLike<HtmlElement>;
}

export interface HtmlDocument extends HtmlElement {
  readonly title: string;
  readonly body: HtmlElement | null;
  createElement(name: string): HtmlElement;
}

/** Parses as a browser would, but runs and loads nothing. */
export function parseHtml(html: string): HtmlDocument {
  return domino.createDocument(html, true);
}

/** `parseHtml` for a page of any size. */
export async function parseHtmlInSlices(html: string, slices: TimeSlices): Promise<HtmlDocument> {
  const parser = domino.createIncrementalHTMLParser();
  parser.end(html);
  while (parser.process(() => slices.isSpent())) await slices.pauseIfSpent();
  return parser.document();
}
