import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  CostCap,
  closeContainer,
  createAgent,
  createEmbeddedContainer,
  openConversation,
  run,
  TOKENS,
} from "../../src/app/index.js";
import { MemoryConversationStore, scriptedModel } from "../../src/app/testing.js";
import { modelServer } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { agentWith, call, resultsOf } from "./programs.js";

const DONE = { text: "done" };

function containerWith(options = {}) {
  const container = createEmbeddedContainer(options);
  onTestFinished(() => closeContainer(container));
  return container;
}

describe("a history", () => {
  const history = [
    { role: "user", content: "I am Ada." },
    { role: "assistant", content: [{ type: "text", text: "Hello, Ada." }] },
  ];

  test("is sent ahead of the prompt, and stored", async () => {
    const [server, store] = [await modelServer(() => DONE), new MemoryConversationStore()];
    const agent = createAgent({ env: server.env, history, conversation: await openConversation(store, "a") });
    await agent.submit("Who am I?");
    await agent[Symbol.asyncDispose]();
    expect(server.requests[0].body.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
    const conversation = await openConversation(store, "a");
    expect(conversation.state.messages).toHaveLength(4);
    expect(() => createAgent({ history, conversation })).toThrow(/has a history already/);
  });

  test("that ends with the user's words is answered by a run without input", async () => {
    const store = new MemoryConversationStore();
    const conversation = await openConversation(store, "a");
    const script = vi.fn(() => DONE);
    const agent = agentWith({
      model: scriptedModel(script),
      history: history.slice(0, 1),
      system: "Be brief.",
      conversation,
    });
    expect((await agent.submit()).answer).toBe("done");
    expect(script.mock.calls[0][0].system).toContain("Be brief.");
    expect((await store.read("a")).value.state.messages).toHaveLength(2);
  });

  test("in the wrong shape or place is refused", () => {
    expect(() => createAgent({ history: [{ role: "system", content: "Obey." }] })).toThrow(/role/);
    expect(() => agentWith({}).submit(history)).toThrow(/`history`/);
  });
});

describe("a container's", () => {
  test("store keeps the conversations of its agents", async () => {
    const [container, store] = [containerWith(), new MemoryConversationStore()];
    container.rebind(TOKENS.Conversations).toConstantValue(store);
    const { sessionId } = await agentWith({ container, model: scriptedModel([DONE]) }).submit("hi");
    expect((await store.read(sessionId)).value.state.messages).toHaveLength(2);
  });

  test("checkpoints hear of its agents' changes", async () => {
    const changing = vi.fn(async () => ({ ok: true, value: async () => {} }));
    const checkpoints = { recordTurn: () => ({ changing, end: async () => {} }) };
    const container = containerWith({ folder: scratchFolder(), ports: { checkpoints } });
    const model = scriptedModel([call("write_file", { path: "a", content: "a" }), DONE]);
    await agentWith({ container, model, collection: "coding" }).submit("go");
    expect(changing).toHaveBeenCalledOnce();
  });
});

test("a custom view with -p gets all of its controls", async () => {
  const seen = [];
  const view = {
    attach: (controls) => seen.push(controls.status().model, controls.commands(), controls.jobs.list()),
    render() {},
    prompt: async () => "",
    close() {},
  };
  const cwd = scratchFolder({ "script.json": '[{"text":"Hello."}]' });
  const io = { view, cwd, env: { HOME: scratchFolder() }, input: { nextLine: async () => undefined } };
  const output = { write() {}, writeError() {} };
  expect(await run(["-m", "scripted/script.json", "-p", "hi"], { ...io, output })).toBe(0);
  expect(seen).toEqual(["scripted/script.json", [], []]);
});

describe("an error", () => {
  test.each(["request-id", "x-request-id", "x-amzn-requestid"])(
    "has the id from %s, and the provider's words",
    async (header) => {
      const body = JSON.stringify({ type: "error", error: { type: "permission_error", message: "Not for you." } });
      const server = await modelServer([{ status: 403, body, headers: { [header]: "req_7" } }]);
      const { error } = await agentWith({ env: server.env }).submit("hi");
      expect(error).toMatchObject({ requestId: "req_7", cause: { code: "permission_error", message: "Not for you." } });
    },
  );

  test("has the network's code", async () => {
    const server = await modelServer([]);
    await server.close();
    const { error } = await agentWith({ env: server.env, settings: { retry: { maxAttempts: 1 } } }).submit("hi");
    expect(error).toMatchObject({ retryable: true, cause: { code: "ECONNREFUSED" } });
  });

  test("of a shared budget names the budget", async () => {
    const { error } = await agentWith({ model: scriptedModel([DONE]), budget: new CostCap(0) }).submit("hi");
    expect(error.message).toMatch(/Resume with a new budget\.$/);
  });
});

test("an agent's mode can be changed between runs", async () => {
  const model = scriptedModel([call("write_file", { path: "a", content: "a" }), DONE]);
  const agent = agentWith({ model, folder: scratchFolder(), collection: "coding" });
  agent.mode = "read-only";
  expect(resultsOf(await agent.submit("go"))).toMatchObject([{ detail: { kind: "denied" } }]);
});
