import { lookup as resolveHost } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { fail, messageOf, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import type { Result } from "../../ports/result.js";
import type { Web, WebPage } from "../../ports/web.js";
import { bareHost } from "../base/http/proxy.js";
import { type Download, type Downloader, decodedText } from "./download.js";
import { markdownOf } from "./markdown.js";
import { isPrivateAddress, isPrivateName } from "./private-address.js";

const MAX_REDIRECTS = 10;
const ACCEPT = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5";
const BINARY_TYPE = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip))/i;

/** Follows redirects itself, so that every hop is checked before anything connects to it. */
export function pageFetcher(download: Downloader): Web["fetch"] {
  return async (address, permitPrivate, signal) => {
    const permitted = new Set<string>();
    let url = webUrl(address);
    for (let redirects = 0; url.ok && redirects <= MAX_REDIRECTS; redirects++) {
      const { href, origin, hostname } = url.value;
      const { isPrivate, lookup } = await pin(bareHost(hostname));
      if (isPrivate && !permitted.has(origin)) {
        const permission = await permitPrivate(href);
        if (!permission.ok) return permission;
        permitted.add(origin);
      }
      const response = await download(url.value, { headers: { accept: ACCEPT }, redirect: "manual", lookup, signal });
      if (!response.ok) return response;
      const { status, headers } = response.value;
      const location = status >= 300 && status < 400 && headers.get("location");
      if (!location) return pageOf(href, response.value, signal);
      url = webUrl(location, href);
    }
    return url.ok ? fail(`the page redirected more than ${MAX_REDIRECTS} times`) : url;
  };
}

function webUrl(address: string, base?: string): Result<URL> {
  const url = URL.canParse(address, base) ? new URL(address, base) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return ok(url);
  return fail(`${oneLine(address, 200)} is not a valid URL that starts with http:// or https://`);
}

/** Resolves a host once, and connects to the addresses that were checked. This prevents DNS rebinding. */
async function pin(host: string): Promise<{ isPrivate: boolean; lookup: LookupFunction }> {
  try {
    const found = await resolveHost(host, { all: true });
    return {
      isPrivate: found.some(({ address }) => isPrivateAddress(address)),
      lookup: (_host, { all }, done) => {
        // Sockets expect the callback to be asynchronous.
        setImmediate(done, null, all ? found : (found[0]?.address ?? ""), found[0]?.family);
      },
    };
  } catch (error) {
    // A proxy may still know the name. A direct connection fails with this error.
    return {
      isPrivate: isPrivateName(host),
      lookup: (_host, _options, done) => setImmediate(done, error as Error, ""),
    };
  }
}

async function pageOf(url: string, response: Download, signal: AbortSignal): Promise<Result<WebPage>> {
  const markdown = await contentOf(url, response, signal);
  if (response.status < 300) return markdown.ok ? ok({ url, markdown: markdown.value }) : markdown;
  const excerpt = markdown.ok ? oneLine(markdown.value, 300) : "";
  return fail(`${new URL(url).host} answered with HTTP ${response.status}${excerpt && `: ${excerpt}`}`);
}

async function contentOf(url: string, response: Download, signal: AbortSignal): Promise<Result<string>> {
  const type = response.headers.get("content-type") ?? "";
  const text = decodedText(response);
  if (BINARY_TYPE.test(type) || text.slice(0, 8192).includes("\0")) {
    return fail(`the page is ${oneLine(type, 80) || "binary data"}, not text. Download it with a command instead`);
  }
  const isHtml = type === "" ? /^\s*<(!doctype html|html)/i.test(text) : /html/i.test(type);
  try {
    return ok(isHtml ? await markdownOf(text, url, signal) : text);
  } catch (error) {
    if (signal.aborted) return fail("the request was stopped");
    return fail(`the page's HTML could not be converted: ${messageOf(error)}`);
  }
}
