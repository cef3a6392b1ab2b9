import { describe, expect, it } from "vitest";
import { impatientClock, testAgent } from "../../support/agent.js";
import { modelServer } from "../../support/cli.js";

const writing = (content) => ({ calls: [{ name: "write_file", input: { path: "a.txt", content } }] });

describe.each(["sonnet", "gpt-4o", "gpt-6.2-sol"])("a call that %s takes long to write", (model) => {
  async function served(script, options = {}) {
    const server = await modelServer(script);
    return { server, ...testAgent({ model, env: server.env, ports: { clock: impatientClock }, ...options }) };
  }

  it("shows its progress before it runs, unlike a short one", async () => {
    const { agent, events } = await served([writing("a"), writing("b".repeat(5000)), { text: "done" }]);
    await agent.submit("go");
    const life = events.filter(({ kind }) => kind === "tool_drafting" || kind === "tool_started");
    expect(life.map(({ kind }) => kind).join(" ")).toMatch(/^tool_started( tool_drafting)+ tool_started$/);
    expect(life.at(-2)).toEqual({
      kind: "tool_drafting",
      name: "write_file",
      chars: expect.toSatisfy((n) => n > 4000),
    });
  });

  it("is counted against the cost cap when the stream breaks", async () => {
    const broken = { ...writing("word ".repeat(40_000)), truncate: true };
    const { agent, server } = await served(() => broken, { maxCost: 0.05 });
    expect((await agent.submit("go")).error.kind).toBe("cost_budget");
    expect(server.requests).toHaveLength(1);
  });
});
