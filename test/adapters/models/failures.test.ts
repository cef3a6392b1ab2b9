import { getEventListeners } from "node:events";
import { describe, expect, test } from "vitest";
import { model, user } from "./harness.js";

const KEY = "sk-dummy-0123456789";
const env = { ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY, GEMINI_API_KEY: KEY };
const WITH_IMAGE = [user("Look", { kind: "image", mediaType: "image/png", data: "AAAA" })];

async function failureOf(reply, request?) {
  return (await (await model("gpt-4o", [reply], { env })).ask(request)).error;
}

test.each([
  ["fatal", 429, { error: { code: "insufficient_quota", message: "You exceeded your current quota" } }],
  ["fatal", 429, { error: { code: "subscription_sharing_usage_limit_exceeded" } }],
  ["transient", 503, { error: { code: "subscription_sharing_usage_unavailable" } }],
  ["fatal", 400, { error: { message: "Your credit balance is too low" } }],
  ["transient", 429, { error: { message: "Rate limit: input token count per minute. See /account/billing" } }],
  ["overflow", 400, { message: "Input is too long for requested model." }],
  ["overflow", 400, { object: "error", message: "This model's maximum context length is 4096 tokens" }],
  ["overflow", 500, { error: "prompt too long; exceeded max context length by 9 tokens" }],
  ["overflow", 400, { error: { message: "invalid params, context window exceeds limit" } }],
  ["overflow", 400, [{ error: { message: "Your request exceeded model token limit: 262144" } }]],
  ["stale_thinking", 400, { error: { message: "Invalid `signature` in `thinking` block" } }],
  ["stale_thinking", 400, { error: { message: "The final block in an assistant message cannot be `thinking`." } }],
  ["fatal", 400, { error: { message: "tools.0: the property image is not allowed" } }],
  ["transient", 502, "<html>Bad Gateway</html>"],
  ["fatal", 404, ""],
])("%s: %i %j", async (kind, status, body) => {
  expect((await failureOf({ status, body })).kind).toBe(kind);
});

test("a refused image is told from other bad requests", async () => {
  const failure = await failureOf({ status: 400, message: "image exceeds 5 MB maximum" }, { messages: WITH_IMAGE });
  expect(failure.kind).toBe("media");
});

test("a wait is read in each form", async () => {
  const wait = async (reply) => (await failureOf({ status: 429, ...reply })).retryAfterMs;
  expect(await wait({ headers: { "retry-after-ms": "250", "retry-after": "1" } })).toBe(250);
  expect(await wait({ headers: { "retry-after": new Date(Date.now() + 7.2e6).toUTCString() } })).toBeGreaterThan(3.6e6);
  expect(await wait({ body: { error: { message: "Quota; check billing", details: [{ retryDelay: "12s" }] } } })).toBe(
    12_000,
  );
  expect(await wait({ headers: { "retry-after": "soon" } })).toBeUndefined();
  expect(await wait({ headers: { "retry-after": "-1" } })).toBeUndefined();
});

test("a message is one short line, without the key", async () => {
  const { message } = await failureOf({ status: 401, message: `Wrong key ${KEY}\n${"x".repeat(9000)}` });
  expect(message).toMatch(/^OpenAI answered 401: Wrong key \[key\] x+…\. Set OPENAI_API_KEY/);
  expect(message.length).toBeLessThan(800);
});

describe.each(["sonnet", "gpt-4o", "gpt-6.2-sol", "gemini-4-neon"])("%s", (name) => {
  test("a web page or an error under status 200 is not retried as a broken stream", async () => {
    const script = [{ raw: ["<!doctype html><p>Sign in</p>"] }, { raw: ['{"error":{"code":401,"message":"No"}}'] }];
    const { ask } = await model(name, script, { env });
    expect((await ask()).error).toMatchObject({ kind: "fatal", message: expect.stringContaining("base URL") });
    expect((await ask()).error).toMatchObject({ kind: "fatal", message: expect.stringContaining("401: No") });
  });

  test("a comment is a sign of life, and a broken event is worth a retry", async () => {
    const { ask } = await model(name, [{ raw: [": working\n\n", "event: message_start\ndata: {broken\n\n"] }], { env });
    const { deltas, error } = await ask();
    expect(deltas[0]).toEqual({ kind: "activity" });
    expect(error.kind).toBe("transient");
  });

  test("a server that is down is named", async () => {
    const { ask, server } = await model(name, [], { env });
    await server.close();
    expect((await ask()).error).toMatchObject({ kind: "transient", message: expect.stringContaining("ECONNREFUSED") });
  });

  test("a slow reader holds the deltas back, and no listener is left on the signal", async () => {
    const { ask } = await model(name, [{ deltas: 20 }], { env });
    const { signal } = new AbortController();
    let reading = 0;
    const overlaps = [];
    const onDelta = async () => {
      overlaps.push(reading++);
      await new Promise(setImmediate);
      reading--;
    };
    expect((await ask({ onDelta, signal })).text).toContain("word19");
    expect(Math.max(...overlaps)).toBe(0);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });

  test("no delta follows an abort, however many have arrived", async () => {
    const { ask } = await model(name, [{ deltas: 2000 }], { env });
    const controller = new AbortController();
    const late = [];
    const onDelta = (delta) => {
      if (controller.signal.aborted) late.push(delta);
      if (delta.kind === "text") controller.abort();
    };
    expect(await ask({ onDelta, signal: controller.signal })).toMatchObject({ error: { kind: "aborted" } });
    expect(late).toEqual([]);
  });
});
