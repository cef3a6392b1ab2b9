import { toolError } from "../results.js";
import { defineBuiltin } from "../tool-deps.js";

const DEFAULT_MAX_RESULTS = 5;
const MAX_RESULTS = 20;

export const webSearch = defineBuiltin({
  name: "web_search",
  description: "Search the web. Gives titles, URLs and snippets.",
  inputSchema: {
    type: "object",
    properties: { query: { type: "string", minLength: 1 }, max_results: { type: "integer", minimum: 1 } },
    required: ["query"],
    additionalProperties: false,
  },
  effect: "read",
  access: ({ query }) => ({ kind: "network", url: query }),

  async run({ query, max_results = DEFAULT_MAX_RESULTS }, { signal }, { web }) {
    const hits = await web.search(query, Math.min(max_results, MAX_RESULTS), signal);
    if (!hits.ok) return toolError(`The search failed: ${hits.error}`);
    const rows = hits.value.map(({ title, url, snippet }) => `${title}\n${url}\n${snippet}`);
    return { output: rows.join("\n\n") || "No results." };
  },
});
