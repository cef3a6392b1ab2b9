import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { journalStore } from "../../src/adapters/stores/conversations/journal-store.js";
import { failed, succeeded } from "../../src/app/contracts/contract-case.js";
import { conversationStoreContract } from "../../src/app/contracts/conversation-store-contract.js";
import { appendAll, began, said } from "../../src/app/contracts/sample-conversation.js";
import { openConversation } from "../../src/app/library/open-conversation.js";
import { sql, startPostgres } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { poolOn, started, storeOn, textsIn } from "./postgres-stores.js";

const SAMPLES = join(import.meta.dirname, "../adapters/conversations/samples");

let server;
let url;
beforeAll(async () => {
  server = await startPostgres();
});
beforeEach(async () => {
  url = await server.newDatabase();
});
afterAll(() => server?.close());

describe("the contract", () => {
  for (const { name, run } of conversationStoreContract(() => storeOn(url))) test(name, run);
});

test("namespaces and table prefixes keep the same id apart", async () => {
  const pool = poolOn(url);
  const choices = [{}, { namespace: "a" }, { namespace: "A" }, { namespace: "a'%" }, { tablePrefix: "other_" }];
  const stores = choices.map((options) => storeOn(pool, options));
  for (const [index, store] of stores.entries()) {
    expect(await store.list()).toEqual([]);
    expect(failed(await store.open("one")).kind).toBe("missing");
    expect(failed(await store.openLatest("/project")).kind).toBe("missing");
    await started(store, "one", `tenant ${index}`);
  }
  for (const [index, store] of stores.entries()) expect(await textsIn(store, "one")).toEqual([`tenant ${index}`]);
  expect(pool.listenerCount("error")).toBe(1);
});

test("an id must be whole, and openConversation creates, refuses and resumes", async () => {
  const store = storeOn(url);
  await (await started(store, "user-12", "hello")).close();
  for (const id of ["user-1", "user-1_", "user-12\0"]) expect(failed(await store.read(id)).kind).toBe("missing");
  expect((await openConversation(store, "user-1")).begun).toBe(false);
  await expect(openConversation(store, "user-1")).rejects.toMatchObject({ cause: { kind: "held" } });
  expect((await openConversation(store, "user-12")).state.messages).toHaveLength(1);
});

test("text and the order of keys survive, in records and in listings", async () => {
  const odd = "nul \0, halves \ud83d \udc00, \\u0000 and 😀";
  const input = { zebra: 1, a: { [odd]: odd, b: 1e21 } };
  const { log } = succeeded(await storeOn(url).create("one"));
  const state = await appendAll(log, [
    began("one", { folder: odd, title: odd, tools: [{ name: "t", inputSchema: { properties: input } }] }),
    said("Rename the parser module"),
    { type: "assistant", message: { role: "assistant", blocks: [{ kind: "tool_call", id: "a", name: "t", input }] } },
    said("thanks"),
  ]);
  const store = storeOn(url);
  expect(JSON.stringify(succeeded(await store.read("one")).state)).toBe(JSON.stringify(state));
  const listed = { id: "one", folder: odd, title: odd, latest: "Rename the parser module" };
  expect(await store.list({ folder: odd })).toMatchObject([listed]);
  expect(await store.list({ limit: 0 })).toEqual([]);
});

describe("following a conversation", () => {
  test("takes one statement that fetches only the new records, and leaves earlier readings alone", async () => {
    const log = await started(storeOn(url), "one", "a", "b", "c");
    const pool = poolOn(url);
    const store = storeOn(pool);
    const first = succeeded(await store.read("one"));
    const query = vi.spyOn(pool, "query");
    await store.read("one");
    succeeded(await log.append(said("d")));
    expect(await textsIn(store, "one")).toEqual(["a", "b", "c", "d"]);
    const fetched = query.mock.settledResults.map(({ value }) => value.rows.map(({ record }) => record));
    expect(fetched).toEqual([[null], [JSON.stringify(said("d"))]]);
    expect(first.state.messages).toHaveLength(3);
  });

  test("gives each of many overlapping reads a true beginning of it", async () => {
    const log = await started(storeOn(url), "one");
    const store = storeOn(url);
    const texts = Array.from({ length: 100 }, (_, index) => `${index}`);
    async function follow() {
      for (let seen = []; seen.length < texts.length; ) {
        seen = await textsIn(store, "one");
        expect(seen).toEqual(texts.slice(0, seen.length));
      }
    }
    await Promise.all([follow(), follow(), follow(), ...texts.map((text) => log.append(said(text)))]);
  });

  test("starts again when its id is deleted and used anew", async () => {
    const store = storeOn(url);
    const old = await started(store, "one", "old");
    await store.read("one");
    await sql(url, "DELETE FROM indusagi_conversations");
    await started(store, "one", "new", "newer");
    expect(failed(await old.append(said("stale")))).toMatch(/deleted/);
    expect(await textsIn(store, "one")).toEqual(["new", "newer"]);
  });
});

describe("the stored format", () => {
  beforeEach(() => sql(url, readFileSync(join(SAMPLES, "version-1.sql"), "utf8")));
  const sampleStore = () => storeOn(url, { namespace: "acme" });
  const replaceRecord = (position, text) =>
    sql(url, "UPDATE indusagi_records SET record = $2 WHERE position = $1", [position, text]);

  test("version 1 opens as the same records do from a journal, and can be continued", async () => {
    const journal = succeeded(await journalStore(SAMPLES).read("version-1"));
    const { state, warnings, log } = succeeded(await sampleStore().openLatest("/project"));
    expect([state, warnings]).toEqual([{ ...journal.state, id: "sample" }, []]);
    succeeded(await log.append(said("more")));
    expect((await textsIn(sampleStore(), "sample")).at(-1)).toBe("more");
  });

  test("newer tables are refused, by a store that is already running too", async () => {
    const running = sampleStore();
    await running.list();
    await sql(url, "UPDATE indusagi_format SET version = 2");
    for (const outcome of [running.open("sample"), running.create("new"), sampleStore().read("sample")]) {
      expect(failed(await outcome).message).toMatch(/format version 2; upgrade indusagi-agent/);
    }
  });

  test.each([
    ['{"version":2}', /format version 2; upgrade/],
    ["{torn", /first record is damaged/],
  ])("the first record %s is refused, and the conversation is not kept", async (text, reason) => {
    await replaceRecord(1, text);
    expect(failed(await sampleStore().open("sample")).message).toMatch(reason);
    expect(await sql(url, "SELECT writer FROM indusagi_conversations")).toEqual([{ writer: null }]);
  });

  test("a later record that is damaged is skipped with a warning", async () => {
    await replaceRecord(2, "{torn");
    const { state, warnings } = succeeded(await sampleStore().read("sample"));
    expect(warnings).toEqual(["record 2 of conversation sample is damaged, and was skipped"]);
    expect(state.messages.at(-1).blocks[0].text).toBe("Go on.");
  });
});

describe("a database that can't be used", () => {
  async function reasonFor(badUrl) {
    const store = storeOn(badUrl);
    const error = await store.list().catch((thrown) => thrown);
    expect(inspect(error)).not.toContain(server.password);
    expect(failed(await store.create("one")).kind).toBe("refused");
    return error.message;
  }

  test("is explained, without the password", async () => {
    expect(await reasonFor(url.replace("@", "x@"))).toMatch(/authentication failed.*check the user and the password/);
    expect(await reasonFor(`${url}_gone`)).toMatch(/does not exist; create the database/);
    const latin = await server.newDatabase("ENCODING LATIN1 TEMPLATE template0");
    expect(await reasonFor(latin)).toMatch(/LATIN1, can't hold all text; use a UTF8 database/);
    await sql(url, "CREATE TABLE indusagi_records (other integer)");
    expect(await reasonFor(url)).toMatch(/already exists; .*choose another tablePrefix/);
  });

  test("works once a user who may not create tables is given them", async () => {
    await sql(url, `REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE USER app PASSWORD '${server.password}'`);
    const store = storeOn(url.replace("//postgres:", "//app:"));
    await expect(store.list()).rejects.toThrow(/permission denied.*grant the user that right/);
    await storeOn(url).list();
    await sql(url, "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app");
    await started(store, "one", "hello");
    expect(await textsIn(store, "one")).toEqual(["hello"]);
  });
});

test("closing ends the pool that the store made", async () => {
  const connections = () =>
    sql(url, "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'indusagi-agent'");
  const store = storeOn(url);
  await started(store, "one");
  expect(await connections()).not.toEqual([]);
  await store.close();
  await eventually(async () => expect(await connections()).toEqual([]));
});
