import { gunzipSync } from "node:zlib";
import { onAbort } from "../../domain/abort.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import { formatBytes } from "../../domain/text/amounts.js";
import type { Result } from "../../ports/result.js";
import type { Fetch, FetchInit, FetchResponse } from "../base/http/fetch.js";

const MAX_BYTES = 5 * 2 ** 20;
const TOO_LARGE = `the response is larger than ${formatBytes(MAX_BYTES)}`;
const USER_AGENT = "Mozilla/5.0 (compatible; indusagi)";
const CHARSET_IN_HEADER = /charset=["']?([\w:.-]+)/i;
const CHARSET_IN_MARKUP = /<(?:meta[^>]+charset|\?xml[^>]+encoding)=["']?([\w:.-]+)/i;

export interface Download {
  readonly status: number;
  readonly headers: FetchResponse["headers"];
  readonly bytes: Buffer;
}

export interface DownloadRequest extends Pick<FetchInit, "method" | "body" | "lookup" | "redirect"> {
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal: AbortSignal;
}

export type Downloader = (url: URL, request: DownloadRequest) => Promise<Result<Download>>;

/** Makes requests that end within `timeoutMs`, and never hold more than the size limit, even once unpacked. */
export function createDownloader(fetch: Fetch, timeoutMs: number): Downloader {
  return async (url, { signal, headers, ...init }) => {
    const request = new AbortController();
    const release = onAbort(signal, () => request.abort("the request was stopped"));
    const timer = setTimeout(() => request.abort(`${url.host} took longer than ${timeoutMs / 1000} s`), timeoutMs);
    try {
      const response = await fetch(url, {
        ...init,
        headers: { "user-agent": USER_AGENT, "accept-encoding": "gzip", ...headers },
        compress: false,
        signal: request.signal,
      });
      return ok({ status: response.status, headers: response.headers, bytes: await readBody(response, request) });
    } catch (error) {
      if (request.signal.aborted) return fail(String(request.signal.reason));
      return fail((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? TOO_LARGE : messageOf(error));
    } finally {
      clearTimeout(timer);
      release();
    }
  };
}

async function readBody({ body, headers }: FetchResponse, request: AbortController): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    body.on("error", reject).on("end", resolve);
    body.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BYTES) chunks.push(chunk);
      else request.abort(TOO_LARGE);
    });
    if (Number(headers.get("content-length")) > MAX_BYTES) request.abort(TOO_LARGE);
  });
  request.signal.throwIfAborted();
  const bytes = Buffer.concat(chunks);
  const isPacked = size > 0 && /gzip/i.test(headers.get("content-encoding") ?? "");
  return isPacked ? gunzipSync(bytes, { maxOutputLength: MAX_BYTES }) : bytes;
}

/** Decodes the body in the charset that the header declares, or else the document itself. */
export function decodedText({ bytes, headers }: Download): string {
  const type = headers.get("content-type") ?? "";
  const markup = /html|xml|^$/i.test(type) ? bytes.toString("latin1", 0, 2048) : "";
  const declared = CHARSET_IN_HEADER.exec(type) ?? CHARSET_IN_MARKUP.exec(markup);
  try {
    // Without `stream`, Node 20 reads windows-1252 as Latin-1, and loses curly quotes and the euro sign.
    return new TextDecoder(declared?.[1]).decode(bytes, { stream: true });
  } catch {
    return bytes.toString();
  }
}
