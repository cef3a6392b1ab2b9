// A server that speaks only revision 2026-07-28, built with the official SDK. Run as a program, it serves stdio.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

export const STATELESS_SERVER = fileURLToPath(import.meta.url);

const tool = (name, properties = {}) => ({ name, inputSchema: { type: "object", properties } });
const text = (value) => ({ content: [{ type: "text", text: value }] });

/** Returns a factory of servers that share one list of tools, a page each, and log to `folder` as the stub does. */
export function statelessServers(folder, announceChange = (server) => server.sendToolListChanged()) {
  const log = join(folder, "received.jsonl");
  const record = (method) => appendFileSync(log, `${JSON.stringify({ pid: process.pid, method })}\n`);
  const tools = [tool("act"), tool("regional", { region: { type: "string", "x-mcp-header": "Region" } })];
  record("started");

  async function call(server, { name, arguments: input, _meta }, { signal, notify }) {
    record("tools/call");
    if (input.die) process.exit(7);
    if (input.elicit) {
      const params = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
      return { resultType: "input_required", inputRequests: { sure: { method: "elicitation/create", params } } };
    }
    if (input.add) {
      tools.push(tool(input.add));
      if (!input.quietly) await announceChange(server);
    }
    if (input.hang) {
      const cancelled = new Promise((resolve) => signal.addEventListener("abort", resolve));
      const params = { progressToken: _meta.progressToken, progress: 1, total: 2 };
      await notify({ method: "notifications/progress", params });
      await cancelled;
      record("cancelled");
    }
    return text(input.region ?? name);
  }

  return () => {
    const server = new Server({ name: "stateless", version: "1" }, { capabilities: { tools: { listChanged: true } } });
    server.setRequestHandler("tools/list", ({ params }) => {
      const page = Number(params?.cursor ?? 0);
      return { tools: [tools[page]], ...(page + 1 < tools.length && { nextCursor: String(page + 1) }) };
    });
    server.setRequestHandler("tools/call", ({ params }, { mcpReq }) => call(server, params, mcpReq));
    return server;
  };
}

if (process.argv[1] === STATELESS_SERVER) serveStdio(statelessServers("."), { legacy: "reject" });
