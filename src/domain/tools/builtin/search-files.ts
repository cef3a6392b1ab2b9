import { displayPath, isInside } from "../../paths.js";
import { toolError } from "../pipeline.js";
import { defineBuiltin } from "../workbench.js";

const DEFAULT_MAX_RESULTS = 100;
const MAX_RESULTS = 2000;

export const searchFiles = defineBuiltin({
  name: "search_files",
  description:
    "Search a tree, honouring .gitignore. With content_pattern, gives matching lines as path:line:text; without it, file paths.",
  inputSchema: {
    type: "object",
    properties: {
      content_pattern: { type: "string", description: "Regular expression (ripgrep syntax)" },
      file_pattern: { type: "string", description: "Glob, such as *.ts or src/**/test_*" },
      path: { type: "string" },
      max_results: { type: "integer", minimum: 1 },
    },
    additionalProperties: false,
  },
  effect: "read",
  access: ({ path = "." }) => ({ kind: "read", path }),

  async run(input, { grant, folder, signal }, { searcher }) {
    const maxResults = Math.min(input.max_results ?? DEFAULT_MAX_RESULTS, MAX_RESULTS);
    const query = {
      path: grant.path,
      contentPattern: input.content_pattern || undefined,
      filePattern: input.file_pattern || undefined,
      maxResults,
      skip: (grant.confinement ? [...grant.confinement.hidden, "/proc"] : []).filter(
        (path) => !isInside(grant.path, path),
      ),
    };
    const findings = await searcher.search(query, signal);
    if (!findings.ok) return toolError(`The search failed: ${findings.error}`);
    const { hits, capped, incomplete } = findings.value;
    const rows = hits.map(({ path, line, text }) => displayPath(path, folder) + (line ? `:${line}:${text}` : ""));
    if (capped) rows.push(`[stopped at ${maxResults} results; narrow the search, or raise max_results]`);
    if (incomplete) rows.push(`[the search was incomplete: ${incomplete}]`);
    return { output: rows.join("\n") || "No matches." };
  },
});
