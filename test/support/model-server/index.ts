// A loopback server that speaks all four model protocols, and refuses what the real APIs refuse.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropic } from "./anthropic.js";
import { gemini } from "./gemini.js";
import { openaiChat } from "./openai-chat.js";
import { openaiResponses } from "./openai-responses.js";
import { checkConversation, checkWellFormed, demand, halves, Refused, sse } from "./rules.js";
import type { Reply, Script, SeenRequest } from "./types.js";

const PROTOCOLS = [anthropic, openaiChat, openaiResponses, gemini];

/** `pages` holds the JSON, or a function that gives it, at paths such as `/v1/models`. */
export async function startModelServer(script: Script, pages = {}) {
  const requests: SeenRequest[] = [];
  /** Why each refused request was refused. Faults that the script asked for are not among them. */
  const refusals: string[] = [];
  const issuedIds = new Set();

  async function serve(incoming, response) {
    const path = incoming.url.split("?")[0];
    const protocol = PROTOCOLS.find((candidate) => candidate.path.test(path));
    try {
      const bytes = Buffer.concat(await incoming.toArray());
      const page = typeof pages[path] === "function" ? pages[path]() : pages[path];
      if (page || incoming.method === "GET")
        return sendJson(response, page ? 200 : 404, page ?? { error: "not found" });
      demand(protocol, `no such path: ${path}`, 404);
      const closed = new Promise<void>((resolve) => response.once("close", resolve));
      const request = { ...inspect(protocol, incoming, bytes, issuedIds), closed };
      const serial = requests.push(request);
      const reply = typeof script === "function" ? await script(request) : script[serial - 1];
      demand(reply, `the script has no reply for request ${serial}`);
      for (const { id } of reply.calls ?? []) issuedIds.add(id);
      await answer(response, protocol, request, reply, serial);
    } catch (error) {
      if (response.destroyed) return;
      refusals.push(error instanceof Refused ? error.message : error.stack);
      const status = error.status ?? 400;
      if (response.headersSent) response.destroy();
      else sendJson(response, status, (protocol ?? openaiChat).error(status, error.message));
    }
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: "dummy-anthropic-key-for-tests",
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: "dummy-openai-key-for-tests",
    },
    /** The requests that passed the API's rules. */
    requests,
    refusals,
    async close() {
      await new Promise((resolve) => server.close(resolve).closeAllConnections());
    },
  };
}

function inspect(protocol, { url, headers }, bytes, issuedIds) {
  const json = bytes.toString();
  checkWellFormed(json);
  const body = JSON.parse(json);
  demand(body.stream || url.endsWith("?alt=sse"), "this server only streams");
  const view = protocol.read(body, url, headers);
  checkConversation(view, issuedIds);
  const byRole = (role) => view.messages.filter((message) => message.role === role);
  return {
    protocol: protocol.name,
    path: url,
    headers,
    body,
    bytes: bytes.length,
    ...view,
    userText: byRole("user")
      .map(({ text }) => text)
      .join("\n"),
    results: byRole("tool").flatMap(({ results }) => results.map(({ output }) => output)),
    step: byRole("assistant").length,
  };
}

async function answer(response, protocol, request, reply: Reply, serial) {
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
  if (reply.overflow) return sendJson(response, 400, protocol.error(400, protocol.overflow));
  if (reply.status) {
    const body = reply.body ?? protocol.error(reply.status, reply.message ?? `scripted ${reply.status}`);
    return sendJson(response, reply.status, body, reply.headers);
  }

  const { content, ending } = reply.raw
    ? { content: reply.raw.map((chunk) => rawChunk(chunk)), ending: [] }
    : protocol.stream(expand(reply, request, serial), request);
  response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
  const paced = reply.raw || reply.deltaDelayMs !== undefined;
  if (paced) {
    for (const chunk of content) {
      if (response.destroyed) return;
      response.write(chunk);
      await sleep(reply.deltaDelayMs ?? 0);
    }
  }
  const unsent = paced ? "" : content.join("");
  if (reply.drop) response.write(`${unsent}:\n`, () => response.destroy());
  else if (reply.stall) response.write(`${unsent}:\n`);
  else if (reply.truncate) response.end(unsent);
  else response.end(unsent + (reply.streamError ? protocol.errorEvent(reply.streamError) : ending.join("")));
}

function rawChunk(chunk) {
  return typeof chunk === "string" || chunk instanceof Uint8Array ? chunk : sse(chunk, chunk.type);
}

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

/** Fills in what the script left out. Call ids hold the step, so they stay unique when a conversation changes server. */
function expand(reply: Reply, request, serial) {
  const calls = (reply.calls ?? []).map(({ id, name, input = {} }, index, all) => {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    const isCut = reply.cutOff && index === all.length - 1;
    return { id: id ?? `call_${request.step}_${serial}_${index}`, name, json: isCut ? halves(json)[0] : json };
  });
  const pieces = piecesOf(reply);
  const written = [reply.thinking ?? "", ...pieces, ...calls.map(({ json }) => json)].join("");
  const usage = {
    inputTokens: Math.ceil(request.bytes / 4),
    outputTokens: Math.ceil(written.length / 4),
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    ...reply.usage,
  };
  const promptTokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  return { thinking: reply.thinking, cutOff: reply.cutOff, pieces, calls, usage: { ...usage, promptTokens }, serial };
}

function piecesOf({ text, deltas }: Reply) {
  if (Array.isArray(deltas)) return deltas;
  if (text === undefined) return Array.from({ length: deltas ?? 0 }, (_, index) => `word${index} `);
  const characters = [...text];
  const count = Math.min(deltas ?? 1, characters.length);
  const edge = (index) => Math.floor((index * characters.length) / count);
  return Array.from({ length: count }, (_, index) => characters.slice(edge(index), edge(index + 1)).join(""));
}
