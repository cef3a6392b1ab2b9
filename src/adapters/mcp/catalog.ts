import { isObject } from "../../domain/json.js";
import { count } from "../../domain/text/amounts.js";
import { oneLine } from "../../domain/text/clip.js";
import type { JsonObject } from "../../ports/message.js";
import type { Tool, ToolBox, ToolDescriptor } from "../../ports/tool.js";
import { offeredSchema } from "./tool-schema.js";

/** Past either limit, the model is offered the search and call tools in place of every schema. */
const MAX_DIRECT_TOOLS = 40;
const MAX_DIRECT_BYTES = 32 * 1024;

/** Anthropic refuses a whole request for one property name of another form. */
const PORTABLE_PROPERTY = /^[\w.-]{1,64}$/;
const SEARCH_TOOL = "search_mcp_tools";
const CALL_TOOL = "call_mcp_tool";
const SHOWN_IN_FULL = 5;
const SHOWN_BY_NAME = 300;

/** Decides how the servers' tools are offered to the model. */
export class ToolCatalog implements ToolBox {
  #tools = new Map<string, Tool>();
  #offered: readonly ToolDescriptor[] = [];

  constructor(private readonly serverIds: readonly string[]) {}

  replace(tools: readonly Tool[]): void {
    const pair = searchAndCallTools(this.serverIds, tools);
    const all = tools.map(descriptorOf);
    const fits = all.length <= MAX_DIRECT_TOOLS && Buffer.byteLength(JSON.stringify(all)) <= MAX_DIRECT_BYTES;
    const direct = fits ? all.filter(isPortable) : [];
    const offered = direct.length === all.length ? direct : [...direct, ...pair.map(descriptorOf)];

    this.#tools = new Map([...tools, ...pair].map((tool) => [tool.name, tool]));
    // A changed list invalidates the prompt cache, so an equal one keeps its identity.
    if (JSON.stringify(offered) !== JSON.stringify(this.#offered)) this.#offered = offered;
  }

  descriptors(): readonly ToolDescriptor[] {
    return this.#offered;
  }

  find(name: string): Tool | undefined {
    return this.#tools.get(name);
  }

  /** Redirects only to a server's tool, never to a built-in one. */
  redirect(called: string, { name, input = {} }: JsonObject) {
    if (called !== CALL_TOOL || typeof name !== "string" || !isObject(input)) return undefined;
    return name !== CALL_TOOL && this.#tools.has(name) ? { name, input } : undefined;
  }
}

function descriptorOf({ name, description, inputSchema }: Tool): ToolDescriptor {
  return { name, description, inputSchema: offeredSchema(inputSchema) };
}

function isPortable({ inputSchema }: ToolDescriptor): boolean {
  return Object.keys(inputSchema.properties ?? {}).every((name) => PORTABLE_PROPERTY.test(name));
}

/** The two descriptors depend only on the server ids, so tools can come and go without changing a request. */
function searchAndCallTools(serverIds: readonly string[], tools: readonly Tool[]): Tool[] {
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
