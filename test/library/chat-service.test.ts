import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { entriesOf } from "../../src/adapters/sse/chat-events.js";
import { createChatService, journalStore } from "../../src/app/index.js";
import { MemoryConversationStore, scriptedModel } from "../../src/app/testing.js";
import { note } from "../../src/domain/conversation/history.js";
import { ChatClient } from "../support/chat-client.js";
import { scratchFolder } from "../support/scratch.js";
import { call } from "./programs.js";

const LOOK = { name: "look", description: "Looks.", effect: "read", inputSchema: { type: "object" } };
const SECRET = "private row ".repeat(1000);
const look = { ...LOOK, run: () => SECRET };
const lookThenAnswer = ({ messages }) => (messages.at(-1).role === "tool" ? { text: "ok" } : call("look"));

function service(script, options = {}) {
  const model = scriptedModel(script);
  const chats = createChatService({ store: new MemoryConversationStore(), model, tools: [look], ...options });
  onTestFinished(() => chats.close());
  return chats;
}

const read = async (replying, client = new ChatClient(), shouldLeave?) =>
  client.read((await replying).value, shouldLeave);

/** A model that writes the first piece, and the second once it is let go. */
function haltingModel() {
  const model = scriptedModel([]);
  let letGo: (value?) => void;
  const waiting = new Promise((resolve) => (letGo = resolve));
  const invoke = async (_request, onDelta) => {
    await onDelta({ kind: "text", text: "Hel" });
    await waiting;
    await onDelta({ kind: "text", text: "lo" });
    return { ok: true, value: { blocks: [{ kind: "text", text: "Hello" }], stop: "end" } };
  };
  return { model: { ...model, invoke }, letGo };
}

test("the 21st turn is no larger than the first, and holds no tool's result", async () => {
  const chats = service(lookThenAnswer);
  const turns = [];
  for (let turn = 0; turn < 21; turn++) turns.push(await new Response((await chats.send("a", "hi")).value).text());
  expect(turns[20].length).toBe(turns[0].length);
  expect(turns[20].length).toBeLessThan(600);
  expect(turns.join("")).not.toContain("private row");
});

test.each(["the same", "another"])("a client that leaves in mid-text catches up through %s process", async (which) => {
  const store = journalStore(scratchFolder());
  const { model, letGo } = haltingModel();
  const chats = service([], { store, model });
  const client = await read(chats.send("a", "hi"), undefined, ({ kind }) => kind === "text_delta");
  expect(client.draft).toBe("Hel");
  const other = which === "another" ? service([], { store }) : chats;
  expect((await other.send("a", "meanwhile")).error.status).toBe(409);
  const following = await other.follow("a", client.lastId);
  letGo();
  await read(following, client);
  expect(client).toMatchObject({ shown: ["> hi", "Hello"], end: { kind: "done" } });
});

test("wherever a client leaves, it ends up showing what one that stayed shows", async () => {
  const script = [{ text: "Looking.", calls: [{ name: "look" }, { name: "look" }] }, { text: "Found\n\nit." }];
  const chats = service(script);
  let count = 0;
  const property = fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 4 }), { maxLength: 6 }), async (stays) => {
    const id = `chat-${count++}`;
    const client = new ChatClient();
    let reply = chats.send(id, "hi");
    for (let left of [...stays, Infinity]) {
      await read(reply, client, () => --left === 0);
      reply = chats.follow(id, client.lastId);
    }
    expect(client.shown).toEqual(["> hi", "Looking.", "[look]", "[look]", "Found\n\nit."]);
  });
  await fc.assert(property, { seed: 5, numRuns: 25 });
});

test("a client whose place is gone starts again", async () => {
  const chats = service([{ text: "One." }]);
  const client = await read(chats.send("a", "hi"));
  await read(chats.follow("a", "gone:3"), client);
  expect(client.shown).toEqual(["> hi", "One."]);
});

test("an id from before a compaction names no place after it", () => {
  const idsAfter = (summary) =>
    entriesOf([
      { role: "user", blocks: [{ kind: "text", text: "hi" }, note(summary)] },
      { role: "assistant", blocks: [{ kind: "text", text: "Done." }] },
    ]).map(({ id }) => id);
  expect(new Set([...idsAfter("Step one."), ...idsAfter("Steps one and two.")]).size).toBe(4);
});

test("a reply that closing cuts off is interrupted, and another process carries it on", async () => {
  const store = journalStore(scratchFolder());
  const first = service([], { store, model: haltingModel().model });
  const client = new ChatClient();
  await read(first.send("a", "hi"), client, ({ kind }) => void (kind === "text_delta" && first.close()));
  expect(client.end).toEqual({ kind: "interrupted" });
  const second = service(() => ({ text: "lo" }), { store });
  expect((await read(second.follow("a", client.lastId), client)).end.kind).toBe("interrupted");
  expect(await read(second.send("a"), client)).toMatchObject({ shown: ["> hi", "Hel", "lo"], end: { kind: "done" } });
});

test("closing waits for a request that is still opening its conversation", async () => {
  const store = journalStore(scratchFolder());
  const chats = service(() => ({ text: "Hi." }), { store });
  await read(chats.send("a", "hi"));
  const heard = vi.fn();
  void chats.send("a", "again").then(heard);
  await chats.close();
  await setImmediate();
  expect(heard.mock.calls[0][0].error.status).toBe(503);
});

test("an approval is shown to a later client, and answered after a restart", async () => {
  const run = vi.fn(() => "paid");
  const options = {
    store: journalStore(scratchFolder()),
    tools: [{ ...LOOK, effect: "change", destructive: true, run }],
  };
  const first = service(lookThenAnswer, options);
  const client = await read(first.send("a", "pay"));
  await first.close();
  const second = service(lookThenAnswer, options);
  expect((await read(second.follow("a"))).end).toEqual(client.end);
  const answer = { approval: client.end.id, allow: true };
  expect((await read(second.send("a", answer), client)).shown).toEqual(["> pay", "[look]", "ok"]);
  expect((await second.send("a", answer)).error.status).toBe(409);
  expect(run).toHaveBeenCalledOnce();
});

test("a failure's text goes to the server alone, and the turn can be carried on", async () => {
  const script = vi
    .fn(() => ({ text: "Back." }))
    .mockReturnValueOnce({ error: { kind: "fatal", message: "org 77 is closed" } });
  const onError = vi.fn();
  const chats = service(script, { onError });
  const client = await read(chats.send("a", "hi"));
  expect(client.end).toEqual({ kind: "failed", reason: "model_failed" });
  expect(onError).toHaveBeenCalledWith(expect.objectContaining({ message: "org 77 is closed" }), "a");
  expect((await read(chats.follow("a", client.lastId), client)).end.kind).toBe("interrupted");
  expect((await read(chats.send("a"), client)).shown).toEqual(["> hi", "Back."]);
});

test("a client keeps no text that the store refused", async () => {
  const store = new MemoryConversationStore();
  const create = store.create.bind(store);
  vi.spyOn(store, "create").mockImplementationOnce(async (id) => {
    const { log } = (await create(id)).value;
    const append = async (record, after) =>
      record.type === "assistant" ? { ok: false, error: "the database is down" } : log.append(record, after);
    return { ok: true, value: { log: { append, close: () => log.close() } } };
  });
  const script = vi.fn(() => ({ text: "Kept." })).mockReturnValueOnce({ text: "Lost." });
  const chats = service(script, { store, onError: vi.fn() });
  const client = await read(chats.send("a", "hi"));
  expect(client).toMatchObject({ shown: ["> hi"], draft: "", end: { kind: "failed" } });
  expect((await read(chats.send("a"), client)).shown).toEqual(["> hi", "Kept."]);
});

test("a bad request reaches no model, and an id is never taken for the start of another", async () => {
  const script = vi.fn(() => ({ text: "Hi." }));
  const chats = service(script, { store: journalStore(scratchFolder()) });
  await read(chats.send("user-12", "hi"));
  expect((await chats.follow("user-1")).error.status).toBe(404);
  expect((await chats.send("../a", "hi")).error.status).toBe(400);
  expect((await chats.send("nobody")).error.status).toBe(404);
  const blocks = [[{ kind: "image" }], [{ kind: "text", text: "hi", note: true }]];
  const answers = [{ approval: "x" }, { approval: "x", allow: true, always: "false" }];
  for (const input of [" ", [], 7, ...blocks, ...answers])
    expect((await chats.send("a", input)).error.status).toBe(400);
  expect(script).toHaveBeenCalledOnce();
});

test("maxCost covers all of a service's conversations", async () => {
  const model = scriptedModel(() => ({ text: "Hi.", usage: { inputTokens: 1e6, outputTokens: 0 } }), {
    price: { input: 1, output: 0 },
  });
  const onError = vi.fn();
  const chats = service([], { model, maxCost: 1, onError });
  await read(chats.send("a", "hi"));
  expect((await read(chats.send("b", "hi"))).end.reason).toBe("cost_budget");
});

test("wrong options are refused at once", () => {
  expect(() => service([], { maxCosts: 1 })).toThrow(/maxCosts/);
  expect(() => service([], { store: undefined })).toThrow(/store/);
  expect(() => service([], { history: [] })).toThrow(/history/);
});

test("a page that is reloaded after summaries shows the whole conversation", async () => {
  const script = ({ oneOff }) => ({ text: oneOff ? "A summary." : "word ".repeat(1000) });
  const onEvent = vi.fn();
  const chats = service([], { model: scriptedModel(script, { contextWindow: 8000 }), onEvent });
  const stayed = new ChatClient();
  for (let turn = 0; turn < 14; turn++) await read(chats.send("a", `turn ${turn}`), stayed);
  expect(onEvent.mock.calls.filter(([{ strategy }]) => strategy === "summarise").length).toBeGreaterThan(1);
  expect(stayed.shown).toHaveLength(28);
  expect((await read(chats.follow("a"))).shown).toEqual(stayed.shown);
});
