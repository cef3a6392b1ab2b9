import domino from "@mixmark-io/domino";
import type { TimeSlices } from "./time-slices.js";

/** The part of the DOM that we use. */
export interface HtmlElement {
  readonly nodeName: string;
  readonly textContent: string;
  readonly childNodes: ArrayLike<HtmlElement>;
  readonly firstChild: HtmlElement | null;
  appendChild(child: HtmlElement): void;
  remove(): void;
  getAttribute(name: string): string | null;
  closest(selector: string): HtmlElement | null;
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
  while (parser.process(() => slices.isSpent())) await slices.next();
  return parser.document();
}
