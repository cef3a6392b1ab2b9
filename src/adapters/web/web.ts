import type { Environment } from "../../ports/io.js";
import type { WebSearchSettings } from "../../ports/settings.js";
import type { Web } from "../../ports/web.js";
import type { Fetch } from "../base/http/fetch.js";
import { createDownloader } from "./download.js";
import { pageFetcher } from "./page.js";
import { searcher } from "./search.js";

export interface WebOptions {
  readonly fetch: Fetch;
  readonly env: Environment;
  readonly search?: WebSearchSettings;
  /** The timeout for each request. The wait for the user's permission doesn't count. */
  readonly timeoutMs?: number;
}

export function createWeb({ fetch, env, search = {}, timeoutMs = 30_000 }: WebOptions): Web {
  const download = createDownloader(fetch, timeoutMs);
  return { search: searcher(download, env, search), fetch: pageFetcher(download) };
}
