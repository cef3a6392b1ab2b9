import domino from "@mixmark-io/domino";

/** The part of the DOM that we use. */
export interface HtmlElement {
  readonly nodeName: string;
  readonly textContent: string;
  readonly childNodes: ArrayLike<HtmlElement>;
  getAttribute(name: string): string | null;
  closest(selector: string): HtmlElement | null;
  querySelector(selector: string): HtmlElement | undefined;
  querySelectorAll(selector: string): ArrayLike<HtmlElement>;
}

export interface HtmlDocument extends HtmlElement {
  readonly title: string;
  readonly body: HtmlElement | null;
}

/** Parses as a browser would, but runs and loads nothing. */
export function parseHtml(html: string): HtmlDocument {
  return domino.createDocument(html, true);
}
