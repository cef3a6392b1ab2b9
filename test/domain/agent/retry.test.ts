import { describe, expect, it } from "vitest";
import { CostCap } from "../../../src/domain/model-call/budget.js";
import { call, impatientClock, nextEvent, testAgent } from "../../support/agent.js";
import { modelServer } from "../../support/cli.js";

async function served(script, { model = "sonnet", ...options } = {}) {
  const server = await modelServer(script);
  return { server, ...testAgent({ model, env: server.env, ports: { clock: impatientClock }, ...options }) };
}

describe.each(["sonnet", "gpt-4o", "gpt-6.2-sol"])("retries on %s", (model) => {
  it.each(["truncate", "drop"])("withdraw a stream that ends early (%s), and keep nothing of it", async (fault) => {
    const { agent, events } = await served([{ text: "half a sen", [fault]: true }, { text: "whole" }], { model });
    const { answer, messages } = await agent.submit("go");
    expect(answer).toBe("whole");
    expect(JSON.stringify(messages)).not.toContain("half");
    const afterRetry = events.slice(events.findIndex(({ kind }) => kind === "retry"));
    expect(afterRetry.map(({ delta = "" }) => delta).join("")).toBe("whole");
  });

  it("are capped and visible, with growing waits", async () => {
    const { agent, server, eventsOf } = await served(() => ({ status: 503 }), { model });
    expect((await agent.submit("go")).error).toMatchObject({
      kind: "model_failed",
      message: expect.stringContaining("attempt 6"),
    });
    expect(server.requests).toHaveLength(6);
    const waits = eventsOf("retry").map(({ delayMs }) => delayMs);
    expect(waits).toHaveLength(5);
    expect(waits).toEqual(waits.toSorted((a, b) => a - b));
  });

  it.each([
    ["authentication", { status: 401 }, /401/],
    ["a spent quota", { status: 429, body: { error: { code: "insufficient_quota", message: "No quota" } } }, /quota/],
    ["a wait of days", { status: 429, headers: { "retry-after": "200000" } }, /wait of 2d/],
  ])("don't happen for %s", async (_name, reply, message) => {
    const { agent, server } = await served(() => reply, { model });
    expect((await agent.submit("go")).error.message).toMatch(message);
    expect(server.requests).toHaveLength(1);
  });
});

describe("waiting", () => {
  it.each([
    [300, {}],
    [900, { retry: { idleTimeoutSecs: 900 } }],
  ])("ends after %i s of silence: the connection is closed, and the request made again", async (seconds, settings) => {
    let wakeWatchdog = () => {};
    let now = 0;
    function after(ms, act) {
      if (ms > 30_000) wakeWatchdog = act;
      return impatientClock.after(ms, act);
    }
    const clock = { ...impatientClock, now: () => now, after };
    const { agent, server, eventsOf } = await served([{ text: "one", stall: true }, { text: "two" }], {
      ports: { clock },
      settings,
    });
    void nextEvent(agent, "text_delta").then(() => {
      for (const step of [seconds * 1000 - 1, 1]) {
        expect(eventsOf("retry")).toEqual([]);
        now += step;
        wakeWatchdog();
      }
    });
    expect((await agent.submit("go")).answer).toBe("two");
    expect(eventsOf("retry")[0].reason).toBe(`the model was silent for ${seconds} s`);
    await server.requests[0].closed;
  });

  it("obeys Retry-After, and can be aborted", async () => {
    const { agent } = await served(() => ({ status: 429, headers: { "retry-after": "100" } }));
    const retry = nextEvent(agent, "retry");
    void retry.then(() => agent.abort());
    expect((await agent.submit("go")).error.kind).toBe("aborted");
    expect((await retry).delayMs).toBe(100_000);
  });
});

describe("the cost cap", () => {
  const card = { price: { input: 1, output: 0 } };
  const dollar = { usage: { inputTokens: 1_000_000, outputTokens: 0 } };

  it("stops before the next request, with every call answered", async () => {
    const script = () => ({ ...call("list_directory"), ...dollar });
    const { agent, requests, eventsOf } = testAgent({ card: { ...card, contextWindow: 1e9 }, script, maxCost: 2.5 });
    expect(await agent.submit("go")).toMatchObject({
      error: { kind: "cost_budget" },
      pending: [],
      usageTotal: { inputTokens: 3e6 },
    });
    expect(requests).toHaveLength(3);
    expect(eventsOf("usage").map(({ cost }) => cost)).toEqual([1, 1, 1]);
  });

  it.each(["sonnet", "gpt-4o"])("counts a reply of %s that broke off or was stopped", async (model) => {
    const long = { text: "word ".repeat(20_000), deltas: 1 };
    const broken = await served(() => ({ ...long, truncate: true }), { model, maxCost: 0.05 });
    expect([(await broken.agent.submit("go")).error.kind, broken.server.requests.length]).toEqual(["cost_budget", 1]);
    const { agent, eventsOf } = await served(() => ({ ...long, stall: true }), { model });
    void nextEvent(agent, "text_delta").then(() => agent.abort());
    await agent.submit("go");
    expect(eventsOf("usage")[0].cost).toBeGreaterThan(0.05);
  });

  it("refuses a model without a price", async () => {
    const { agent, requests } = testAgent({ card: { price: undefined }, script: [{ text: "no" }], maxCost: 1 });
    expect((await agent.submit("go")).error.message).toMatch(/has no price/);
    expect(requests).toEqual([]);
  });

  it("allows for requests in flight, so that many agents pass it by less than one request", async () => {
    const cap = new CostCap(3.5);
    const { signal } = new AbortController();
    const spend = async () => {
      const reserved = await cap.reserve({ model: "m", worstCase: 2 }, signal);
      await new Promise(setImmediate);
      reserved.value?.settle({ cost: 1 });
      return reserved.ok;
    };
    expect((await Promise.all(Array.from({ length: 32 }, spend))).filter(Boolean)).toHaveLength(4);
  });
});
