import { describe, expect, it } from "vitest";
import { call, testAgent } from "../../support/agent.js";
import { modelServer } from "../../support/cli.js";

const only = (delta, finish_reason) => ({ raw: [{ choices: [{ delta, finish_reason }] }] });

describe("a Chat Completions server", () => {
  it("is judged by its calls, whatever finish reason it gives", async () => {
    const tool_calls = [{ index: 0, id: "a", function: { name: "list_directory", arguments: "{}" } }];
    const server = await modelServer([only({ tool_calls }, "stop"), only({ content: "fine" }, "tool_calls")]);
    const { agent, results } = testAgent({ model: "gpt-4o", env: server.env });
    expect([(await agent.submit("go")).answer, results().length, server.requests.length]).toEqual(["fine", 1, 2]);
  });

  it("that reports no usage can't run past the cost cap", async () => {
    const tool_calls = [{ index: 0, function: { name: "list_directory", arguments: "{}" } }];
    const server = await modelServer(() => only({ tool_calls }, "tool_calls"));
    const { agent } = testAgent({ model: "gpt-4o", env: server.env, maxCost: 0.02, maxIterations: 50 });
    expect((await agent.submit("go")).error.kind).toBe("cost_budget");
  });

  it("that demands its reasoning back gets the field after a compaction too", async () => {
    let steps = 0;
    const server = await modelServer(({ tools }) => {
      if (tools.length === 0) return { text: "A summary." };
      return ++steps < 30
        ? { thinking: "hm", text: "words ".repeat(250), ...call("list_directory") }
        : { text: "fine" };
    });
    const models = [{ id: "k3", contextWindow: 8000 }];
    const settings = { providers: { kimi: { baseUrl: server.env.OPENAI_BASE_URL, models } } };
    const { agent } = testAgent({ model: "kimi/k3", env: { KIMI_API_KEY: "test-key" }, settings });
    expect([(await agent.submit("go")).answer, server.refusals]).toEqual(["fine", []]);
    expect(server.requests.at(-1).userText).toContain("A summary.");
  });
});
