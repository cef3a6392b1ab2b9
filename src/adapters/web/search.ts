import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { WebSearchSettings } from "../../ports/settings.js";
import type { Web, WebHit } from "../../ports/web.js";
import { type Download, type Downloader, type DownloadRequest, decodedText } from "./download.js";
import { parseHtml } from "./html.js";

export function searcher(download: Downloader, env: Environment, settings: WebSearchSettings): Web["search"] {
  const backend = BACKENDS[settings.backend ?? "duckduckgo"];
  const { label, remedy } = backend;
  const endpoint = settings.url ?? backend.endpoint ?? "";
  const keyVariable = backend.keyVariable && (settings.apiKeyEnv ?? backend.keyVariable);
  const key = (keyVariable && env[keyVariable]?.trim()) ?? "";

  return async (query, maxResults, signal) => {
    if (!URL.canParse(endpoint)) return fail(`${label} needs a valid webSearch.url in the settings`);
    // Checked here, because the error for an illegal header would repeat the key.
    if (keyVariable && !/^[!-~]+$/.test(key)) return fail(`${label} needs its API key in ${keyVariable}`);

    const { params = {}, ...request } = backend.request(query, maxResults, key);
    const url = new URL(endpoint);
    for (const [name, value] of Object.entries(params)) url.searchParams.set(name, value);
    const response = await download(url, { ...request, signal });
    if (!response.ok) return fail(`${label} search failed: ${response.error}`);

    const hits = hitsOf(backend, response.value);
    if (!hits.ok) return fail(`${label} ${oneLine(hits.error, 300)}. ${remedy}`);
    const usable = hits.value.filter((hit) => /^https?:\/\/\S+$/i.test(hit.url)).slice(0, maxResults);
    return ok(usable.map((hit) => ({ ...hit, title: oneLine(hit.title, 200), snippet: oneLine(hit.snippet, 600) })));
  };
}

function hitsOf(backend: SearchBackend, response: Download): Result<WebHit[]> {
  if (response.status >= 300) return fail(`refused the search with HTTP ${response.status}`);
  try {
    return backend.hits(decodedText(response));
  } catch {
    return fail("sent something other than search results");
  }
}

export interface SearchBackend {
  readonly label: string;
  readonly endpoint?: string;
  readonly keyVariable?: string;
  /** The advice to show when a search fails. */
  readonly remedy: string;
  request(query: string, max: number, key: string): SearchRequest;
  /** May throw on an answer of another shape. */
  hits(body: string): Result<WebHit[]>;
}

interface SearchRequest extends Pick<DownloadRequest, "method" | "headers" | "body"> {
  readonly params?: Readonly<Record<string, string>>;
}

type JsonHit = Readonly<Partial<Record<"title" | "url" | "content" | "description", string>>>;

const MAX_RESULTS = 20;

const BACKENDS: Readonly<Record<NonNullable<WebSearchSettings["backend"]>, SearchBackend>> = {
  duckduckgo: {
    label: "DuckDuckGo",
    endpoint: "https://html.duckduckgo.com/html/",
    remedy: "Try again later, or set webSearch.backend to brave, tavily or searxng in the settings",
    request: (q) => ({ method: "POST", body: new URLSearchParams({ q }) }),
    hits: duckDuckGoHits,
  },
  brave: {
    label: "Brave",
    endpoint: "https://api.search.brave.com/res/v1/web/search",
    keyVariable: "BRAVE_API_KEY",
    remedy: "Check the key and its quota",
    request: (q, max, key) => ({
      params: { q, count: String(Math.min(max, MAX_RESULTS)) },
      headers: { accept: "application/json", "x-subscription-token": key },
    }),
    hits(body) {
      const { type, web } = JSON.parse(body);
      // A search that found nothing has no `web` part.
      const results: JsonHit[] = !web && type === "search" ? [] : web.results;
      return ok(results.map(({ title, url, description }) => hitOf({ title, url, content: plain(description) })));
    },
  },
  tavily: {
    label: "Tavily",
    endpoint: "https://api.tavily.com/search",
    keyVariable: "TAVILY_API_KEY",
    remedy: "Check the key and its quota",
    request: (query, max, key) => ({
      method: "POST",
      headers: { "content-type": "application/json", authorization: `Bearer ${key}` },
      body: JSON.stringify({ query, max_results: Math.min(max, MAX_RESULTS) }),
    }),
    hits: (body) => ok(JSON.parse(body).results.map(hitOf)),
  },
  searxng: {
    label: "SearXNG",
    remedy: "Check that webSearch.url is its /search address, and that its search.formats include json",
    request: (q) => ({ params: { q, format: "json" } }),
    hits(body) {
      const { results, unresponsive_engines: failed = [] } = JSON.parse(body);
      if (results.length === 0 && failed.length > 0)
        return fail(`got no answer from its engines (${failed.join("; ")})`);
      return ok(results.map(hitOf));
    },
  },
};

function hitOf({ title, url, content }: JsonHit): WebHit {
  return { title: String(title ?? ""), url: String(url ?? ""), snippet: String(content ?? "") };
}

function plain(html = ""): string {
  return parseHtml(html).body?.textContent ?? "";
}

function duckDuckGoHits(html: string): Result<WebHit[]> {
  const page = parseHtml(html);
  if (page.querySelector("#challenge-form")) return fail("blocked the search with a captcha");
  const hits = Array.from(page.querySelectorAll(".web-result:not(.result--ad)")).flatMap((result) => {
    const link = result.querySelector("h2 a[href]");
    if (!link) return [];
    // Links may lead through DuckDuckGo's own redirect.
    const target = new URL(link.getAttribute("href") ?? "", "https://duckduckgo.com");
    const url = (target.hostname === "duckduckgo.com" && target.searchParams.get("uddg")) || target.href;
    return hitOf({ title: link.textContent, url, content: result.querySelector(".result__snippet")?.textContent });
  });
  const isAnswer = hits.length > 0 || page.querySelector(".no-results, .result--no-result");
  return isAnswer ? ok(hits) : fail("sent a page without a list of results, which may be a block");
}
