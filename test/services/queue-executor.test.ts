// Both ends of the queue in this process, around a real Redis.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { Queue } from "bullmq";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createModelDirectory } from "../../src/adapters/models/directory.js";
import { scriptedModel } from "../../src/adapters/models/scripted/scripted-model.js";
import { connectQueueExecutor } from "../../src/adapters/queue/queue-executor.js";
import { startQueueWorker } from "../../src/adapters/queue/queue-worker.js";
import { CHANNELS, KEYS, QUEUE } from "../../src/adapters/queue/redis-names.js";
import { journalStore } from "../../src/adapters/stores/conversations/journal-store.js";
import { taskExecutorContract } from "../../src/app/contracts/task-executor-contract.js";
import { CostCap } from "../../src/domain/model-call/budget.js";
import { ok } from "../../src/domain/result.js";
import { limitsToSend } from "../../src/domain/team/teammate/lead-limits.js";
import { machine } from "../contracts/executor-parts.js";
import { startRedis } from "../support/redis-server.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";

const DONE = { text: "Done." };
const write = (path, content = "new\n") => ({ calls: [{ name: "write_file", input: { path, content } }] });
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });
const NAME = { team: "team-a", id: "first" };

async function redisServer() {
  const server = await startRedis();
  const client = new Redis(server.url).on("error", () => {});
  onTestFinished(() => {
    client.disconnect();
    return server.close();
  });
  return { ...server, client };
}

async function workerOn({ url }, ownModel, { mode = "full", ...options } = {}) {
  const parts = machine();
  const lines = [];
  const models = createModelDirectory({ env: {}, loadScript: async () => ok([{ text: "a file was read" }]) });
  const { value: worker } = await startQueueWorker({
    ...{ url, ownModel, models, concurrency: 1, budget: new CostCap(), workspace: { mode } },
    ...{ scriptProvider: "scripted", conversationsIn: journalStore },
    ...{ log: (line) => lines.push(line), ...parts, ...options },
  });
  onTestFinished(() => worker.close());
  return { ...parts, lines, close: () => worker.close() };
}

async function leadOn({ url }, files = {}, options = {}) {
  const project = scratchFolder({ "start.txt": "start\n", ...files });
  const { snapshots, mask } = machine(project);
  const { value: start } = await snapshots.capture([]);
  const seen = { notices: [], events: [], costs: [], asked: [], held: 0 };
  const notify = (text) => seen.notices.push(text);
  const { value: executor } = await connectQueueExecutor({ url, snapshots, mask, notify, ...options });
  onTestFinished(() => executor.close(NAME.team, false));
  const order = {
    ...{ ...NAME, kind: "work", agent: "ada", model: "scripted/script", mode: "full", folder: ".", task: 0 },
    ...{ tree: start, base: start, brief: "Brief.", instruction: "Do it.", drafting: false },
    ...{ offLimits: [], include: [], limits: {} },
  };
  function execute(changes = {}, linked = {}, signal = new AbortController().signal) {
    const link = {
      emit: (event) => void seen.events.push(event),
      board: async () => "",
      news: async () => ({ messages: [], mode: changes.mode ?? "full" }),
      ask: async (request) => seen.asked.push(request) && { allow: true, always: true },
      async reserve() {
        seen.held++;
        return ok({ settle: (spent) => [seen.held--, spent && seen.costs.push(spent.cost)] });
      },
    };
    return executor.execute({ ...order, ...changes }, { ...link, ...linked }, signal);
  }
  const changedBy = async ({ tree }) => (await snapshots.changes(start, tree)).value.map(({ path }) => path);
  return { project, snapshots, mask, executor, order, seen, execute, changedBy };
}

/** A model whose every request waits until the test answers it. */
function heldModel() {
  const requests = [];
  const script = (request) => new Promise((answer) => requests.push({ request, answer }));
  const next = async (index) => {
    await eventually(() => expect(requests[index]).toBeDefined());
    return requests[index];
  };
  return { model: scriptedModel(script, { price: { input: 1000, output: 1000 } }), requests, next };
}

describe("the queue's executor", () => {
  async function subject() {
    const redis = await redisServer();
    const project = scratchFolder();
    const { snapshots, mask } = machine(project);
    let worker: unknown;
    async function connect(model) {
      worker ??= workerOn(redis, model, { concurrency: 3 });
      await worker;
      return (await connectQueueExecutor({ url: redis.url, snapshots, mask, notify() {} })).value;
    }
    return { project, snapshots, connect };
  }
  for (const { name, run } of taskExecutorContract(subject)) test(name, run);
});

describe("trees", () => {
  test("the project goes once, then differences, and nothing stays when the team ends", async () => {
    const redis = await redisServer();
    const worker = await workerOn(redis, scriptedModel([write("a.txt"), DONE]));
    const lead = await leadOn(redis, { "big.bin": randomBytes(2 ** 20) });
    for (const task of [0, 1, 2]) {
      writeFiles(lead.project, { [`edit-${task}.txt`]: "edit" });
      const { value: tree } = await lead.snapshots.capture([]);
      const outcome = await lead.execute({ id: `task-${task}`, task, tree, base: tree });
      expect(await lead.changedBy(outcome)).toContain("a.txt");
    }
    const traffic = await redis.client.info("stats");
    for (const way of ["input", "output"]) {
      expect(Number(traffic.match(`total_net_${way}_bytes:(\\d+)`)[1])).toBeLessThan(1.6 * 2 ** 20);
    }

    await lead.executor.close(NAME.team, true);
    expect(await redis.client.keys("*team-a*")).toEqual([]);
    await eventually(() => expect(readdirSync(`${worker.stateDir}/teams`)).toEqual([]));
    expect(readdirSync(`${worker.stateDir}/copies`)).toEqual([]);
  });

  test("what only the lead's .git/info/exclude ignores never comes back as work", async () => {
    const redis = await redisServer();
    const touch = { calls: [{ name: "run_command", input: { command: "touch a.txt b.local" } }] };
    await workerOn(redis, scriptedModel([touch, DONE]));
    const lead = await leadOn(redis, { ".git/info/exclude": ".env\n*.local\n" });
    expect(await lead.changedBy(await lead.execute({ setup: "echo KEY=1 > .env" }))).toEqual(["a.txt"]);
  });

  test("a worker's copy has the project's name, which npm writes into its lock file", async () => {
    const redis = await redisServer();
    const mark = { calls: [{ name: "run_command", input: { command: 'touch "in $(basename "$PWD")"' } }] };
    await workerOn(redis, scriptedModel([mark, DONE]));
    const lead = await leadOn(redis);
    expect(await lead.changedBy(await lead.execute({ projectName: "my shop" }))).toEqual(["in my shop"]);
  });

  test("a tree past the limit is refused before any of it is sent", async () => {
    const redis = await redisServer();
    const lead = await leadOn(redis, { "big.bin": randomBytes(2 ** 20) }, { maxBundleBytes: 2 ** 19 });
    expect((await lead.execute()).error).toEqual({ kind: "tool_failed", message: expect.stringMatching(/gitignore/) });
    expect(await redis.client.exists(KEYS.trees(NAME.team))).toBe(0);
  });

  test("an order whose stored outcome was lost is done again, and not reported done without its files", async () => {
    const redis = await redisServer();
    await workerOn(redis, scriptedModel([write("a.txt"), DONE]));
    const lead = await leadOn(redis);
    await lead.execute();
    await redis.client.flushall();
    expect(await lead.changedBy(await lead.execute())).toEqual(["a.txt"]);
  });

  test("a task's next order on the same worker goes on with its conversation", async () => {
    const redis = await redisServer();
    await workerOn(redis, scriptedModel([{ text: "one" }, { text: "two" }]));
    const lead = await leadOn(redis);
    await lead.execute();
    expect((await lead.execute({ id: "second", instruction: "Again." })).text).toBe("two");
  });
});

describe("a worker's own rules", () => {
  test("neither a wider mode nor the lead's approval gets past its own mode", async () => {
    const redis = await redisServer();
    const outside = `${scratchFolder()}/outside.txt`;
    const unsandboxed = { calls: [{ name: "run_command", input: { command: `touch ${outside}`, unsandboxed: true } }] };
    await workerOn(redis, scriptedModel([write(outside), unsandboxed, write("a.txt"), DONE]), { mode: "ask" });
    const lead = await leadOn(redis);
    const outcome = await lead.execute({ limits: { mode: "full", project: "/" } });
    expect(await lead.changedBy(outcome)).toEqual(["a.txt"]);
    expect(lead.seen.asked.map(({ subject }) => subject)).toEqual([expect.stringMatching(/project\/a\.txt$/)]);
    expect(existsSync(outside)).toBe(false);
  });

  test("at its own cost cap it hands the task on, where a refusal would pause the team", async () => {
    const redis = await redisServer();
    const costly = { ...write("a.txt"), usage: { inputTokens: 1000, outputTokens: 0 } };
    const model = scriptedModel([costly, { text: "past the cap" }], { price: { input: 1000, output: 1000 } });
    const capped = await workerOn(redis, model, { budget: new CostCap(1) });
    const outcome = (await leadOn(redis)).execute();
    await eventually(() => expect(capped.lines.join("\n")).toMatch(/left to another attempt/));
    await workerOn(redis, scriptedModel([{ text: "taken over" }]));
    expect(await outcome).toMatchObject({ text: "taken over" });
  });

  test("a setup command that fails says on which machine", async () => {
    const redis = await redisServer();
    await workerOn(redis, scriptedModel([DONE]));
    const { error } = await (await leadOn(redis)).execute({ setup: "no-such-toolchain" });
    expect(error.message).toMatch(/^on the worker at .*no-such-toolchain/);
  });

  test("an order can't name a script, a path as a model, or a folder that is a link to outside", async () => {
    const redis = await redisServer();
    await workerOn(redis, scriptedModel([DONE]));
    const lead = await leadOn(redis);
    for (const [task, model] of ["scripted/other.json", "google/../../files?x"].entries()) {
      expect((await lead.execute({ id: `task-${task}`, task, model })).error.message).toMatch(/only if it was started/);
    }
    symlinkSync(scratchFolder(), `${lead.project}/link`);
    const { value: tree } = await lead.snapshots.capture([]);
    expect((await lead.execute({ tree, base: tree, folder: "link" })).error.message).toMatch(/leads out/);
  });

  test("a malformed job fails by itself, and the worker goes on", async () => {
    const redis = await redisServer();
    const worker = await workerOn(redis, scriptedModel([DONE]));
    const lead = await leadOn(redis);
    const queue = new Queue(QUEUE.name, { connection: redis.client, prefix: QUEUE.prefix });
    await queue.add("work", { ...lead.order, team: "../escape" });
    await queue.add("work", "nonsense");
    await redis.client.publish(`${CHANNELS.workers}@0`, '".."');
    expect((await lead.execute()).text).toBe("Done.");
    expect(await queue.getFailedCount()).toBe(2);
    expect(readdirSync(`${worker.stateDir}/teams`)).toEqual([NAME.team]);
  });
});

describe("the lead's guard", () => {
  test.each([
    ["a damaged bundle", (token) => [`bundle:${token}`, "junk"], {}],
    ["an outcome of the wrong shape", (token) => [`outcome:${token}`, '{"text":"","tree":"--help"}'], {}],
    ["changes where none were allowed", () => ["unused", ""], { mode: "read-only" }],
  ])("refuses %s, and lets the order run again", async (_, spoil, changes) => {
    const redis = await redisServer();
    await workerOn(redis, scriptedModel([write("a.txt"), DONE]));
    await (await leadOn(redis)).execute();
    const [field] = await redis.client.hkeys(KEYS.results(NAME));
    await redis.client.hset(KEYS.results(NAME), ...spoil(field.replace(/^\w+:/, "")));

    const resumed = await leadOn(redis);
    const outcome = await resumed.execute(changes);
    expect(outcome.error).toBeUndefined();
    expect(resumed.seen.costs).toHaveLength(2);
    expect(await resumed.changedBy(outcome)).toEqual(changes.mode ? [] : ["a.txt"]);
  });

  test("an attempt that lost its lease can't ask, reserve or finish, and what it spent is counted", async () => {
    const redis = await redisServer();
    const { model, next } = heldModel();
    await workerOn(redis, model);
    const lead = await leadOn(redis);
    const running = lead.execute();
    const first = await next(0);
    const token = await redis.client.get(KEYS.lease(NAME));
    await redis.client.del(KEYS.lease(NAME));
    const second = await next(1);
    expect(lead.seen.held).toBe(1);

    const request = { asker: "ada", action: "run", subject: "ls", folder: "/", reason: "" };
    const spent = { cost: 7, usage: { inputTokens: 1, outputTokens: 1 } };
    for (const message of [
      { type: "event", event: { kind: "text_delta", delta: "stale" } },
      { type: "call", id: "a", call: { method: "ask", request } },
      { type: "call", id: "b", call: { method: "reserve", estimate: { model: "m" } } },
      { type: "call", id: "c", call: { method: "settle", reservation: "r", spent } },
      { type: "call", id: "c", call: { method: "settle", reservation: "r", spent } },
    ]) {
      await redis.client.publish(`${CHANNELS.lead(NAME)}@0`, JSON.stringify({ ...message, token }));
    }
    first.answer({ text: "stale" });
    second.answer({ text: "fresh", usage: { inputTokens: 1000, outputTokens: 0 } });
    expect((await running).text).toBe("fresh");
    expect(lead.seen).toMatchObject({ held: 0, asked: [], costs: [7, 1] });
    expect(JSON.stringify(lead.seen.events)).toMatch(/another attempt begins/);
    expect(JSON.stringify(lead.seen.events)).not.toMatch(/stale/);
  });

  test("the lead's deny rules hold on a worker, beside its own", async () => {
    const redis = await redisServer();
    const model = scriptedModel([write("a.txt"), write("b.txt"), write("c.txt"), DONE]);
    await workerOn(redis, model, { workspace: { mode: "workspace", rules: { deny: ["Edit(./a.txt)"] } } });
    const lead = await leadOn(redis, {}, { rules: { deny: ["Edit(./b.txt)"] } });
    expect(await lead.changedBy(await lead.execute())).toEqual(["c.txt"]);
  });

  test("what the lead hides is hidden on a worker, in its copy and its home folder", async () => {
    const redis = await redisServer();
    const home = scratchFolder({ "notes/a": "private at home", b: "plain" });
    const reads = ["private/a", "~/notes/a", "~/b"].map((path) => ({ name: "read_file", input: { path } }));
    const workspace = { mode: "workspace", home, boundary: { readable: [`${home}/notes`] } };
    await workerOn(redis, scriptedModel([{ calls: reads }, DONE]), { workspace });
    const sandbox = limitsToSend({ hide: ["/me/app/private", "/me/notes"] }, { project: "/me/app", home: "/me" });
    const lead = await leadOn(redis, { "private/a": "private in the project" }, { sandbox });
    await lead.execute();
    expect(JSON.stringify(lead.seen.events)).toContain("plain");
    expect(JSON.stringify(lead.seen.events)).not.toMatch(/private (at|in)/);
  });

  test("a worker's file never takes the place of one that was withheld", async () => {
    const redis = await redisServer();
    await workerOn(redis, scriptedModel([write("key"), write("other"), DONE]));
    const lead = await leadOn(redis, { key: "mine" }, { isWithheld: (path) => path === "key" });
    const outcome = await lead.execute();
    expect(outcome.error.message).toContain("it wrote key");
    expect(await lead.changedBy(outcome)).toEqual(["other"]);
  });

  test("an isolated lead's tasks see only their copy on a worker, and not its saved output", async () => {
    const redis = await redisServer();
    const home = scratchFolder({ notes: "private at home", "profile/spill/1": "private output" });
    const paths = ["own.txt", `${home}/notes`, `${home}/profile/spill/1`];
    const reads = paths.map((path) => ({ name: "read_file", input: { path } }));
    const cat = { name: "run_command", input: { command: `tr a-z A-Z <own.txt; cat ${paths.join(" ")}` } };
    const boundary = { hidden: [`${home}/profile`], readable: [`${home}/profile/spill`] };
    const model = scriptedModel([{ calls: [...reads, cat] }, DONE]);
    await workerOn(redis, model, { workspace: { mode: "workspace", home, boundary } });
    const sandbox = limitsToSend({ isolated: true }, { project: "/me/app" });
    const lead = await leadOn(redis, { "own.txt": "plain" }, { sandbox });
    await lead.execute();
    expect(JSON.stringify(lead.seen.events)).toContain("PLAIN");
    expect(JSON.stringify(lead.seen.events)).not.toMatch(/private (at|output)/);
  });

  test("the lead's closed network is closed on a worker whose own is open", async () => {
    const redis = await redisServer();
    const server = createServer((_request, response) => response.end("reached"));
    onTestFinished(() => void server.close());
    await once(server.listen(0, "127.0.0.1"), "listening");
    await workerOn(redis, scriptedModel([]), { workspace: { mode: "workspace", boundary: { network: true } } });
    const command = `curl -fsS -m 10 http://127.0.0.1:${server.address().port}/`;
    for (const network of [true, false]) {
      const lead = await leadOn(redis, {}, { sandbox: limitsToSend({ network }, { project: "/app" }) });
      const outcome = await lead.execute({ kind: "check", id: `check-${network}`, mode: "workspace", command });
      expect(outcome.passed, outcome.text).toBe(network);
    }
  });

  test("an answer of always is kept by the lead, and asked no more", async () => {
    const redis = await redisServer();
    await workerOn(redis, scriptedModel([write("a.txt"), write("a.txt", "again"), DONE]));
    const entries = [];
    const allowList = { entries: async () => entries, add: async (entry) => ok(entries.push(entry)) };
    const lead = await leadOn(redis, {}, { allowList });
    const { tree } = await lead.execute({ mode: "ask" });
    expect((await lead.snapshots.patch(lead.order.tree, tree)).value).toMatch("+again");
    expect(lead.seen.asked).toHaveLength(1);
    expect(entries).toEqual(["write: a.txt"]);
  });
});

describe("waiting", () => {
  test("checks overtake the work that waits", async () => {
    const redis = await redisServer();
    const lead = await leadOn(redis);
    const queue = new Queue(QUEUE.name, { connection: redis.client, prefix: QUEUE.prefix });
    const work = lead.execute();
    await eventually(async () => expect(await queue.count()).toBe(1));
    const check = lead.execute({ id: "check", kind: "check", command: "true", model: "scripted/elsewhere.json" });
    await eventually(async () => expect(await queue.count()).toBe(2));
    const worker = await workerOn(redis, scriptedModel([DONE]));
    expect(await Promise.all([work, check])).toMatchObject([DONE, { passed: true }]);
    expect(worker.lines.filter((line) => /started/.test(line))[0]).toMatch("check");
  });

  test("a queue without workers says so once, then pauses the team and leaves no job", async () => {
    const redis = await redisServer();
    const lead = await leadOn(redis, {}, { timeouts: { workers: 2 } });
    const outcomes = await Promise.all([lead.execute(), lead.execute({ id: "second" })]);
    for (const { error } of outcomes)
      expect(error).toMatchObject({ kind: "invalid_state", message: expect.stringMatching(/no worker/) });
    expect(lead.seen.notices).toEqual([expect.stringMatching(/No worker .* indusagi worker --queue/)]);
    expect(await redis.client.keys("*:orders:team-a*")).toEqual([]);
  });

  test("a worker whose lead is dead starts no request, and then frees itself", async () => {
    const redis = await redisServer();
    const { model, next, requests } = heldModel();
    const worker = await workerOn(redis, model);
    const lead = await leadOn(redis, {}, { timeouts: { work: 4 } });
    void lead.execute();
    const first = await next(0);
    await lead.executor.close(NAME.team, false);
    first.answer(write("a.txt"));
    await eventually(() => expect(worker.lines.at(-1)).toMatch(/stopped before/));
    expect(requests).toHaveLength(1);

    const resumed = await leadOn(redis);
    const running = resumed.execute();
    (await next(1)).answer(DONE);
    expect(await resumed.changedBy(await running)).toEqual(["a.txt"]);
  });

  test("a worker that shuts down hands its order to another, with the user's steering", async () => {
    const redis = await redisServer();
    const { model, next } = heldModel();
    const leaving = await workerOn(redis, model);
    const lead = await leadOn(redis);
    const messages = ["The user says: be brief"];
    const running = lead.execute({}, { news: async () => ({ messages: messages.splice(0), mode: "full" }) });
    await next(0);
    await workerOn(redis, model);
    await leaving.close();
    const second = await next(1);
    expect(JSON.stringify(second.request.messages)).toMatch("be brief");
    second.answer(DONE);
    expect(await running).toMatchObject(DONE);
    expect(lead.seen.held).toBe(0);
  });

  test("an order outlasts a Redis that comes back empty", async () => {
    const redis = await redisServer();
    const { model, next } = heldModel();
    await workerOn(redis, model);
    const lead = await leadOn(redis);
    const running = lead.execute();
    (await next(0)).answer(write("a.txt"));
    await next(1);
    await redis.restart();
    (await next(2)).answer(DONE);
    expect(await lead.changedBy(await running)).toEqual(["a.txt"]);
    expect(lead.seen.held).toBe(0);
  });
});
