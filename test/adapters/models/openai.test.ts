import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { answered, model, user } from "./harness.js";

const env = { OPENAI_API_KEY: "k", OPENROUTER_API_KEY: "k" };
const DONE = "data: [DONE]\n\n";

describe("Chat Completions", () => {
  const delta = (fields, finish_reason = null) => ({ choices: [{ delta: fields, finish_reason }] });
  const call = (place, name, args) => delta({ tool_calls: [{ ...place, function: { name, arguments: args } }] });
  const replyTo = async (...raw) => (await (await model("gpt-4o", [{ raw }], { env })).ask()).value;

  test.each([
    ["no index", [call({ id: "x" }, "a", '{"n"'), call({}, null, ":1}"), call({ id: "y" }, "a", '{"n":2}')]],
    ["no id", [call({ index: 0 }, "a", '{"n"'), call({ index: 1 }, "a", '{"n":2}'), call({ index: 0 }, null, ":1}")]],
    ["neither", [call({}, "a", '{"n":1}'), call({}, "a", ""), call({}, null, '{"n":2}')]],
    ["one index", [call({ index: 0, id: "x" }, "a", '{"n":1}'), call({ index: 0, id: "y" }, "a", '{"n":2}')]],
    ["one id", [call({ index: 0, id: "x" }, "a", '{"n":1}'), call({ index: 1, id: "x" }, "a", '{"n":2}')]],
    [
      "repeated names",
      [call({ index: 0 }, "a", '{"n"'), call({ index: 0 }, "a", ":1}"), call({ index: 1 }, "a", { n: 2 })],
    ],
  ])("keeps two calls apart with %s", async (_, chunks) => {
    const { blocks } = await replyTo(...chunks, delta({}, "stop"));
    expect(blocks).toMatchObject([1, 2].map((n) => ({ id: expect.any(String), name: "a", input: { n } })));
  });

  test.each([
    ["", "tool_calls", undefined],
    ["", "length", "cut_off"],
    ["null", "tool_calls", "not_an_object"],
    ["[7]", "tool_calls", "not_an_object"],
    ["{'a': 1}", "tool_calls", "not_an_object"],
    ['{"content":"ab', "stop", "cut_off"],
  ])("arguments %j that end with %s are %s", async (args, finish, malformed) => {
    const { blocks } = await replyTo(call({ id: "x" }, "a", args), delta({}, finish));
    expect(blocks).toEqual([{ kind: "tool_call", id: "x", name: "a", input: {}, malformed }]);
  });

  test.each([
    ["a field of its own", { content: null, refusal: "I can't." }],
    ["a part of the content", { content: [{ type: "refusal", refusal: "I can't." }] }],
  ])("a refusal in %s is shown, and is no answer", async (_, fields) => {
    const { ask } = await model("gpt-4o", [{ raw: [delta(fields), delta({}, "stop"), DONE] }], { env });
    expect(await ask()).toMatchObject({ text: "I can't.", error: { kind: "fatal", code: "refusal" } });
  });

  test("an empty refusal beside the text is none", async () => {
    expect(await replyTo(delta({ content: "", refusal: "" }), delta({ content: "Hi" }, "stop"))).toMatchObject({
      stop: "end",
    });
  });

  test("the last usage wins, wherever it is, and [DONE] alone ends a reply", async () => {
    const running = { ...delta({ content: "Hi" }), usage: { prompt_tokens: 9, completion_tokens: 1 } };
    const last = {
      choices: [{ usage: { prompt_tokens: 9, completion_tokens: 2, total_tokens: 14, cached_tokens: 4 } }],
    };
    expect((await replyTo(running, last, { choices: null }, DONE)).usage).toEqual({
      inputTokens: 5,
      outputTokens: 5,
      cacheReadTokens: 4,
    });
    expect(await replyTo(delta({ content: "Hi" }), "data: [DONE]")).toEqual({
      blocks: [{ kind: "text", text: "Hi" }],
      stop: "end",
    });
  });

  test("reasoning details and a call's extra content go back whole", async () => {
    const detail = (fields) =>
      delta({ reasoning: fields.text, reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const extra_content = { google: { thought_signature: "t" } };
    const raw = [
      detail({ text: "One " }),
      detail({ text: "two" }),
      detail({ signature: "s" }),
      call({ id: "x", extra_content }, "a", "{}"),
      DONE,
    ];
    const { ask, server } = await model("openrouter/some/model", [{ raw }, { text: "Ok" }], { env });
    await ask({ messages: [user("Hi"), ...answered((await ask()).value)] });
    expect(server.requests[1].body.messages[2]).toMatchObject({
      reasoning_details: [{ type: "reasoning.text", index: 0, text: "One two", signature: "s" }],
      tool_calls: [{ extra_content }],
    });
  });

  test("text survives any split of the bytes, and CRLF line ends", async () => {
    let raw;
    const { ask } = await model("gpt-4o", () => ({ raw }), { env });
    const survives = async (text, cuts) => {
      const bytes = Buffer.from(`data: ${JSON.stringify(delta({ content: text }, "stop"))}\r\n\r\n`);
      const edges = [0, ...cuts.map((cut) => cut % bytes.length).sort((a, b) => a - b), bytes.length];
      raw = edges.slice(1).map((edge, index) => bytes.subarray(edges[index], edge));
      expect((await ask()).text).toBe(text);
    };
    const property = fc.asyncProperty(fc.string({ unit: "grapheme", minLength: 8 }), fc.array(fc.nat()), survives);
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test("a server behind OPENAI_BASE_URL is sent no cache key, which it may not know", async () => {
    const options = { env: { ...env, OPENAI_BASE_URL: "https://llm.example.com/v1" } };
    const { ask, server } = await model("gpt-4o", [{ text: "Ok" }], options);
    await ask();
    expect(server.requests[0].body).not.toHaveProperty("prompt_cache_key");
  });
});

describe("Responses", () => {
  const event = (type, fields) => ({ type: `response.${type}`, ...fields });
  const completed = (...output) => event("completed", { response: { status: "completed", output } });
  const REASONING = { type: "reasoning", id: "rs_1", summary: [] };

  test("a refusal is shown, and is no answer", async () => {
    const item = { type: "message", id: "m", content: [{ type: "refusal", refusal: "I can't." }] };
    const raw = [event("refusal.delta", { item_id: "m", output_index: 0, delta: "I can't." }), completed(item)];
    const { ask } = await model("gpt-6.2-sol", [{ raw }], { env });
    expect(await ask()).toMatchObject({ text: "I can't.", error: { kind: "fatal", code: "refusal" } });
  });

  test("takes encrypted reasoning from the last event, and items that came without deltas", async () => {
    const message = { type: "message", id: "m", content: [{ type: "output_text", text: "Hi" }] };
    const raw = [
      event("output_item.done", { output_index: 0, item: REASONING }),
      completed({ ...REASONING, encrypted_content: "e" }, message),
    ];
    const reply = await (await model("gpt-6.2-sol", [{ raw }], { env })).ask();
    expect(reply.value.blocks).toMatchObject([{ native: { reasoning: { encrypted_content: "e" } } }, { text: "Hi" }]);
    expect(reply.text).toBe("Hi");
  });

  test("never sends half of a reasoning pair, and keeps a message's phase", async () => {
    const script = [
      { thinking: "Hm", text: "Reading", calls: [{ name: "read_file" }] },
      { text: "Ok" },
      { text: "Ok" },
    ];
    const { ask, server } = await model("gpt-6.2-sol", script, { env });
    const [thinking, ...rest] = (await ask()).value.blocks;
    await ask({ messages: [user("Hi"), ...answered({ blocks: rest })] });
    await ask({ messages: [user("Hi"), { role: "assistant", blocks: [thinking] }, user("Go on")] });
    expect(server.refusals).toEqual([]);
    expect(server.requests[1].body.input[1].phase).toBe("commentary");
  });

  test("an unverified organization gets its answers, and is asked for a summary only once", async () => {
    const refusal = { status: 400, message: "Your organization must be verified to generate reasoning summaries." };
    const script = ({ body }) => (body.reasoning.summary ? refusal : { text: "Ok" });
    const { ask, server } = await model("gpt-6.2-sol", script, { env });
    expect([(await ask()).text, (await ask()).text]).toEqual(["Ok", "Ok"]);
    expect(server.requests).toHaveLength(3);
  });

  test("an overflow inside the stream is an overflow", async () => {
    const raw = [{ type: "error", code: "context_length_exceeded", message: "Too much" }];
    expect((await (await model("gpt-6.2-sol", [{ raw }], { env })).ask()).error.kind).toBe("overflow");
  });
});
