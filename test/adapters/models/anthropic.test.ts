import { expect, test } from "vitest";
import { answered, model, user } from "./harness.js";

const env = { ANTHROPIC_API_KEY: "k" };
const CALL = { calls: [{ name: "read_file" }] };
const START = { type: "message_start", message: { usage: { input_tokens: 10, cache_creation_input_tokens: 5 } } };
const open = (index, content_block) => ({ type: "content_block_start", index, content_block });
const extend = (index, delta) => ({ type: "content_block_delta", index, delta });
const end = (stop_reason, more = {}) => [
  { type: "message_delta", delta: { stop_reason, ...more }, usage: { output_tokens: 3 } },
  { type: "message_stop" },
];

test("hidden and redacted thinking go back unchanged and in order, but not unsigned thinking", async () => {
  const raw = [
    START,
    open(0, { type: "redacted_thinking", data: "opaque" }),
    open(1, { type: "thinking", thinking: "unsigned", signature: "" }),
    open(2, { type: "tool_use", id: "a", name: "read_file", input: {} }),
    ...end("tool_use"),
  ];
  const { ask, server } = await model("sonnet", [{ raw }, { thinking: "", ...CALL }, { text: "Ok" }], { env });
  const messages = [user("Hi")];
  for (let step = 0; step < 3; step++) messages.push(...answered((await ask({ messages })).value));
  const [, first, , second] = server.requests[2].body.messages;
  expect(first.content).toMatchObject([{ type: "redacted_thinking", data: "opaque" }, { type: "tool_use" }]);
  expect(second.content[0]).toEqual({ type: "thinking", thinking: "", signature: expect.any(String) });
});

test("thinking after an edited prefix is reported as stale", async () => {
  const { ask } = await model("sonnet", [{ thinking: "Hm", ...CALL }], { env });
  const messages = [user("Hi"), ...answered((await ask()).value)];
  expect((await ask({ messages, system: "Another day." })).error.kind).toBe("stale_thinking");
});

test("each request marks the place where the last one's cache ends", async () => {
  const { ask, server } = await model("sonnet", () => ({ thinking: "Hm", calls: Array(30).fill(CALL.calls[0]) }), {
    env,
  });
  const messages = [user("Hi")];
  for (let step = 0; step < 4; step++) messages.push(...answered((await ask({ messages })).value));
  const marked = server.requests.map(({ body }) =>
    body.messages.flatMap(({ content }, index) => (content.at(-1).cache_control ? index : [])),
  );
  expect(marked).toEqual([[0], [0, 2], [2, 4], [4, 6]]);
  expect(server.requests[3].body.system[0].cache_control).toEqual({ type: "ephemeral" });
});

test("blocks may overlap, come whole, or be of an unknown type", async () => {
  const raw = [
    START,
    open(0, { type: "text", text: "He" }),
    open(1, { type: "tool_use", id: "a", name: "read_file", input: { path: "x" } }),
    open(2, { type: "novelty" }),
    extend(2, { type: "text_delta", text: "?" }),
    extend(0, { type: "text_delta", text: "llo" }),
    { type: "novel_event" },
    ...end("pause_turn"),
  ];
  const { ask } = await model("sonnet", [{ raw, stall: true }], { env });
  expect((await ask()).value).toEqual({
    blocks: [
      { kind: "text", text: "Hello" },
      { kind: "tool_call", id: "a", name: "read_file", input: { path: "x" } },
    ],
    stop: "pause",
    usage: { inputTokens: 10, outputTokens: 3, cacheWriteTokens: 5 },
  });
});

test.each([
  ["refusal", { kind: "fatal", message: expect.stringContaining("because") }],
  ["model_context_window_exceeded", { kind: "overflow" }],
  ["schema_enforcement_failed", { kind: "transient" }],
])("a reply that stops with %s fails, and is still billed", async (reason, failure) => {
  const raw = [START, ...end(reason, { stop_details: { explanation: "because" } })];
  const { ask } = await model("sonnet", [{ raw }], { env });
  expect((await ask()).error).toMatchObject({ ...failure, usage: { inputTokens: 10, outputTokens: 3 } });
});

test.each([
  ["sonnet", "none", 4000, { type: "adaptive", display: "summarized" }, "low"],
  ["claude-sonnet-4-6", "xhigh", 4000, { type: "adaptive", display: "summarized" }, "max"],
  ["claude-haiku-4-5", "high", 4000, { type: "enabled", budget_tokens: 3000 }, undefined],
  ["claude-haiku-4-5", "high", 1000, undefined, undefined],
  ["anthropic/unlisted", undefined, 4000, undefined, undefined],
  ["anthropic/unlisted", "high", 4000, { type: "adaptive", display: "summarized" }, "high"],
])(
  "%s at effort %s and %i tokens is asked only for what it can do",
  async (name, effort, maxTokens, thinking, sent) => {
    const { ask, server } = await model(name, [{ text: "Ok" }], { env });
    await ask({ effort, maxTokens });
    const { body } = server.requests[0];
    expect([body.thinking, body.output_config?.effort]).toEqual([thinking, sent]);
  },
);

test("a thinking budget waits for the next prompt, if this one's calls began without thinking", async () => {
  const { ask, server } = await model("claude-haiku-4-5", () => ({ thinking: "Hm", ...CALL }), { env });
  const { blocks } = (await ask({ effort: "high" })).value;
  const stripped = [user("Hi"), ...answered({ blocks: blocks.slice(1) })];
  const closed = [...stripped, { role: "assistant", blocks: [{ kind: "text", text: "Ok" }] }, user("More")];
  for (const messages of [[user("Hi"), ...answered({ blocks })], stripped, closed])
    await ask({ effort: "high", messages });
  expect(server.refusals).toEqual([]);
  expect(server.requests.map(({ body }) => "thinking" in body)).toEqual([true, true, false, true]);
});

test.each([{ AWS_BEARER_TOKEN_BEDROCK: "k" }, { AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "s" }])(
  "Bedrock is sent a version that its older models know, with %j",
  async (keys) => {
    const options = { env: { ...keys, AWS_REGION: "us-east-1" } };
    const { ask } = await model("amazon/us.anthropic.claude-sonnet-4-6", [{ text: "Ok" }], options);
    expect((await ask()).text).toBe("Ok");
  },
);

test("text is read the same however its events are written, and what arrives together is one delta", async () => {
  const event = (type, fields, padding = "") => `event: ${type}\ndata: {"type":"${type}"${fields}${padding}}\n\n`;
  const text = (json, padding?) =>
    event("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":${json}}`, padding);
  const stream = [
    `\uFEFF${event("message_start", ',"message":{"id":"msg_1","model":"served"}')}`,
    event("content_block_start", ',"index":0,"content_block":{"type":"text"}'),
    text('"plain é "'),
    text('"padded "', "    "),
    "event: ping\ndata: not JSON\n\n",
    text(JSON.stringify('a "quote"}}\n\\')),
    text('"\\u00e9","other":"field"'),
    event("message_stop", ""),
  ];
  const { ask } = await model("sonnet", [{ raw: [stream.join("")] }], { env: { ANTHROPIC_API_KEY: "dummy" } });
  const { deltas, value } = await ask();
  const whole = 'plain é padded a "quote"}}\n\\é';
  expect(value).toMatchObject({ model: "served", blocks: [{ kind: "text", text: whole }] });
  expect(deltas.filter(({ kind }) => kind === "text")).toEqual([{ kind: "text", text: whole }]);
});
