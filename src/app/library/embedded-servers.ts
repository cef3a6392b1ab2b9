import type { McpToolBox } from "../../adapters/mcp/mcp-tool-box.js";
import { unlessAborted } from "../../domain/abort.js";
import { once } from "../../domain/once.js";
import type { RunHook } from "../../domain/run/run-hook.js";
import type { ToolBox, ToolDescriptor } from "../../ports/tool.js";
import type { Closable } from "../boot/closables.js";
import type { Token } from "../container/tokens.js";

/** As a tool box, the servers' tools. As a hook, it holds a request until they have connected, failed or timed out. */
export type EmbeddedServers = ToolBox & RunHook;

export const EMBEDDED_SERVERS = Symbol.for("indusagi.EmbeddedServers") as unknown as Token<EmbeddedServers>;

const NO_TOOLS: readonly ToolDescriptor[] = [];

/** MCP servers that start with the first request of any agent in a container. */
export function embeddedServers(connect: () => Promise<McpToolBox>, closables: Closable[]): EmbeddedServers {
  let fleet: McpToolBox | undefined;
  const ready = once(async () => {
    const connecting = connect();
    // The fleet adds its own release only once its code has loaded, so closing must wait for that.
    closables.push(() => connecting);
    fleet = await connecting;
    await fleet.ready;
  });
  return {
    descriptors: () => fleet?.descriptors() ?? NO_TOOLS,
    find: (name) => fleet?.find(name),
    redirect: (name, input) => fleet?.redirect?.(name, input),
    beforeStep: ({ signal }) => unlessAborted(ready(), signal),
  };
}
