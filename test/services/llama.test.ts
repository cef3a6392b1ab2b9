import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createFetch } from "../../src/adapters/base/http/fetch.js";
import { createModelDirectory } from "../../src/adapters/models/directory.js";
import { createAgent } from "../../src/app/index.js";
import { promptTokens } from "../../src/domain/conversation/usage.js";
import { answered, ask, user } from "../adapters/models/harness.js";
import { LLAMA_KEY, startLlamaServer } from "./llama-server.js";

const CONTEXT_TOKENS = 8192;
const PROTOCOLS = ["anthropic", "openai-chat", "openai-responses"];
const PICK = {
  name: "pick",
  description: "Picks a colour.",
  inputSchema: { type: "object", properties: { colour: { enum: ["red", "green"] } }, required: ["colour"] },
};

let llama;
beforeAll(async () => {
  llama = await startLlamaServer(CONTEXT_TOKENS);
});
afterAll(() => llama?.stop());

/** The model never chooses to call a tool, so `forceCall` makes the server insist. */
function gatewayFor(protocol, { key = LLAMA_KEY, forceCall = false } = {}) {
  const baseUrl = protocol === "anthropic" ? llama.url : `${llama.url}/v1`;
  const direct = createFetch({});
  const tool_choice = protocol === "anthropic" ? { type: "any" } : "required";
  const forcing = (url, init) =>
    direct(url, { ...init, body: JSON.stringify({ ...JSON.parse(init.body), tool_choice }) });
  const directory = createModelDirectory({
    env: { LLAMA_KEY: key },
    providers: { llama: { protocol, baseUrl, apiKeyEnv: "LLAMA_KEY" } },
    fetch: async () => (forceCall ? forcing : direct),
  });
  return directory.open(directory.find("llama/tiny").value);
}

function agentOn(model, options = {}) {
  const tools = [{ ...PICK, effect: "read", run: ({ colour }) => ({ output: `Picked ${colour}.` }) }];
  const agent = createAgent({ model, tools, env: {}, system: "Be brief.", maxTokens: 500, ...options });
  onTestFinished(() => agent.close());
  return agent;
}

describe.each(PROTOCOLS)("llama-server over %s", (protocol) => {
  test("streams text, and counts a cached prompt once", async () => {
    const request = { messages: [user(`${protocol} ${"x".repeat(1000)}`)], tools: [], maxTokens: 500 };
    const first = await ask(gatewayFor(protocol), request);
    expect(first.text).not.toBe("");
    expect(first.value).toMatchObject({ blocks: [{ kind: "text", text: first.text }], stop: "end" });
    const { usage } = (await ask(gatewayFor(protocol), request)).value;
    expect(usage.cacheReadTokens).toBeGreaterThan(1000);
    expect(promptTokens(usage)).toBe(promptTokens(first.value.usage));
  });

  test("makes a call, and takes its result", async () => {
    const request = { tools: [PICK], maxTokens: 2000 };
    const reply = await ask(gatewayFor(protocol, { forceCall: true }), request);
    const call = reply.value.blocks.find(({ kind }) => kind === "tool_call");
    expect(call).toMatchObject({ name: "pick", input: { colour: expect.stringMatching(/^(red|green)$/) } });
    const messages = [user("Hi"), ...answered(reply.value, { output: "y".repeat(1000) })];
    const { usage } = (await ask(gatewayFor(protocol), { ...request, messages })).value;
    expect(promptTokens(usage)).toBeGreaterThan(promptTokens(reply.value.usage) + 1000);
  });

  test("tells its window, with no setting but its URL", async () => {
    const gateway = gatewayFor(protocol);
    await gateway.discoverLimits(new AbortController().signal);
    expect(gateway.card.contextWindow).toBe(CONTEXT_TOKENS);
  });

  test("reports the output limit", async () => {
    expect((await ask(gatewayFor(protocol), { tools: [], maxTokens: 16 })).value.stop).toBe("length");
  });

  test("tells an overflow, a refused image and a wrong key apart", async () => {
    const kindOf = async (gateway, message) => (await ask(gateway, { messages: [message] })).error.kind;
    const image = { kind: "image", mediaType: "image/png", data: "AAAA" };
    expect(await kindOf(gatewayFor(protocol), user("x".repeat(CONTEXT_TOKENS)))).toBe("overflow");
    expect(await kindOf(gatewayFor(protocol), user("Look", image))).toBe("media");
    expect(await kindOf(gatewayFor(protocol, { key: "wrong" }), user("Hi"))).toBe("fatal");
  });

  test("an agent that believes in a larger window recovers from a real overflow", async () => {
    const agent = agentOn(gatewayFor(protocol));
    expect(agent.model.card.contextWindow).toBeGreaterThan(10 * CONTEXT_TOKENS);
    const kinds = [];
    for (let turn = 0; turn < 8; turn++) {
      const outcome = await agent.submit(`${turn} ${"x".repeat(1200)}`, {
        onEvent: ({ kind }) => void kinds.push(kind),
      });
      expect(outcome.error).toBeUndefined();
    }
    expect(kinds).toContain("compaction");
    expect(kinds).not.toContain("retry");
  });

  test.each(PROTOCOLS.filter((other) => other !== protocol))("an agent goes on over %s after a call", async (other) => {
    const agent = agentOn(gatewayFor(protocol, { forceCall: true }), { maxTokens: 2000 });
    const onEvent = ({ kind }) => {
      if (kind === "tool_finished") agent.model = gatewayFor(other);
    };
    const { error, answer, messages } = await agent.submit("Pick one.", { onEvent });
    expect(error).toBeUndefined();
    expect(answer).not.toBe("");
    expect(messages[2].blocks[0].output).toMatch(/^Picked (red|green)/);
    expect(messages.at(-1).origin).toContain(other);
  });
});
