import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { singleFileStore } from "../../../src/adapters/stores/conversations/single-file-store.js";
import { appendAll, began, said } from "../../../src/app/contracts/sample-conversation.js";
import { scratchFolder } from "../../support/scratch.js";
import { program } from "../filesystem/other-process.js";

const sample = (extension) => readFileSync(new URL(`samples/version-1.${extension}`, import.meta.url), "utf8");
const stateIn = async (path) => (await singleFileStore(path).read("sample")).value.state;

describe.each(["json", "jsonl"])("a .%s file", (extension) => {
  const name = `my chat.${extension}`;
  function holding(content) {
    const folder = scratchFolder({ [name]: content });
    return { folder, path: `${folder}/${name}`, store: singleFileStore(`${folder}/${name}`) };
  }

  test.each([
    ["as written", (text) => text],
    ["with a byte order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ])("of version 1 loads %s", async (_, resave) => {
    const { version: _version, ...expected } = JSON.parse(sample("json"));
    // A journal still knows which model wrote a reply that was rebased since.
    if (extension === "jsonl") expected.messages[1].origin = "scripted";
    if (extension === "jsonl") expected.rebasedAt = 3;
    const { state, warnings } = (await holding(resave(sample(extension))).store.openLatest("/")).value;
    expect({ state, warnings }).toEqual({ state: expected, warnings: [] });
    expect(state.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "user"]);
  });

  test.each([
    ["text", "dear diary\n", /not a file of ours/],
    ["a manifest", '{"name":"x","version":"1.0.0"}\n', /not a conversation/],
    ["another program's chat", '{"version":1,"messages":[],"tasks":[]}\n', /not a conversation/],
    ["half a conversation", sample(extension).slice(0, 100), /damaged/],
    ["a newer version", sample(extension).replace(/"version": ?1/, '"version":2'), /version 2.*upgrade/],
  ])("holding %s is refused and left alone", async (_, content, reason) => {
    const { folder, path, store } = holding(content);
    for (const result of [await store.openLatest("/"), await store.create("new"), await store.read("sample")]) {
      expect(result.error).toEqual({ kind: "refused", message: expect.stringMatching(reason) });
    }
    expect([readFileSync(path, "utf8"), readdirSync(folder)]).toEqual([content, [name]]);
  });

  test("that is empty counts as missing", async () => {
    const { path, store } = holding("");
    expect((await store.openLatest("/")).error.kind).toBe("missing");
    const { log, archivedAs } = (await store.create("sample")).value;
    const state = await appendAll(log, [began("sample")]);
    expect([archivedAs, await stateIn(path)]).toEqual([undefined, state]);
  });

  test("is archived by each `create`, and no archive replaces another", async () => {
    const { path, store } = holding(sample(extension));
    const archives = [];
    for (const title of ["second", "third", "fourth"]) {
      const { log, archivedAs } = (await store.create("sample")).value;
      await appendAll(log, [began("sample", { title })]);
      await log.close();
      archives.push(archivedAs);
    }
    const titles = await Promise.all([...archives, path].map(async (each) => (await stateIn(each)).title));
    expect(titles).toEqual(['Fix "größe"', "second", "third", "fourth"]);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test("can't be replaced while it has a writer, and stays behind its link", async () => {
    const { folder, path, store } = holding(sample(extension));
    const link = `${folder}/link.${extension}`;
    symlinkSync(path, link);
    const first = (await store.openLatest("/")).value;
    expect((await singleFileStore(link).create("sample")).error.kind).toBe("held");
    await first.log.close();
    const state = await appendAll((await singleFileStore(link).create("sample")).value.log, [began("sample")]);
    expect([lstatSync(link).isSymbolicLink(), await stateIn(path)]).toEqual([true, state]);
  });

  test("loses nothing to a full disk", async () => {
    const { path } = holding(sample(extension));
    const writer = program(`
      import { singleFileStore } from "./stores/conversations/single-file-store.js";
      const { log, state } = (await singleFileStore(process.argv[2]).openLatest("/")).value;
      const system = "x".repeat(20_000);
      const record = { type: "rebased", reason: "setup", changes: { system } };
      console.log(JSON.stringify(await log.append(record, { ...state, system })));
    `)([path], { diskFull: true });
    expect((await writer.answer()).error).toBe(`can't write ${path}: file too large`);
    expect(readFileSync(path, "utf8")).toBe(sample(extension));
  });

  test("keeps every acknowledged step of a writer that is killed", async () => {
    const { path, store } = holding(sample(extension));
    const writer = program(`
      import { appendAll, said } from "../app/contracts/sample-conversation.js";
      import { singleFileStore } from "./stores/conversations/single-file-store.js";
      let { log, state } = (await singleFileStore(process.argv[2]).openLatest("/")).value;
      for (let step = 1; step < 5000; step++) {
        state = await appendAll(log, [said("x".repeat(500))], state);
        if (step === 20) console.log(state.messages.length);
      }
    `)([path]);
    const acknowledged = await writer.answer();
    await writer.kill();
    expect((await store.openLatest("/")).value.state.messages.length).toBeGreaterThanOrEqual(acknowledged);
  });
});

test("a document is copied before a compaction rewrites it", async () => {
  const folder = scratchFolder({ "chat.json": sample("json") });
  const { log, state } = (await singleFileStore(`${folder}/chat.json`).openLatest("/")).value;
  await appendAll(log, [{ type: "rebased", reason: "compaction", changes: { messages: [] } }, said("next")], state);
  await log.close();
  const [archive, ...rest] = readdirSync(folder).sort();
  expect([readFileSync(`${folder}/${archive}`, "utf8"), rest]).toEqual([sample("json"), ["chat.json"]]);
  expect((await stateIn(`${folder}/chat.json`)).messages).toHaveLength(1);
});
