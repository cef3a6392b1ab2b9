import { describe, expect, test, vi } from "vitest";
import { applyRecord, Conversation, CostCap, createAgent } from "../../src/app/index.js";
import { scriptedModel } from "../../src/app/testing.js";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { agentWith, call } from "./programs.js";

const DONE = { text: "done" };

describe("a listener that fails", () => {
  const bug = new Error("my bug");
  const throws = () => {
    throw bug;
  };

  test.each([
    ["text_delta", throws],
    ["text_delta", () => Promise.reject(bug)],
    ["settled", throws],
  ])("on %s rejects the run, with no retry, and the agent can go on", async (kind, misbehave) => {
    const script = vi.fn(() => DONE);
    const agent = agentWith({ model: scriptedModel(script) });
    await expect(agent.submit("one", { onEvent: (event) => event.kind === kind && misbehave() })).rejects.toBe(bug);
    expect(script).toHaveBeenCalledOnce();
    expect((await agent.submit("two")).answer).toBe("done");
  });

  test("on a command's output stops the command", async () => {
    const model = scriptedModel([call("run_command", { command: "echo hi; sleep 600" }), DONE]);
    const agent = agentWith({ model, folder: scratchFolder(), collection: "coding", mode: "full" });
    await expect(agent.submit("go", { onEvent: ({ kind }) => kind === "tool_output" && throws() })).rejects.toBe(bug);
    expect(agent.snapshot().pending).toEqual([]);
  });
});

describe("a prompt", () => {
  test.each([
    ["that was stopped before it started", "never mind", { signal: AbortSignal.abort() }, "aborted"],
    ["that is blank", " \n", {}, "invalid_state"],
    ["with no blocks", [], {}, "invalid_state"],
  ])("%s is neither stored nor sent", async (_name, input, options, kind) => {
    const script = vi.fn(() => DONE);
    const { error, messages } = await agentWith({ model: scriptedModel(script) }).submit(input, options);
    expect([error.kind, messages, script.mock.calls]).toEqual([kind, [], []]);
  });

  test("that is cancelled in the queue leaves the active run its steering", async () => {
    let queued: Promise<unknown>;
    const script = () => {
      if (!queued) {
        const stopper = new AbortController();
        queued = agent.submit("never mind", { signal: stopper.signal });
        agent.steer("one more thing");
        stopper.abort();
      }
      return DONE;
    };
    const agent = agentWith({ model: scriptedModel(script) });
    await agent.submit("go");
    await queued;
    expect(JSON.stringify(agent.snapshot().messages).match(/never mind|one more thing/g)).toEqual(["one more thing"]);
  });

  test("with an unknown option is refused", () => {
    const agent = agentWith({ model: scriptedModel([DONE]) });
    expect(() => agent.submit("go", { maxCost: 1 })).toThrow('"maxCost" is not an option');
  });
});

test.each([
  [400, undefined],
  [401, undefined],
  [429, true],
  [529, true],
])("a provider's %i is told from other failures", async (status, retryable) => {
  const server = await modelServer([{ status, message: "no", headers: { "request-id": "req_1" } }]);
  const { error } = await agentWith({ env: server.env, settings: { retry: { maxAttempts: 1 } } }).submit("go");
  expect([error.kind, error.status, error.retryable, error.requestId]).toEqual([
    "model_failed",
    status,
    retryable,
    "req_1",
  ]);
});

test("agents that share a budget stop together", async () => {
  const model = scriptedModel(() => DONE, { price: { input: 1e6, output: 1e6 } });
  const budget = new CostCap(1);
  const ask = async () => (await agentWith({ model, budget }).submit("go")).error?.kind;
  expect([await ask(), await ask()]).toEqual([undefined, "cost_budget"]);
  expect(() => createAgent({ model, budget, maxCost: 1 })).toThrow("can't go beside");
});

test("the removal of a system prompt survives JSON", () => {
  const state = { ...Conversation.fresh("a").state, systemOverride: "Rhyme." };
  const after = (changes) =>
    applyRecord(state, JSON.parse(JSON.stringify({ type: "rebased", reason: "setup", changes })));
  expect([after({}).systemOverride, after({ systemOverride: null }).systemOverride]).toEqual(["Rhyme.", undefined]);
});
