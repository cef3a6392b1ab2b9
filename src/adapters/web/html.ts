import { setImmediate } from "node:timers/promises";
import domino from "@mixmark-io/domino";

const SLICE_MS = 20;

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

/** Lets long work share the event loop with the terminal and with other agents, and be stopped. */
export class TimeSlices {
  readonly #began = performance.now();
  #start = this.#began;

  constructor(
    private readonly signal: AbortSignal,
    private readonly limitMs: number,
  ) {}

  isSpent(): boolean {
    return performance.now() - this.#start >= SLICE_MS;
  }

  /** Throws once the signal has fired or the time is up. */
  async pauseIfSpent(): Promise<void> {
    if (!this.isSpent()) return;
    await setImmediate();
    this.signal.throwIfAborted();
    this.#start = performance.now();
    if (this.#start - this.#began > this.limitMs) {
      throw new Error(`it took longer than ${this.limitMs / 1000} s. Download the page with a command instead`);
    }
  }
}
