import { expect, it, onTestFinished } from "vitest";
import { modelServer } from "../support/cli.js";
import { speaksMessages } from "./endpoint.js";
import { startProxy } from "./proxy.js";

const messages = [{ role: "user", content: "Hello" }];
const streamed = { model: "another", stream: true };
const CHAT = ["/chat/completions", { ...streamed, messages, max_tokens: 900, stream_options: { include_usage: true } }];
const REQUESTS = [
  CHAT,
  ["/messages", { ...streamed, messages, max_tokens: 900 }],
  ["/responses", { ...streamed, input: messages, store: false }],
  ["/models/chosen:streamGenerateContent?alt=sse", { contents: [{ role: "user", parts: [{ text: "Hello" }] }] }],
];

async function proxyTo(script) {
  const server = await modelServer(script);
  const endpoint = { card: { id: "chosen" }, url: `${server.url}/v1`, key: "the-real-key", headers: {} };
  const proxy = await startProxy(endpoint, { steps: 5, maxTokens: 50 }, 7);
  onTestFinished(() => proxy.close());
  async function ask(path, body, key = proxy.dummyKey) {
    const init = { method: "POST", headers: { authorization: `Bearer ${key}` }, body: JSON.stringify(body) };
    const response = await fetch(`${proxy.url}/v1${path}`, init);
    await response.text();
    return response.status;
  }
  return { server, proxy, ask };
}

it.each(REQUESTS)("meters %s, and holds it to the model and the output limit", async (path, body) => {
  const usage = { inputTokens: 30, outputTokens: 9, cacheReadTokens: 200 };
  const { server, proxy, ask } = await proxyTo([{ text: "So", calls: [{ name: "a" }, { name: "b" }], usage }]);
  await ask(path, body);
  expect(server.requests).toMatchObject([
    { model: "chosen", maxTokens: 50, headers: { authorization: "Bearer the-real-key" } },
  ]);
  expect(proxy.exchanges).toMatchObject([{ outcome: "answered", calls: 2, usage }]);
});

it.each([
  [{ overflow: true }, "refused"],
  [{ status: 429 }, "outage"],
  [{ status: 503 }, "outage"],
  [{ text: "Half", drop: true }, "outage"],
  [{ text: "Half", truncate: true }, "outage"],
  [{ text: "Half", streamError: "Overloaded" }, "outage"],
])("takes %j as: %s", async (reply, outcome) => {
  const { proxy, ask } = await proxyTo([reply]);
  await ask(...CHAT).catch(() => {});
  expect(proxy.exchanges).toMatchObject([{ outcome }]);
});

it("ends the run after three outages in a row", async () => {
  const { proxy, ask } = await proxyTo(() => ({ status: 503 }));
  await ask(...CHAT);
  await ask(...CHAT);
  expect(proxy.signal.aborted).toBe(false);
  await ask(...CHAT);
  expect(proxy.signal.reason).toBe("outage");
});

it("leaves out the seed once the server has refused it", async () => {
  const refusal = { status: 422, message: "seed: extra inputs are not permitted" };
  const { server, ask } = await proxyTo(({ body }) => (body.seed ? refusal : { text: "Hi" }));
  expect([await ask(...CHAT), await ask(...CHAT)]).toEqual([200, 200]);
  expect(server.requests.map(({ body }) => body.seed)).toEqual([7, undefined, undefined]);
});

it("lends the key neither to another client nor for another path", async () => {
  const { server, ask } = await proxyTo([]);
  expect([await ask(...CHAT, "another-key"), await ask("/files", {})]).toEqual([401, 404]);
  expect([...server.requests, ...server.refusals]).toEqual([]);
});

it("finds out whether a server also speaks Messages", async () => {
  const { url } = await modelServer([]);
  expect(await speaksMessages({ protocol: "openai-chat", url: `${url}/v1` })).toBe(true);
  expect(await speaksMessages({ protocol: "openai-chat", url: `${url}/chat-only` })).toBe(false);
});
