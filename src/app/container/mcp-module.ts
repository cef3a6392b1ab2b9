import type { McpToolBox } from "../../adapters/mcp/mcp-tool-box.js";
import { unlessAborted, withinTime } from "../../domain/abort.js";
import { once } from "../../domain/once.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { ToolDescriptor } from "../../ports/tool.js";
import { resolveVersion } from "../version.js";
import type { Module, Resolved } from "./module.js";
import { type McpServers, TOKENS as T } from "./tokens.js";

const NO_TOOLS: readonly ToolDescriptor[] = [];

const NEEDS = {
  host: T.Host,
  paths: T.Paths,
  clock: T.Clock,
  loadFetch: T.Fetch,
  childEnv: T.ChildEnvironment,
  supervisor: T.Supervisor,
  credentials: T.Credentials,
  mask: T.Mask,
};

/**
 * Binds `ToolBox` to the tools of these MCP servers. The first request waits for them, for at most `maxWaitMs`; the
 * tools of a slower server join a later request.
 */
export function mcpModule(servers: readonly McpServerSettings[], maxWaitMs?: number): Module {
  return (provide) => {
    provide(T.McpServers, NEEDS, (deps) => connectOnDemand(servers, maxWaitMs, deps));
    provide(T.ToolBox, { mcp: T.McpServers }, ({ mcp }) => mcp);
  };
}

function connectOnDemand(
  servers: readonly McpServerSettings[],
  maxWaitMs: number | undefined,
  { host, paths, clock, loadFetch, ...ports }: Resolved<typeof NEEDS>,
): McpServers {
  let toolBox: McpToolBox | undefined;
  async function connect() {
    const [mcp, fetch] = await Promise.all([import("../../adapters/mcp/mcp-tool-box.js"), loadFetch()]);
    const place = { folder: paths.folder, env: host.env, notify: host.notify, version: resolveVersion() };
    toolBox = mcp.connectMcpServers({ ...ports, ...place, servers, fetch });
  }
  const start = once(async () => {
    if (servers.length === 0) return;
    const connecting = connect();
    host.closables.push(() => connecting.then(() => toolBox?.close()));
    await connecting;
  });
  const settled = once(() => {
    const ready = start().then(() => toolBox?.ready);
    return maxWaitMs === undefined ? ready : withinTime(ready, clock, maxWaitMs);
  });
  return {
    start,
    status: () => toolBox?.status() ?? [],
    descriptors: () => toolBox?.descriptors() ?? NO_TOOLS,
    find: (name) => toolBox?.find(name),
    redirect: (name, input) => toolBox?.redirect?.(name, input),
    beforeStep: ({ signal }) => unlessAborted(settled(), signal),
  };
}
