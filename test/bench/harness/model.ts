// The tests' model server parses and checks every request, which costs most for whoever sends most. This one shares
// its encoders and only collects the bytes, so that the checks can wait until the clock has stopped.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropic } from "../../support/model-server/anthropic.js";
import { gemini } from "../../support/model-server/gemini.js";
import { openaiChat } from "../../support/model-server/openai-chat.js";
import { openaiResponses } from "../../support/model-server/openai-responses.js";

const PROTOCOLS = [anthropic, openaiChat, openaiResponses, gemini];

/** Where a cloud's sign-in can be pointed. */
export const TOKEN_PATH = "/token";
const TOKEN = JSON.stringify({ access_token: "dummy-access-token", token_type: "Bearer", expires_in: 3600 });

export interface Reply {
  /** The text, as its deltas. */
  pieces?: string[];
  call?: { name: string; input: object };
  delayMs?: number;
  inputTokens?: number;
}

export type Script = Reply[] | ((body: Buffer, index: number) => Reply);

export const ANSWER = "quokka";
export const answer: Reply = { pieces: [ANSWER] };
export const call = (name, input): Reply => ({ call: { name, input } });

export async function startModel(tls?: { key: Buffer; cert: Buffer }) {
  /** A list's replies are encoded during the warm-up, and only sent after that. */
  const encoded = new WeakMap<Reply, Buffer>();
  let script: Script = [];
  let heard = nothingHeard();
  let serial = 0;

  async function serve(request, response) {
    const body = Buffer.concat(await request.toArray());
    const protocol = PROTOCOLS.find(({ path }) => path.test(request.url.split("?")[0]));
    if (request.url === TOKEN_PATH) return response.setHeader("content-type", "application/json").end(TOKEN);
    if (!protocol) return response.writeHead(404).end();
    const index = heard.count++;
    heard.first ??= body;
    heard.last = body;
    const reply = Array.isArray(script) ? script[index] : script(body, index);
    if (!reply) return response.writeHead(400).end(JSON.stringify(protocol.error(400, "one request too many")));
    if (!encoded.has(reply)) encoded.set(reply, encode(protocol, reply, ++serial));
    if (reply.delayMs) await sleep(reply.delayMs);
    response.writeHead(200, { "content-type": "text/event-stream" }).end(encoded.get(reply));
  }

  const options = { keepAliveTimeout: 60_000, ...tls };
  const listener = (request, response) => serve(request, response).catch(() => response.destroy());
  const server = (tls ? createTlsServer : createServer)(options, listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`,
    /** Starts a script afresh, and gives the record of its requests, which fills as they come. */
    play(next: Script) {
      script = next;
      heard = nothingHeard();
      return heard;
    },
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

function nothingHeard(): { count: number; first?: Buffer; last?: Buffer } {
  return { count: 0 };
}

function encode(protocol, { pieces = [], call, inputTokens = 1000 }: Reply, serial) {
  const calls = call ? [{ id: `call_${serial}`, name: call.name, json: JSON.stringify(call.input) }] : [];
  const usage = { inputTokens, promptTokens: inputTokens, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0 };
  const request = { model: "claude-sonnet-4-6", body: { stream_options: { include_usage: true } } };
  const { content, ending } = protocol.stream({ pieces, calls, usage, serial }, request);
  // Claude Code merges replies that share an id.
  return Buffer.from([...content, ...ending].join("").replace('"msg_1"', `"msg_${serial}"`));
}
