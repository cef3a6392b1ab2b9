import { fail, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { WebSearchSettings } from "../../ports/settings.js";
import type { Web, WebHit } from "../../ports/web.js";
import { type Download, type Downloader, decodedText } from "./download.js";
import { BACKENDS, type SearchBackend } from "./search-backends.js";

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
