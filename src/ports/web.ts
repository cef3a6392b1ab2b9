import type { Result } from "./result.js";

export interface WebHit {
  readonly title: string;
  readonly url: string;
  readonly snippet: string;
}

export interface WebPage {
  /** After redirects. */
  readonly url: string;
  readonly markdown: string;
}

export interface Web {
  /** A block or a captcha is a failure, never an empty list. */
  search(query: string, maxResults: number, signal: AbortSignal): Promise<Result<readonly WebHit[]>>;
  /** Calls `permitPrivate` before it connects to a private or link-local address, after a redirect too. */
  fetch(
    url: string,
    permitPrivate: (url: string) => Promise<Result<unknown>>,
    signal: AbortSignal,
  ): Promise<Result<WebPage>>;
}
