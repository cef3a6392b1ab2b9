import type { McpServerSettings } from "../../ports/settings.js";
import type { ToolBox } from "../../ports/tool.js";
import { Catalog } from "./catalog.js";
import { Connection, type ConnectionSupport, type McpServerStatus } from "./connection.js";

export interface FleetOptions extends ConnectionSupport {
  readonly servers: readonly McpServerSettings[];
}

export interface McpToolBox extends ToolBox {
  /** Settles when every server has connected, failed or passed its deadline. Never rejects. */
  readonly ready: Promise<void>;
  status(): readonly McpServerStatus[];
  /** Settles when every process that a server started has ended. */
  close(): Promise<void>;
}

/** Connects to all the servers at once, in the background. Each one's tools appear as soon as it is ready. */
export function connectMcpServers({ servers, ...support }: FleetOptions): McpToolBox {
  const catalog = new Catalog(servers.map(({ id }) => id));
  const republish = () => catalog.replace(connections.flatMap(({ tools }) => tools));
  const connections: Connection[] = servers.map((server) => new Connection(server, support, republish));
  const forEach = async (act: (connection: Connection) => Promise<unknown>) => {
    await Promise.all(connections.map(act));
  };

  return {
    ready: forEach((connection) => connection.connect()),
    descriptors: () => catalog.descriptors(),
    find: (name) => catalog.find(name),
    redirect: (name, input) => catalog.redirect(name, input),
    status: () => connections.map((connection) => connection.status()),
    close: () => forEach((connection) => connection.close()),
  };
}
