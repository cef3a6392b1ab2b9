import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { statelessServers } from "./stateless-server.mjs";

/** The 2026-07-28 server as a handler for `startSite`. `cutStreams` breaks every reply that is still open. */
export function statelessHandler(folder) {
  const factory = statelessServers(folder, () => handler.notify.toolsChanged());
  const handler = createMcpHandler(factory, { legacy: "reject" });
  const open = new Set();
  onTestFinished(() => handler.close());

  async function answer({ method, url, headers, body, closed }, response) {
    const hangUp = new AbortController();
    open.add(response);
    void closed.then(() => open.delete(response) && hangUp.abort());
    const init = { method, headers, body: body || undefined, signal: hangUp.signal };
    const reply = await handler.fetch(new Request(`http://${headers.host}${url}`, init));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    await pipeline(Readable.from(reply.body ?? []), response).catch(() => {});
  }
  function cutStreams() {
    for (const response of open) response.destroy();
  }
  return { answer, cutStreams };
}
