import { expect, test } from "vitest";
import { model, READ_TOOL, user } from "./harness.js";

// Other tests rely on the server refusing these.
const env = { ANTHROPIC_API_KEY: "k", OPENAI_API_KEY: "k", GEMINI_API_KEY: "k" };
const calling = (id) => ({ role: "assistant", blocks: [{ kind: "tool_call", id, name: "a", input: {} }] });
const answering = (callId) => ({
  role: "tool",
  blocks: [{ kind: "tool_result", callId, output: "o", isError: false }],
});

const BAD_REQUESTS = [
  { messages: [user("Hi"), calling("x"), user("Well?")] },
  { messages: [user("Hi"), answering("x")] },
  { messages: [user("Hi"), calling("x.y:7"), answering("x.y:7")] },
  { messages: [user("Hi"), calling("x"), answering("x"), calling("x"), answering("x")] },
  { messages: [user("")] },
  { messages: [user("😀".slice(0, 1))] },
  { tools: [{ ...READ_TOOL, name: "read file" }] },
];

test.each(["sonnet", "gpt-4o", "gpt-6.2-sol", "gemini-4-neon"])(
  "the server refuses bad requests for %s",
  async (name) => {
    const { ask, server } = await model(name, [{ text: "Ok" }], { env });
    for (const request of BAD_REQUESTS) expect((await ask(request)).error?.kind, JSON.stringify(request)).toBe("fatal");
    expect(server.refusals).toHaveLength(BAD_REQUESTS.length);
    expect((await ask({ messages: [user("Hi"), calling("x"), answering("x")] })).text).toBe("Ok");
    expect(server.requests).toMatchObject([{ step: 1, results: ["o"], userText: "Hi" }]);
  },
);
