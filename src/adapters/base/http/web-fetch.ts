import { onAbort } from "../../../domain/abort.js";
import type { Fetch, FetchInit, FetchResponse } from "./fetch.js";

const STATUSES_WITHOUT_BODY = [204, 205, 304];

/**
 * Our fetch in the shape of the global one, for SDKs that read a body as a web stream. It takes a URL, never a
 * `Request`, and a body of text, bytes or form fields.
 */
export function withWebResponses(fetch: Fetch): typeof globalThis.fetch {
  return async (target, { method, headers, body, redirect, signal } = {}) => {
    // Not `AbortSignal.any`: Node 20 may collect such a signal while its request still runs.
    const request = new AbortController();
    const release = onAbort(signal ?? undefined, () => request.abort(signal?.reason));
    try {
      const init = { method, redirect, headers: new Headers(headers), body: body as FetchInit["body"] };
      const response = await fetch(String(target), { ...init, signal: request.signal });
      const stream = webStream(response.body, request, release);
      const { status, statusText, url } = response;
      const content = STATUSES_WITHOUT_BODY.includes(status) ? null : stream;
      const web = new Response(content, { status, statusText, headers: [...response.headers] });
      return Object.defineProperty(web, "url", { value: url });
    } catch (error) {
      release();
      request.abort();
      throw error;
    }
  };
}

function webStream(body: FetchResponse["body"], request: AbortController, release: () => void): ReadableStream {
  let isOpen = true;
  const finish = (last: () => void) => {
    if (!isOpen) return;
    isOpen = false;
    release();
    last();
  };
  return new ReadableStream<Uint8Array>({
    start(controller) {
      body.on("error", (error) => finish(() => controller.error(error)));
      body.on("end", () => finish(() => controller.close()));
      body.on("data", (chunk: Buffer) => isOpen && controller.enqueue(chunk));
    },
    cancel: () => finish(() => request.abort()),
  });
}
