import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { createFetch } from "../../src/adapters/base/http/fetch.js";
import { createModelDirectory } from "../../src/adapters/models/directory.js";
import { ask } from "../adapters/models/harness.js";
import { seededFractions } from "../support/seeded.js";

const MOST_CHUNKS = 400;

/** Serves a recording on loopback, and returns what the real gateway makes of it. */
export async function replay({ protocol, body }, seed) {
  const server = createServer(async (request, response) => {
    await request.toArray();
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const chunk of cut(Buffer.from(body), seed)) {
      response.write(chunk);
      // Lets the client read, so that the chunks don't merge.
      await new Promise(setImmediate);
    }
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());

  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  const directory = createModelDirectory({
    env: { HOME: process.env.HOME, RECORDED_API_KEY: "dummy-key" },
    providers: { recorded: { protocol, baseUrl, apiKeyEnv: "RECORDED_API_KEY" } },
    fetch: async () => createFetch({}),
    onSecret: () => {},
  });
  // A reply that is exactly as long as the limit would count as cut off.
  return ask(directory.open(directory.find("recorded/model").value), { maxTokens: 1_000_000 });
}

/** Cuts at any byte, so also inside lines and characters. */
function cut(bytes, seed) {
  const count = Math.min(MOST_CHUNKS, Math.ceil(bytes.length / 20));
  const places = seededFractions(seed, count).map((fraction) => Math.floor(fraction * bytes.length));
  const starts = [...new Set([0, ...places])].sort((a, b) => a - b);
  return starts.map((start, index) => bytes.subarray(start, starts[index + 1]));
}
