// One writer for each conversation, whatever happens to processes, connections and the server.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { failed, succeeded } from "../../src/app/contracts/contract-case.js";
import { began, said } from "../../src/app/contracts/sample-conversation.js";
import { sql, startPostgres } from "../support/postgres.js";
import { eventually } from "../support/processes.js";
import { poolOn, started, storeOn, textsIn, unreliableLink, writerProcess } from "./postgres-stores.js";

const SHORT_LEASE = { leaseMs: 1000 };

let server;
let url;
beforeAll(async () => {
  server = await startPostgres();
});
beforeEach(async () => {
  url = await server.newDatabase();
});
afterAll(() => server?.close());

const takeOver = (store, id) => eventually(async () => succeeded(await store.open(id)).log);
const leaseEnd = async () => (await sql(url, "SELECT min(held_until) FROM indusagi_conversations"))[0].min.getTime();

async function holder(options = {}) {
  const writer = await writerProcess(url, options);
  succeeded(await writer.ask("create", "one"));
  for (const record of [began("one"), said("first")]) succeeded(await writer.ask("append", "one", record));
  return writer;
}

test("processes that start together on an empty database all work, and one of them gets each id", async () => {
  const writers = await Promise.all([1, 2, 3].map(() => writerProcess(url)));
  const outcomes = await Promise.all(writers.map((writer) => writer.ask("create", "one")));
  expect(outcomes.map(({ error }) => error?.kind ?? "created").sort()).toEqual(["created", "held", "held"]);
});

test.each(["read committed", "serializable"])("stores that race make one writer, under %s", async (level) => {
  await sql(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_isolation = '${level}'`);
  const pool = poolOn(url);
  for (let round = 0; round < 10; round++) {
    const stores = Array.from({ length: 8 }, () => storeOn(pool, { tablePrefix: `round${round}_` }));
    for (const command of ["create", "open"]) {
      const outcomes = await Promise.all(stores.map((store) => store[command]("one")));
      expect(outcomes.filter(({ error }) => error?.kind !== "held")).toMatchObject([{ ok: true }]);
      const { log } = outcomes.find(({ ok }) => ok).value;
      succeeded(await log.append(command === "create" ? began("one") : said("hello")));
      await log.close();
    }
  }
});

test("an idle process keeps its conversation past the first lease, and frees it when killed", async () => {
  const writer = await holder();
  const store = storeOn(url);
  await sleep((await leaseEnd()) - Date.now() + 100);
  expect(failed(await store.open("one"))).toEqual({ kind: "held", message: expect.stringMatching(/another writer/) });
  expect(await textsIn(store, "one")).toEqual(["first"]);

  writer.signal("SIGKILL");
  expect((await leaseEnd()) - Date.now()).toBeLessThanOrEqual(5000);
  succeeded(await (await takeOver(store, "one")).append(said("second")));
  expect(await textsIn(store, "one")).toEqual(["first", "second"]);
});

test("an id that a killed process had only reserved can be created again", async () => {
  const writer = await writerProcess(url, SHORT_LEASE);
  succeeded(await writer.ask("create", "one"));
  const store = storeOn(url);
  expect(failed(await store.open("one")).kind).toBe("held");
  writer.signal("SIGKILL");
  await eventually(() => started(store, "one", "mine"));
  expect(await textsIn(store, "one")).toEqual(["mine"]);
});

test("a paused process that was replaced stores nothing more, even once its successor has left", async () => {
  const writer = await holder(SHORT_LEASE);
  const store = storeOn(url);
  writer.signal("SIGSTOP");
  const log = await takeOver(store, "one");
  writer.signal("SIGCONT");
  expect(failed(await writer.ask("append", "one", said("stale")))).toMatch(/another writer has taken it over/);
  succeeded(await log.append(said("same")));
  await log.close();
  failed(await writer.ask("append", "one", said("same")));
  expect(await textsIn(store, "one")).toEqual(["first", "same"]);
});

test("a paused process that nobody replaced goes on", async () => {
  const writer = await holder(SHORT_LEASE);
  writer.signal("SIGSTOP");
  await eventually(async () => expect(await leaseEnd()).toBeLessThan(Date.now()));
  writer.signal("SIGCONT");
  succeeded(await writer.ask("append", "one", said("second")));
  expect(await textsIn(storeOn(url), "one")).toEqual(["first", "second"]);
});

test("a writer that was cut off and replaced neither appends nor frees its successor's lease", async () => {
  const link = await unreliableLink(url);
  const old = await started(storeOn(link.url, SHORT_LEASE), "one", "first");
  const store = storeOn(url);
  link.cut();
  const stale = old.append(said("stale"));
  const log = await takeOver(store, "one");
  link.mend();
  expect(failed(await stale)).toMatch(/taken it over/);
  await old.close();
  expect(failed(await store.open("one")).kind).toBe("held");
  succeeded(await log.append(said("second")));
  expect(await textsIn(store, "one")).toEqual(["first", "second"]);
});

test("leases are renewed on a new connection when the old one goes silent", async () => {
  const link = await unreliableLink(url);
  await started(storeOn(link.url, SHORT_LEASE), "one");
  link.silence();
  const silencedAt = Date.now();
  await eventually(async () => expect(await leaseEnd()).toBeGreaterThan(silencedAt + 2 * SHORT_LEASE.leaseMs));
});

test("a create and an append whose answers were lost each happen once", async () => {
  const link = await unreliableLink(url);
  const store = storeOn(link.url);
  link.loseAnswerTo("ON CONFLICT");
  const log = await started(store, "one");
  link.loseAnswerTo("unanswered");
  for (const text of ["unanswered", "twice", "twice"]) succeeded(await log.append(said(text)));
  expect(await textsIn(store, "one")).toEqual(["unanswered", "twice", "twice"]);
});

test("after an append that committed but was reported as failed, the caller may repeat it or move on", async () => {
  const pool = poolOn(url);
  const query = pool.query.bind(pool);
  const log = await started(storeOn(pool), "one");
  async function failAfterCommit(text) {
    pool.query = async (statement) => {
      const answer = await query(statement);
      if (statement.text.includes("INSERT")) throw new Error("no answer");
      return answer;
    };
    failed(await log.append(said(text)));
    pool.query = query;
  }
  await failAfterCommit("repeated");
  succeeded(await log.append(said("repeated")));
  await failAfterCommit("given up");
  succeeded(await log.append(said("next")));
  expect(await textsIn(storeOn(url), "one")).toEqual(["repeated", "given up", "next"]);
});

test("an append waits out a crash of the server, and idle connections that break end no process", async () => {
  const writer = await holder();
  const store = storeOn(poolOn(url));
  await store.list();
  await server.stop();
  const appended = writer.ask("append", "one", said("second"));
  const whileDown = await store.read("one");
  await server.start();
  expect(failed(whileDown).message).toMatch(/Postgres can't be reached .*; check that it runs/);
  succeeded(await appended);
  expect(await textsIn(store, "one")).toEqual(["first", "second"]);
});

test("300 conversations are written at once over one connection, and closing the store frees them", async () => {
  const pool = poolOn(url, { max: 1 });
  const store = storeOn(pool);
  const ids = Array.from({ length: 300 }, (_, index) => `c${index}`);
  const [log] = await Promise.all(ids.map((id) => started(store, id, `${id} a`, `${id} b`)));
  const late = store.create("late");
  await store[Symbol.asyncDispose]();
  expect(failed(await log.append(said("late")))).toMatch(/closed/);
  expect(failed(await store.read("c0")).message).toMatch(/the store has been closed/);
  succeeded(await late);

  const next = storeOn(pool);
  succeeded(await next.create("late"));
  for (const id of ids) {
    succeeded(await next.open(id));
    expect(await textsIn(next, id)).toEqual([`${id} a`, `${id} b`]);
  }
});
