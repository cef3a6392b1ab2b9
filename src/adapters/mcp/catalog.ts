import type { JsonObject } from "../../ports/message.js";
import type { Tool, ToolBox, ToolDescriptor } from "../../ports/tool.js";
import { offeredSchema } from "./offered-schema.js";
import { CALL_TOOL, redirectedCall, searchAndCallTools } from "./tool-search.js";

/** Past either limit, the search-and-call pair stands in for every schema. */
const MAX_DIRECT_TOOLS = 40;
const MAX_DIRECT_BYTES = 32 * 1024;

/** Anthropic refuses a whole request for one property name of another form. */
const PORTABLE_PROPERTY = /^[\w.-]{1,64}$/;

/** Decides how the servers' tools are offered to the model. */
export class Catalog implements ToolBox {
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
    // A changed list costs the prompt cache, so an equal one keeps its identity.
    if (JSON.stringify(offered) !== JSON.stringify(this.#offered)) this.#offered = offered;
  }

  descriptors(): readonly ToolDescriptor[] {
    return this.#offered;
  }

  find(name: string): Tool | undefined {
    return this.#tools.get(name);
  }

  /** Leads only to a server's tool, never to a built-in one. */
  redirect(name: string, input: JsonObject) {
    const call = name === CALL_TOOL ? redirectedCall(input) : undefined;
    return call && call.name !== CALL_TOOL && this.#tools.has(call.name) ? call : undefined;
  }
}

function descriptorOf({ name, description, inputSchema }: Tool): ToolDescriptor {
  return { name, description, inputSchema: offeredSchema(inputSchema) };
}

function isPortable({ inputSchema }: ToolDescriptor): boolean {
  return Object.keys(inputSchema.properties ?? {}).every((name) => PORTABLE_PROPERTY.test(name));
}
