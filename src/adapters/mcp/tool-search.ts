import { isObject } from "../../domain/json.js";
import { count } from "../../domain/text/amounts.js";
import { oneLine } from "../../domain/text/clip.js";
import type { JsonObject } from "../../ports/message.js";
import type { Tool } from "../../ports/tool.js";

const SEARCH_TOOL = "search_mcp_tools";
export const CALL_TOOL = "call_mcp_tool";
const SHOWN_IN_FULL = 5;
const SHOWN_BY_NAME = 300;

/** Their descriptors depend on the server ids alone, so tools may come and go without changing a request. */
export function searchAndCallTools(serverIds: readonly string[], tools: readonly Tool[]): Tool[] {
  return [
    {
      name: SEARCH_TOOL,
      description:
        `Find tools of the connected MCP servers (${oneLine(serverIds.join(", "), 300)}). ` +
        `Returns the best matches with their input schemas, to run with ${CALL_TOOL}. An empty query lists the names.`,
      inputSchema: {
        type: "object",
        properties: { query: { type: "string", description: "Keywords, or a tool's exact name" } },
        required: ["query"],
      },
      effect: "read",
      access: () => ({ kind: "none" }),
      run: ({ query }) => ({ output: search(tools, String(query).trim()) }),
    },
    {
      name: CALL_TOOL,
      description: `Run a tool that ${SEARCH_TOOL} found.`,
      inputSchema: {
        type: "object",
        properties: {
          name: { type: "string" },
          input: { type: "object", description: "Must fit that tool's input schema", additionalProperties: true },
        },
        required: ["name"],
      },
      effect: "read",
      access: () => ({ kind: "none" }),
      // A call that names a real tool is redirected to it, and never gets here.
      run: ({ name }) => ({ output: `No MCP tool is named ${name}. Find one with ${SEARCH_TOOL}.`, isError: true }),
    },
  ];
}

export function redirectedCall({ name, input = {} }: JsonObject): { name: string; input: JsonObject } | undefined {
  return typeof name === "string" && isObject(input) ? { name, input } : undefined;
}

function search(tools: readonly Tool[], query: string): string {
  const exact = tools.find((tool) => tool.name === query);
  const matches = exact ? [exact] : ranked(tools, query);
  if (matches.length === 0) return `${query && "Nothing matched. "}All ${count(tools.length, "tool")}: ${names(tools)}`;

  const best = matches
    .slice(0, SHOWN_IN_FULL)
    .map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema }));
  const rest = matches.slice(SHOWN_IN_FULL);
  return [...best, ...(rest.length > 0 ? [`Weaker matches: ${names(rest, 30)}`] : [])].join("\n");
}

/** A word counts for more in a name than in a description, and for more the fewer tools have it. */
function ranked(tools: readonly Tool[], query: string): Tool[] {
  const entries = tools.map((tool) => ({
    tool,
    name: tool.name.toLowerCase(),
    text: `${tool.name} ${tool.description}`.toLowerCase(),
    score: 0,
  }));
  for (const word of new Set(query.toLowerCase().match(/[\p{L}\p{N}]+/gu))) {
    const stem = word.replace(/(?<=...)s$/, "");
    const holders = entries.filter(({ text }) => text.includes(stem));
    const rarity = Math.log(1 + tools.length / holders.length);
    for (const entry of holders) entry.score += entry.name.includes(stem) ? 3 * rarity : rarity;
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ tool }) => tool);
}

function names(tools: readonly Tool[], max = SHOWN_BY_NAME): string {
  const shown = tools.slice(0, max).map(({ name }) => name);
  return shown.join(", ") + (tools.length > max ? ` and ${tools.length - max} more` : "");
}
