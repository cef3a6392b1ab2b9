import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { createAgent, journalStore, openConversation } from "../../src/app/index.js";
import { MemoryConversationStore, scriptedModel } from "../../src/app/testing.js";
import { scratchFolder } from "../support/scratch.js";
import { call, resultsOf } from "./programs.js";

const DONE = { text: "done" };
const pay = (amount) => ({ name: "pay", input: { amount } });

/** Each turn has a new agent on the stored conversation, as it would after a restart. */
function server(script, { store = journalStore(scratchFolder()), tool = {}, ...options } = {}) {
  const paid = [];
  const payment = { name: "pay", description: "Pays.", effect: "change", inputSchema: { type: "object" } };
  const tools = [{ ...payment, destructive: true, run: ({ amount }) => paid.push(amount), ...tool }];
  const turn = async (input, changes = {}) => {
    const conversation = await openConversation(store, "a");
    const agent = createAgent({ model: scriptedModel(script), tools, conversation, ...options, ...changes });
    return agent.submit(input, { approvals: "later" }).finally(() => agent.close());
  };
  return { paid, turn };
}

test("a run pauses before the call, and another agent takes the answer once", async () => {
  const { paid, turn } = server([{ calls: [pay(5)] }, DONE]);
  const { approval, error } = await turn("pay");
  expect(error).toBeUndefined();
  expect(approval.request).toMatchObject({ action: "call", subject: 'pay {"amount":5}' });
  expect(paid).toEqual([]);
  expect((await turn(undefined)).approval).toEqual(approval);
  expect((await turn({ approval: "another", allow: true })).error.message).toMatch(/no approval with that id/);
  expect(await turn({ approval: approval.id, allow: true })).toMatchObject({ answer: "done" });
  expect((await turn({ approval: approval.id, allow: true })).error.kind).toBe("invalid_state");
  expect(paid).toEqual([5]);
});

test("exactly the calls that were allowed run, once each and in order, even if they are alike", async () => {
  const payments = fc.array(fc.record({ amount: fc.nat(1), allow: fc.boolean() }), { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(payments, async (planned) => {
    const script = [{ calls: planned.map(({ amount }) => pay(amount)) }, DONE];
    const { paid, turn } = server(script, { store: new MemoryConversationStore() });
    let outcome = await turn("pay");
    for (const { allow } of planned) outcome = await turn({ approval: outcome.approval.id, allow });
    expect(outcome.answer).toBe("done");
    expect(paid).toEqual(planned.filter(({ allow }) => allow).map(({ amount }) => amount));
  });
  await fc.assert(property, { seed: 20, numRuns: 40 });
});

test("a refusal holds although the call no longer needs asking, and the model hears the reason", async () => {
  const { paid, turn } = server([{ calls: [pay(5)] }, DONE]);
  const { approval } = await turn("pay");
  const { messages } = await turn({ approval: approval.id, allow: false, reason: "too much" }, { mode: "full" });
  expect(paid).toEqual([]);
  expect(JSON.stringify(messages)).toContain("too much");
});

test("a new prompt closes the waiting call as not run", async () => {
  const { paid, turn } = server([{ calls: [pay(5)] }, DONE]);
  const { approval } = await turn("pay");
  const outcome = await turn("never mind");
  expect(resultsOf(outcome)[0].output).toMatch(/^Not run: it waited/);
  expect(outcome).not.toHaveProperty("approval");
  expect((await turn({ approval: approval.id, allow: true })).error.kind).toBe("invalid_state");
  expect(paid).toEqual([]);
});

test("a write is asked about again if its file has changed since", async () => {
  const folder = scratchFolder({ "a.txt": "one\n" });
  const script = [call("write_file", { path: "new.txt", content: "new\n" }), DONE];
  const { turn } = server(script, { folder, collection: "coding", mode: "ask" });
  const { approval } = await turn("write");
  writeFileSync(join(folder, "new.txt"), "the user's\n");
  await turn({ approval: approval.id, allow: true });
  expect(readFileSync(join(folder, "new.txt"), "utf8")).toBe("the user's\n");
});

test("an edit of a file that was read in an earlier process is made once it is allowed", async () => {
  const folder = scratchFolder({ "a.txt": "one\n" });
  const script = [call("read_file", { path: "a.txt" }), call("write_file", { path: "a.txt", content: "two\n" }), DONE];
  const { turn } = server(script, { folder, collection: "coding", mode: "ask" });
  const { approval } = await turn("write");
  await turn({ approval: approval.id, allow: true });
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("two\n");
});

test("a question from the middle of a call is answered when the model makes the call again", async () => {
  const finished = vi.fn(() => "paid");
  const run = async (_input, { permit }) => {
    const grant = await permit({ kind: "host", host: "bank.test", command: "pay" });
    return grant.ok ? finished() : { output: grant.error, isError: true };
  };
  const { turn } = server([{ calls: [pay(5)] }, { calls: [pay(5)] }, DONE], { tool: { destructive: false, run } });
  const { approval } = await turn("pay");
  const { answer, messages } = await turn({ approval: approval.id, allow: true });
  expect(messages[3].blocks[0].text).toContain('allowed "connect bank.test"');
  expect(answer).toBe("done");
  expect(finished).toHaveBeenCalledOnce();
});

test("a pause that can't be stored is a failure", async () => {
  const store = new MemoryConversationStore();
  const create = async (id) => {
    const { log } = (await MemoryConversationStore.prototype.create.call(store, id)).value;
    const append = async (record, after) =>
      record.type === "approval" ? { ok: false, error: "the database is down" } : log.append(record, after);
    return { ok: true, value: { log: { append, close: () => log.close() } } };
  };
  const { error } = await server([{ calls: [pay(5)] }], { store: Object.assign(store, { create }) }).turn("pay");
  expect(error.cause).toEqual({ message: "the database is down" });
});

test("a call that no longer needs asking runs once, and its answer serves no later call", async () => {
  const { paid, turn } = server([{ calls: [pay(5)] }, DONE]);
  const { approval } = await turn("pay");
  const { messages } = await turn({ approval: approval.id, allow: true }, { mode: "full" });
  expect(paid).toEqual([5]);
  expect(JSON.stringify(messages)).not.toContain("again");
});

test("a call that reaches many hosts asks once for each, and the call after it doesn't overtake it", async () => {
  const hosts = ["a.test", "b.test", "c.test"];
  const finished = [];
  const run = async ({ amount }, { permit }) => {
    for (const host of amount === 1 ? hosts : []) {
      const grant = await permit({ kind: "host", host, command: "pay" });
      if (!grant.ok) return { output: grant.error, isError: true };
    }
    return finished.push(amount);
  };
  const script = () => (finished.includes(1) ? DONE : { calls: [pay(1), pay(2)] });
  const { turn } = server(script, { tool: { destructive: false, run } });
  let outcome = await turn("pay");
  for (const host of hosts) {
    expect(outcome.approval.request.subject).toBe(host);
    outcome = await turn({ approval: outcome.approval.id, allow: true });
  }
  expect(outcome.answer).toBe("done");
  expect(finished).toEqual([1, 2]);
});

test("allowing all edits lasts for the conversation, whichever agent takes the next prompt", async () => {
  const write = (path) => call("write_file", { path, content: "new" });
  const folder = scratchFolder();
  const { turn } = server([write("a"), DONE, write("b"), DONE], { folder, collection: "coding", mode: "ask" });
  const { approval } = await turn("write");
  await turn({ approval: approval.id, allow: true, remember: "edits" });
  expect((await turn("again")).answer).toBe("done");
  expect(readFileSync(join(folder, "b"), "utf8")).toBe("new");
});

test("a run without input keeps the answers that a call has had so far", async () => {
  const access = (summary) => ({ kind: "opaque", summary, readOnly: false, destructive: true });
  const parts = (input) => ({
    ok: true,
    value: ["debit", "credit"].map((name) => ({ name, input, access: access(name) })),
  });
  const { paid, turn } = server([{ calls: [pay(5)] }, DONE], { tool: { parts } });
  const first = await turn("pay");
  const { approval } = await turn({ approval: first.approval.id, allow: true });
  expect((await turn(undefined)).approval).toEqual(approval);
  await turn({ approval: approval.id, allow: true });
  expect(paid).toEqual([5]);
});
