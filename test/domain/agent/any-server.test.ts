// Servers that depart from the protocol, and what the agent learns from their refusals.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { call, impatientClock, png, testAgent } from "../../support/agent.js";
import { modelServer, runCli } from "../../support/cli.js";
import { scratchFolder } from "../../support/scratch.js";

async function local(script, { pages, provider, id = "small", ...options } = {}) {
  const server = await modelServer(script, pages);
  const baseUrl = provider?.protocol === "anthropic" ? server.url : `${server.url}/v1`;
  const settings = { providers: { local: { baseUrl, ...provider } } };
  return { server, ...testAgent({ model: `local/${id}`, settings, ports: { clock: impatientClock }, ...options }) };
}

const refuse = (message, status = 400) => ({ status, message });
const chunks = (...choices) => ({ raw: choices.map((choice) => ({ choices: [choice] })) });
const noticesOf = (bench) =>
  bench
    .eventsOf("notice")
    .map(({ text }) => text)
    .join("\n");

describe("a field that the server refuses", () => {
  it.each([
    ["stream_options", "Unrecognized request argument supplied: stream_options"],
    ["stream_options", '[{"type":"extra_forbidden","loc":["body","stream_options"],"input":{"reasoning_effort":1}}]'],
    ["reasoning_effort", "property 'reasoning_effort' is unsupported"],
    ["reasoning_effort", '"small" does not support thinking'],
    ["max_tokens", "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."],
  ])("is left out from then on: %s", async (field, message) => {
    const { agent, server } = await local(({ body }) => (field in body ? refuse(message) : { text: "fine" }), {
      effort: "high",
    });
    expect((await agent.submit("one")).answer).toBe("fine");
    expect((await agent.submit("two")).answer).toBe("fine");
    expect(server.requests.map(({ body }) => field in body)).toEqual([true, false, false]);
    expect(Object.keys(server.requests[2].body).length).toBeGreaterThanOrEqual(
      Object.keys(server.requests[0].body).length - 1,
    );
    expect(server.requests[2].maxTokens).toBe(8192);
  });

  it("is reported if it carried the user's effort", async () => {
    const bench = await local([refuse("unknown field reasoning_effort"), { text: "fine" }], { effort: "high" });
    await bench.agent.submit("go");
    expect(noticesOf(bench)).toContain('refused the effort "high"');
  });

  it("is remembered by the next process", async () => {
    const server = await modelServer(({ body }) =>
      body.stream_options ? refuse("unknown field: stream_options") : { text: "fine" },
    );
    const home = scratchFolder({
      ".indusagi/settings.json": JSON.stringify({ providers: { local: { baseUrl: `${server.url}/v1` } } }),
    });
    for (const _ of [1, 2])
      expect((await runCli("indusagi", ["-m", "local/x", "-p", "go"], { home })).stdout).toBe("fine\n");
    expect(server.requests).toHaveLength(3);
    expect(JSON.parse(readFileSync(join(home, ".indusagi/endpoints.json"), "utf8")).version).toBe(1);
  });

  it("is not blamed for a refusal that leaving it out doesn't end", async () => {
    const script = [refuse("unknown thing near stream_options"), refuse("no such model"), { text: "fine" }];
    const { agent, server } = await local(script);
    expect((await agent.submit("go")).error.message).toContain("no such model");
    await agent.submit("again");
    expect(server.requests[2].body).toHaveProperty("stream_options");
  });

  it.each([
    refuse("An unexpected error occurred. Please include the request ID.", 500),
    refuse("An unknown error occurred: failed to store response", 500),
    refuse("timeout exceeded waiting for the runner: context canceled", 500),
  ])("is not read into a passing fault: %j", async (fault) => {
    const server = await modelServer([fault, { text: "fine" }]);
    const { agent } = testAgent({ model: "gpt-6.2-sol", env: server.env, ports: { clock: impatientClock } });
    expect((await agent.submit("go")).answer).toBe("fine");
    expect(server.requests[1].body).toEqual(server.requests[0].body);
  });

  it("can be named in the settings", async () => {
    const compat = { omit: ["stream_options"], maxTokensField: "max_completion_tokens" };
    const { agent, server } = await local([{ text: "fine" }], { provider: { compat } });
    await agent.submit("go");
    expect(Object.keys(server.requests[0].body).sort()).toEqual([
      "max_completion_tokens",
      "messages",
      "model",
      "stream",
      "tools",
    ]);
  });

  it.each([
    ["sonnet", "The compiled grammar is too large", '"strict":true'],
    ["sonnet", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", "eager_input"],
    ["sonnet", "system.0.cache_control: Extra inputs are not permitted", "cache_control"],
    ["gpt-6.2-sol", "Unrecognized request argument supplied: include", '"include"'],
    ["gpt-6.2-sol", "Invalid value: 'custom'", '"custom"'],
    ["gpt-6.2-sol", "Unsupported parameter: 'prompt_cache_key'", "prompt_cache_key"],
  ])("goes from a request to %s after: %s", async (model, message, sign) => {
    const server = await modelServer(({ body }) =>
      JSON.stringify(body).includes(sign) ? refuse(message) : { text: "fine" },
    );
    const { agent } = testAgent({ model, env: server.env });
    expect((await agent.submit("go")).answer).toBe("fine");
    expect(server.requests).toHaveLength(2);
  });
});

describe("a server's rules for a history", () => {
  it("reasoning that must be passed back is, after a compaction too", async () => {
    const { agent, server } = await local(({ body, tools }) => {
      if (tools.length === 0) return { text: "A summary." };
      const lacks = body.messages.some((message) => message.role === "assistant" && !message.reasoning_content);
      if (lacks) return refuse("The `reasoning_content` in the thinking mode must be passed back to the API.");
      return { thinking: "hm", text: "word ".repeat(400) };
    });
    for (let turn = 0; turn < 12; turn++) await agent.submit("go");
    await agent.compact();
    expect((await agent.submit("go on")).error).toBeUndefined();
    expect(server.requests.at(-1).userText).toContain("A summary.");
  });

  it("roles alternate after a turn was stopped in a call", async () => {
    const { agent, server } = await local(({ body, step }) => {
      const spoken = body.messages.filter(({ role, tool_calls }) => /user|assistant/.test(role) && !tool_calls);
      const alternates = spoken.every(({ role }, index) => (role === "user") === (index % 2 === 0));
      if (!alternates) return refuse("conversation roles must alternate user/assistant/user/assistant/...", 500);
      return step === 0 ? call("run_command", { command: "sleep 30" }) : { text: "fine" };
    });
    await agent.submit("go", { onEvent: ({ kind }) => void (kind === "tool_started" && agent.abort()) });
    await agent.tell("A note.");
    expect((await agent.submit("go on")).answer).toBe("fine");
    expect(server.requests).toHaveLength(3);
  });

  it("the system prompt joins the first message where there is no system role", async () => {
    const { agent, server } = await local(({ system }) =>
      system ? refuse("System role not supported", 500) : { text: "fine" },
    );
    await agent.submit("my task");
    expect(server.requests[1].userText).toMatch(/^You are a coding agent[\s\S]*my task$/);
  });

  it("call ids are shortened for a server that demands it", async () => {
    const { agent, server } = await local(({ messages, step }) => {
      const odd = messages.flatMap(({ calls }) => calls).find(({ id }) => !/^[a-z\d]{9}$/i.test(id));
      if (odd) return refuse(`Tool call id was ${odd.id} but must be a-z, A-Z, 0-9, with a length of 9.`);
      return step < 3 ? call("list_directory") : { text: "fine" };
    });
    expect((await agent.submit("go")).answer).toBe("fine");
    expect(server.refusals).toEqual([]);
  });

  it.each(["functions.read_file:0", `call_${"x".repeat(37)}`])(
    "the id %s goes back as it is, but not to another model",
    async (id) => {
      const script = ({ step }) => (step === 0 ? { calls: [{ id, name: "list_directory" }] } : { text: "fine" });
      const { agent, server } = await local(script);
      const idSent = () => server.requests.at(-1).messages[1].calls[0].id;
      await agent.submit("go");
      expect(idSent()).toBe(id);
      agent.builtins.collection = "read-only";
      await agent.submit("after the history was rebased");
      expect(idSent()).toBe(id);
      agent.model = testAgent({ model: "sonnet", env: server.env }).agent.model;
      await agent.submit("to another model");
      expect(idSent()).toMatch(/^[\w-]{1,40}$/);
    },
  );

  it("an id that the model repeats keeps its form", async () => {
    const calls = [{ id: "functions.list_directory:0", name: "list_directory" }];
    const { agent, results } = await local(({ step }) =>
      step === 0 ? { calls: [...calls, ...calls] } : { text: "fine" },
    );
    await agent.submit("go");
    expect(results().map(({ callId }) => callId)).toEqual(["functions.list_directory:0", "functions.list_directory:1"]);
  });
});

describe("the window", () => {
  const list = (fields) => ({ "/v1/models": { data: [{ id: "small", ...fields }] } });

  it.each([
    ["vLLM", list({ max_model_len: 9000 })],
    ["llama.cpp", { ...list({}), "/props": { default_generation_settings: { n_ctx: 9000 } } }],
    [
      "LM Studio",
      {
        ...list({}),
        "/api/v0/models": { data: [{ id: "small", max_context_length: 1e5, loaded_context_length: 9000 }] },
      },
    ],
    ["Ollama", { ...list({}), "/api/ps": { models: [{ name: "small:latest", context_length: 9000 }] } }],
  ])("is asked of %s before the first request", async (_name, pages) => {
    const { agent, server } = await local([{ text: "fine" }], { pages });
    await agent.submit("go");
    expect(agent.model.card.contextWindow).toBe(9000);
    expect(server.requests[0].maxTokens).toBeLessThan(8000);
  });

  it("of an Ollama model that isn't loaded yet keeps a long prompt from being cut", async () => {
    const models = [];
    const load = () => ({ done: models.push({ name: "small", context_length: 4096 }) });
    const pages = { ...list({}), "/api/ps": () => ({ models }), "/api/generate": load };
    const { agent, server } = await local([{ text: "half read" }], { pages });
    expect((await agent.submit("word ".repeat(13_000))).error.message).toContain("OLLAMA_CONTEXT_LENGTH");
    expect(server.requests).toEqual([]);
  });

  it("is found out when the server counts only part of the prompt", async () => {
    const { agent } = await local(() => ({ text: "half read", usage: { inputTokens: 4096 } }));
    expect((await agent.submit("word ".repeat(13_000))).error.message).toMatch(/read only 4\.1k of about \d+/);
  });

  it("is not doubted for text that takes few tokens", async () => {
    const { agent } = await local(() => ({ text: "fine", usage: { inputTokens: 4096 } }));
    expect((await agent.submit(`${"=".repeat(100)}\n`.repeat(600))).answer).toBe("fine");
  });

  it.each([
    "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is 8192 tokens and your request has 1500 input tokens (8192 > 8192 - 1500).",
    "This model's maximum context length is 8,192 tokens. However, you requested 9692 tokens (1500 in the messages, 8192 in the completion).",
    "This model's maximum context length is 8192 tokens. However, you requested 8192 output tokens and your prompt contains at least 1 input tokens",
    "'max_tokens' is too large: this model's maximum context length is 8192",
    "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: 1500 `inputs` tokens",
  ])("is learned from: %s", async (message) => {
    const { agent, server } = await local(({ maxTokens }) =>
      maxTokens + 1500 > 8192 ? refuse(message) : { text: "fine" },
    );
    expect((await agent.submit("hi")).answer).toBe("fine");
    expect(server.requests).toHaveLength(2);
    expect(agent.model.card.contextWindow).toBe(8192);
  });

  it.each([
    "Input does not fit in context length",
    "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
    "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
    "Range of input length should be [1, 30720]",
    "Trying to keep the first 9000 tokens when context the overflows",
    "Please reduce the length of the messages or completion.",
  ])("overflows, in or before the stream, with: %s", async (message) => {
    for (const overflow of [refuse(message), { raw: [{ error: { message } }] }]) {
      const files = { "big.txt": "a line of text\n".repeat(1500) };
      const script = ({ bytes, step }) =>
        step === 0 ? call("read_file", { path: "big.txt" }) : bytes > 25_000 ? overflow : { text: "fine" };
      const { agent, eventsOf } = await local(script, { files });
      expect((await agent.submit("go")).answer).toBe("fine");
      expect(eventsOf("compaction")).toHaveLength(1);
      expect(eventsOf("retry")).toEqual([]);
    }
  });
});

it("a chat template without tools is found out before the model can pretend to work", async () => {
  const props = { default_generation_settings: { n_ctx: 32_768 }, chat_template_caps: { supports_tools: false } };
  const pages = { "/v1/models": { data: [] }, "/props": props };
  const coding = await local([{ text: "I fixed it." }], { pages });
  expect((await coding.agent.submit("fix it")).error.message).toContain("--chat-template-file");
  const chatting = await local([{ text: "Hello." }], { pages, collection: "none" });
  expect((await chatting.agent.submit("hi")).answer).toBe("Hello.");
});

describe("the output limit", () => {
  it.each(["openai-chat", "openai-responses", "anthropic"])(
    "and the effort that the user gives beat a guess, over %s",
    async (protocol) => {
      const { agent, server } = await local([{ text: "fine" }], {
        provider: { protocol },
        maxTokens: 64_000,
        effort: "high",
      });
      await agent.submit("go");
      expect(server.requests[0].maxTokens).toBe(64_000);
      expect(JSON.stringify(server.requests[0].body)).toContain('effort":"high"');
    },
  );

  it.each([
    "max_tokens is too large: 64000. This model supports at most 16384 completion tokens",
    "Invalid max_tokens value, the valid range of max_tokens is [1, 16384]",
    "You requested up to 64000 tokens, but can only afford 16384",
    "The maximum tokens you requested exceeds the model limit of 16384",
    "`max_tokens` must be less than or equal to `16384`",
  ])("is lowered after: %s", async (message) => {
    const script = ({ maxTokens }) => (maxTokens > 16_384 ? refuse(message) : { text: "fine" });
    const { agent, server } = await local(script, { maxTokens: 64_000 });
    await agent.submit("one");
    await agent.submit("two");
    expect(server.requests.map(({ maxTokens }) => maxTokens)).toEqual([64_000, 16_384, 16_384]);
  });

  it.each([
    [{}, 128_000],
    [{ maxCost: 0.5 }, 50_000],
  ])("is by default the model's own, within the cost cap: %o", async (options, limit) => {
    const server = await modelServer([{ text: "fine" }]);
    await testAgent({ model: "sonnet", env: server.env, ...options }).agent.submit("go");
    expect(server.requests[0].maxTokens / limit).toBeCloseTo(1, 3);
  });

  it.each([
    [{}, /still thinking, at its own limit.*Lower --effort/],
    [{ maxTokens: 2000 }, /still thinking.*Raise --max-tokens/],
    [{ maxCost: 0.5 }, /still thinking.*Raise --max-cost/],
  ])("that ends the thinking is paid for once: %o", async (options, remedy) => {
    const server = await modelServer(() => ({ thinking: "On and on", cutOff: true }));
    const { error } = await testAgent({ model: "sonnet", env: server.env, ...options }).agent.submit("go");
    expect(error.message).toMatch(remedy);
    expect(server.requests).toHaveLength(1);
  });

  it("that was only a guess is raised when it ends the thinking", async () => {
    const { agent, server } = await local([{ thinking: "On and on", cutOff: true }, { text: "fine" }]);
    expect((await agent.submit("go")).answer).toBe("fine");
    expect(server.requests.map(({ maxTokens }) => maxTokens)).toEqual([8192, 32_768]);
  });

  it("comes with a notice if the model has no effort to set", async () => {
    const server = await modelServer(() => ({ text: "fine" }));
    const bench = testAgent({ model: "gpt-4o", env: server.env, effort: "high" });
    for (const prompt of ["one", "two"]) await bench.agent.submit(prompt);
    expect(noticesOf(bench)).toBe('openai/gpt-4o has no reasoning effort, so "high" has no effect.');
  });
});

describe("a reply", () => {
  it.each([
    [["<th", "ink>\nLet me", " see.\n</thi", "nk>\n\nThe answer"], "Let me see.", "The answer"],
    [["\n<think></think>", "a <think>b</think>"], "", "a <think>b</think>"],
    [["<", "b>bold"], "", "<b>bold"],
    [[[{ type: "thinking", thinking: [{ type: "text", text: "Hm" }] }], [{ type: "text", text: "Yes" }]], "Hm", "Yes"],
    [[[{ type: "reasoning", summary: [{ type: "summary_text", text: "Hm" }] }], "Yes"], "Hm", "Yes"],
  ])("of %j is parted into thinking and text", async (contents, thinking, text) => {
    const { agent, eventsOf } = await local([
      chunks(...contents.map((content) => ({ delta: { content } })), { finish_reason: "stop" }),
    ]);
    const streamed = (kind) =>
      eventsOf(kind)
        .map(({ delta }) => delta)
        .join("");
    expect((await agent.submit("go")).answer).toBe(text);
    expect(streamed("text_delta")).toBe(text);
    expect(streamed("thinking_delta")).toBe(thinking);
  });

  it.each([
    { finish_reason: "stop", native_finish_reason: "network_error" },
    { finish_reason: "insufficient_system_resource" },
  ])("that ends with %o is tried again", async (ending) => {
    const { agent } = await local([chunks({ delta: { content: "Half" } }, ending), { text: "Whole" }]);
    expect((await agent.submit("go")).answer).toBe("Whole");
  });

  it("that doesn't end the turn is followed by another request", async () => {
    const item = { type: "message", id: "msg_1", content: [{ type: "output_text", text: "I'll look." }] };
    const paused = {
      raw: [{ type: "response.completed", response: { status: "completed", end_turn: false, output: [item] } }],
    };
    const { agent } = await local([paused, { text: "Found it." }], { provider: { protocol: "openai-responses" } });
    expect((await agent.submit("go")).answer).toBe("Found it.");
  });

  it.each([
    [refuse("Rate limit exceeded. Try again in 35 seconds.", 429), 35_000],
    [{ raw: [{ error: { type: "invalid_request_error", message: "Please try again in 1m2.5s." } }] }, 62_500],
    [refuse("Busy. Please retry after 820ms", 503), 820],
  ])("is awaited as long as the refusal's text asks: %j", async (refusal, delayMs) => {
    const clock = { ...impatientClock, after: (ms, act) => impatientClock.after(ms === delayMs ? 0 : ms, act) };
    const { agent, eventsOf } = await local([refusal, { text: "fine" }], { ports: { clock } });
    await agent.submit("go");
    expect(eventsOf("retry")).toMatchObject([{ delayMs }]);
  });

  it.each(["openai-chat", "openai-responses", "anthropic"])(
    "with arguments nested 10,000 deep is refused, over %s",
    async (protocol) => {
      const input = `{"path":${"[".repeat(10_000)}${"]".repeat(10_000)}}`;
      const { agent, results } = await local([call("read_file", input), { text: "fine" }], { provider: { protocol } });
      expect((await agent.submit("go")).answer).toBe("fine");
      expect(results()[0].output).toContain("nested more than 100 levels");
    },
  );
});

describe("of many images", () => {
  const image = (width, height) => ({
    kind: "image",
    mediaType: "image/png",
    data: png(width, height).toString("base64"),
  });

  it.each([
    "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels",
    "messages.0.content.8.image.source.base64.data: Could not process image",
    "At most 20 image(s) may be provided in one request",
  ])("only the offender goes after: %s", async (message) => {
    const server = await modelServer(({ messages }) => (messages[0].images > 20 ? refuse(message) : { text: "fine" }));
    const images = Array.from({ length: 21 }, (_, index) =>
      index === 7 ? image(2880, 1800) : image(100 + index, 100),
    );
    const { agent } = testAgent({ model: "sonnet", env: server.env });
    const { messages } = await agent.submit([{ kind: "text", text: "Compare" }, ...images]);
    const removed = images.filter((one) => !messages[0].blocks.some(({ data }) => data === one.data));
    expect(removed).toEqual([images[message.startsWith("At most") ? 0 : 7]]);
  });

  it("those that the provider has taken before stay, if it names none", async () => {
    const server = await modelServer([{ text: "one" }, refuse("Could not process image"), { text: "two" }]);
    const { agent } = testAgent({ model: "sonnet", env: server.env });
    await agent.submit([image(10, 10)]);
    await agent.submit([image(20, 20)]);
    expect(server.requests[2].messages.map(({ images }) => images)).toEqual([1, 0, 0]);
  });
});
