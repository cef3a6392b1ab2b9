import { appendFileSync, copyFileSync, readdirSync, readFileSync, truncateSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { journalStore } from "../../../src/adapters/stores/conversations/journal-store.js";
import { appendAll, began, said } from "../../../src/app/contracts/sample-conversation.js";
import { sentMessages } from "../../../src/domain/conversation/pruning.js";
import { resultsOf } from "../../library/programs.js";
import { scratchFolder } from "../../support/scratch.js";

const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const ids = async (store) => (await store.list()).map(({ id }) => id).sort();

async function saved(folder, id, fields = {}) {
  const { log } = (await journalStore(folder).create(id)).value;
  await appendAll(log, [began(id, fields), said("hello")]);
  await log.close();
  return log.location;
}

test("no id leaves the folder", async () => {
  const root = scratchFolder({ "outside.jsonl": jsonl(began("outside")) });
  const store = journalStore(`${root}/sessions`);
  for (const id of ["../outside", `${root}/outside`, "a/../../outside", "..", "a\0", "a\n", "x".repeat(300)]) {
    expect((await store.create(id)).error.kind).toBe("refused");
    expect((await store.open(id)).error.kind).toBe("missing");
  }
  expect(readdirSync(root)).toEqual(["outside.jsonl"]);
});

test("the start of an id is enough, unless it fits several", async () => {
  const folder = scratchFolder();
  for (const id of ["abc", "abcd", "abx1"]) await saved(folder, id);
  const store = journalStore(folder);
  expect((await store.open("abx")).value.state.id).toBe("abx1");
  expect((await store.read("abc")).value.state.id).toBe("abc");
  expect((await store.open("ab")).error.message).toMatch(/3 conversations start with ab/);
});

test("garbage, a newer file and a 400 MB one break no listing", async () => {
  const folder = scratchFolder({
    "garbage.jsonl": "",
    "empty.jsonl": "",
    "folder.jsonl/x": "",
    "newer.jsonl": jsonl({ ...began("newer"), version: 2 }),
    "reformatted.jsonl": `\uFEFF ${jsonl(began("reformatted"))}`,
  });
  for (const path of [`${folder}/garbage.jsonl`, await saved(folder, "huge")]) truncateSync(path, 4e8);
  await saved(folder, "wordy", { title: '"\\é'.repeat(2000) });
  expect(await ids(journalStore(folder))).toEqual(["huge", "reformatted", "wordy"]);
});

test("JSON that is no record is skipped like any bad line", async () => {
  const folder = scratchFolder();
  const strays = [
    null,
    { type: "constructor" },
    { type: "user" },
    { type: "user", message: { role: "user", blocks: [{ kind: "text", text: 1 }] } },
    { type: "assistant", message: { role: "assistant", blocks: [] }, spent: {} },
    { type: "rebased", reason: "setup", changes: { messages: null } },
    began("again"),
  ];
  appendFileSync(await saved(folder, "a"), jsonl(...strays, said("still here")));
  const { state, warnings } = (await journalStore(folder).read("a")).value;
  expect(state.messages.map((message) => message.blocks[0].text)).toEqual(["hello", "still here"]);
  expect(warnings).toEqual([expect.stringContaining("7 damaged lines")]);
});

test("a newest file that can't be read is passed over with a warning, and left alone", async () => {
  const folder = scratchFolder();
  utimesSync(await saved(folder, "older"), 1, 1);
  const torn = await saved(folder, "torn");
  truncateSync(torn, 150);
  const { state, warnings } = (await journalStore(folder).openLatest("/project")).value;
  expect([state.id, warnings, readFileSync(torn).length]).toEqual(["older", [expect.stringContaining(torn)], 150]);
});

test("a copied file is a conversation of its own", async () => {
  const folder = scratchFolder();
  copyFileSync(await saved(folder, "a"), `${folder}/b.jsonl`);
  expect(await ids(journalStore(folder))).toEqual(["a", "b"]);
  expect((await journalStore(folder).read("b")).value.state.id).toBe("b");
});

test("the sample of a long conversation opens with its summary, marks, added tool, refresh and approval", async () => {
  const folder = scratchFolder();
  copyFileSync(`${import.meta.dirname}/samples/version-1-long.jsonl`, `${folder}/sample.jsonl`);
  const { state, warnings } = (await journalStore(folder).read("sample")).value;
  expect(warnings).toEqual([]);
  expect(state).toMatchObject({
    tools: [{ name: "read_file" }, { name: "write_file" }],
    condensedRuns: ["r1"],
    cachedAt: 1_800_000_274_000,
    refreshes: { count: 1, cost: 0.125 },
    spent: { cost: 1.125 },
    approval: { id: "approval-1", call: "d", reads: { "/project/c.txt": "digest" } },
  });
  expect(state.messages.at(-2).addsTools).toEqual(["write_file"]);
  const outputs = (messages) => resultsOf({ messages }).map(({ output }) => output);
  expect(outputs(state.summarised)).toEqual(["a ".repeat(150)]);
  expect(outputs(sentMessages(state))).toEqual([
    "[old output dropped; recall_output id b]",
    expect.stringContaining("[100 characters cut"),
  ]);
  const whole = (await journalStore(folder, { unabridged: true }).read("sample")).value.state;
  expect(outputs(whole.messages)).toEqual(["a ", "b ", "c "].map((text) => text.repeat(150)));
});
