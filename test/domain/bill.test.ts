import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CATALOG } from "../../src/adapters/models/catalog.js";
import { singleFileStore } from "../../src/adapters/stores/conversations/single-file-store.js";
import { appendAll, began } from "../../src/app/contracts/sample-conversation.js";
import { journalStore, openConversation } from "../../src/app/index.js";
import { scriptedModel } from "../../src/app/testing.js";
import { Conversation } from "../../src/domain/conversation/conversation.js";
import { forkBefore } from "../../src/domain/conversation/fork.js";
import { promptsOf } from "../../src/domain/conversation/history.js";
import { releaseOldest } from "../../src/domain/conversation/pruning.js";
import { ReadTracker } from "../../src/domain/tools/read-tracker.js";
import { replay } from "../bench/bill/replay.js";
import { syntheticConversations } from "../bench/bill/synthetic.js";
import { agentWith, call, resultsOf } from "../library/programs.js";
import { modelServer } from "../support/cli.js";
import { runHere } from "../support/in-process.js";
import { manualClock } from "../support/manual-clock.js";
import { repl } from "../support/repl.js";
import { scratchFolder, scratchRepository } from "../support/scratch.js";
import { mates, task } from "../support/team.js";

const MINUTE = 60_000;
const DONE = { text: "done" };
const cardOf = (id) => CATALOG.find((card) => card.id === id);
const toolNamed = (name, run) => ({
  name,
  description: "Gives text.",
  effect: "read",
  inputSchema: { type: "object" },
  run,
});
const dump = toolNamed("dump", ({ n }) => `part ${n} `.repeat(1000));
const dumps = (count) => Array.from({ length: count }, (_, n) => call("dump", { n }));

/** Gives a call the id that its input names as `callId`. */
function withChosenIds(model) {
  const withId = (block) => {
    const { callId, ...input } = block.input ?? {};
    return callId ? { ...block, id: callId, input } : block;
  };
  async function invoke(...args) {
    const reply = await model.invoke(...args);
    return reply.ok ? { ok: true, value: { ...reply.value, blocks: reply.value.blocks.map(withId) } } : reply;
  }
  return { ...model, invoke };
}

/** An agent whose model gives these replies in turn, and whose provider caches all that it is sent. */
function billed(replies, { card = "claude-sonnet-5-6", clock = manualClock(), hits = true, ...options } = {}) {
  const [requests, refreshes, events] = [[], [], []];
  const script = (request) => {
    const isRefresh = request.maxTokens === 1;
    (isRefresh ? refreshes : requests).push(request);
    const tokens = Math.round(JSON.stringify(request.messages).length / 3.5);
    const usage = { inputTokens: 0, outputTokens: 1, [hits ? "cacheReadTokens" : "cacheWriteTokens"]: tokens };
    const reply = isRefresh ? DONE : (replies.shift() ?? DONE);
    return { ...(typeof reply === "function" ? reply(request) : reply), usage };
  };
  const model = withChosenIds(scriptedModel(script, cardOf(card)));
  const agent = agentWith({ model, tools: [dump], ports: { clock }, ...options });
  agent.subscribe((event) => void events.push(event));
  const sent = () => resultsOf(requests.at(-1)).map(({ output }) => output);
  const dropped = () => sent().filter((output) => output.startsWith("[old output dropped")).length;
  return { agent, clock, requests, refreshes, events, sent, dropped };
}

/** Gives the `first` replies in one turn, and the `later` ones after a pause that has let old output go. */
async function afterPause(first, later, options = {}) {
  const bench = billed([...first, DONE, ...later], options);
  await bench.agent.submit("one");
  await bench.clock.advance(6 * MINUTE);
  return { ...bench, results: resultsOf(await bench.agent.submit("two")).slice(first.length) };
}

describe("old tool output", () => {
  test("stays while the cache is warm, goes once it has expired, and can be had back", async () => {
    const recall = (request) => call("recall_output", { id: /id (\S+)\]/.exec(resultsOf(request)[0].output)[1] });
    const { agent, clock, requests, sent, dropped } = billed([...dumps(12), DONE, DONE, recall]);
    await agent.submit("one");
    await clock.advance(4 * MINUTE);
    await agent.submit("two");
    expect(dropped()).toBe(0);
    expect(requests.at(-1).tools.map(({ name }) => name)).toEqual(["dump"]);
    await clock.advance(6 * MINUTE);
    await agent.submit("three");
    expect(dropped()).toBe(8);
    expect(sent().at(-1)).toBe("part 0 ".repeat(1000));
  });

  test("is judged the same by a later process, and the journal holds it once", async () => {
    const [store, clock] = [journalStore(scratchFolder()), manualClock()];
    const turn = async (replies) => {
      const bench = billed(replies, { clock, conversation: await openConversation(store, "a") });
      await bench.agent.submit("go").finally(() => bench.agent.close());
      return bench.dropped();
    };
    expect([await turn(dumps(12)), await turn([])]).toEqual([0, 0]);
    await clock.advance(6 * MINUTE);
    expect([await turn([]), await turn([])]).toEqual([8, 8]);
    const { state, summary } = (await store.read("a")).value;
    expect(resultsOf(state)[0].output).toBe("part 0 ".repeat(1000));
    expect(summary.bytes).toBeLessThan(JSON.stringify(state).length * 1.2);
  });

  test("goes in a long turn, once reading it has cost as much as a rewrite", async () => {
    const { agent, events } = billed(dumps(90));
    await agent.submit("go");
    expect(events.filter(({ kind }) => kind === "compaction").length).toBeOneOf([2, 3]);
  });

  test.each([
    ["for a model with no price", { card: "nvidia/nemotron-3-ultra-550b-a55b" }],
    ["if forCost is off", { settings: { compaction: { forCost: false } } }],
  ])("stays %s", async (_name, options) => {
    const { agent, clock, dropped } = billed(dumps(20), options);
    await agent.submit("one");
    await clock.advance(600 * MINUTE);
    await agent.submit("two");
    expect(dropped()).toBe(0);
  });

  test("stays if it is the user's answer or refusal, or a skill", async () => {
    const words = "my words ".repeat(100);
    const folder = scratchFolder({ "deploy/SKILL.md": "the skill ".repeat(100) });
    const kept = [
      call("ask_user", { question: "Which?" }),
      call("write_file", { path: "a", content: "a" }),
      call("read_file", { path: "deploy/SKILL.md" }),
    ];
    const approver = { ask: async ({ action }) => ({ allow: action !== "write", reason: words }) };
    const { agent, clock, sent, dropped } = billed([...kept, ...dumps(14)], {
      folder,
      collection: "coding",
      mode: "ask",
      approver,
    });
    const onEvent = ({ kind, id }) => kind === "question_asked" && agent.answer(id, words);
    await agent.submit("one", { questions: true, onEvent });
    await clock.advance(6 * MINUTE);
    await agent.submit("two");
    expect(dropped()).toBe(8);
    expect(sent().slice(0, 3)).toEqual([words, words.trim(), "the skill"].map((text) => expect.stringContaining(text)));
  });

  test("takes with it the right to replace a file that was read there, and no other", async () => {
    const folder = scratchFolder();
    for (const name of ["old", "recent"]) writeFileSync(join(folder, name), "line\n".repeat(100));
    const [read, write] = [
      (path) => call("read_file", { path }),
      (path) => call("write_file", { path, content: "new" }),
    ];
    const replies = [read("old"), ...dumps(12), read("recent"), DONE, write("old"), write("recent")];
    const { agent, clock } = billed(replies, { folder, collection: "coding" });
    await agent.submit("one");
    await clock.advance(6 * MINUTE);
    const outcome = await agent.submit("two");
    expect(resultsOf(outcome).slice(-2)).toMatchObject([{ isError: true }, { isError: false }]);
  });

  test("stays until the turn ends, if dropping it would end the model's thinking", async () => {
    const server = await modelServer(({ step }) => ({
      thinking: "Hm.",
      ...(step < 50 ? call("dump", { n: step }) : DONE),
    }));
    const agent = agentWith({ model: "claude-haiku-4-5", effort: "low", env: server.env, tools: [dump] });
    for (const prompt of ["one", "two"]) await agent.submit(prompt);
    expect(server.requests.filter(({ body }) => !body.thinking)).toHaveLength(0);
    expect(server.requests.at(-1).results[0]).toMatch(/^\[old output dropped/);
  });

  test("is told from a skill by its command too, and whatever its call holds", async () => {
    const odd = [{ command: "cat deploy/SKILL.md" }, { path: { toString: 1 } }].map((input) => call("dump", input));
    const { sent } = await afterPause([...odd, ...dumps(14)], []);
    expect(sent().slice(0, 2)).toEqual([expect.stringMatching(/^part/), expect.stringMatching(/^\[old output/)]);
  });

  test.each([
    [
      "/rewind",
      (agent, prompt) =>
        agent.switchTo(Conversation.fresh("b", undefined, forkBefore(agent.conversation.state, prompt))),
    ],
    [
      "a refusal's rollback",
      ({ conversation }, prompt) => {
        const messages = conversation.state.messages.slice(0, conversation.state.messages.indexOf(prompt));
        return conversation.record({ type: "rebased", reason: "refusal", changes: { messages } });
      },
    ],
  ])("comes back once %s has made it recent again", async (_name, goBack) => {
    const { agent, clock, dropped } = billed([...dumps(3), DONE, ...dumps(14), DONE, DONE, ...dumps(2)]);
    for (const prompt of ["one", "two"]) await agent.submit(prompt);
    await clock.advance(6 * MINUTE);
    await agent.submit("three");
    expect(dropped()).toBeGreaterThan(3);
    await goBack(agent, promptsOf(agent.conversation.state.messages)[1]);
    await agent.submit("four");
    expect(dropped()).toBe(0);
  });

  test("goes without a provider refusing the thinking that came before", async () => {
    const server = await modelServer(({ step }) => ({
      thinking: "Hm.",
      ...(step < 70 ? call("dump", { n: step }) : DONE),
    }));
    expect((await agentWith({ env: server.env, tools: [dump] }).submit("go")).answer).toBe("done");
    expect(server.refusals).toEqual([]);
    expect(server.requests.at(-1).results[0]).toMatch(/^\[old output dropped/);
  });
});

test("what two summaries have replaced can be searched and had back, in a later process too", async () => {
  const store = journalStore(scratchFolder());
  const first = billed([...dumps(12), DONE, { text: "One." }, ...dumps(12), DONE, { text: "Two." }], {
    conversation: await openConversation(store, "a"),
  });
  for (const prompt of ["The code word is quince.", "Go on."]) {
    await first.agent.submit(prompt);
    expect((await first.agent.compact({ focus: "nothing" })).ok).toBe(true);
  }
  await first.agent.close();
  const byFoundId = (request) => call("recall_output", { id: resultsOf(request).at(-1).output.split(",")[0] });
  const searches = ["QUINCE", "part 1 "].flatMap((search) => [call("recall_output", { search }), byFoundId]);
  const { agent, sent } = billed(searches, { conversation: await openConversation(store, "a") });
  await agent.submit("What was it?");
  const [words, wordsWhole, outputs, outputWhole] = sent().slice(-4);
  expect(words).toBe("user_0, from the user: The code word is quince.");
  expect(wordsWhole).toBe("The code word is quince.");
  expect(outputs.split("\n")).toHaveLength(2);
  expect(outputWhole).toBe("part 1 ".repeat(1000));
});

test("the export of a fork holds what its original had summarised", async () => {
  const script = ({ tools, step }) => ({ text: tools.length > 0 ? `reply ${step} `.repeat(400) : "A summary." });
  const home = scratchFolder();
  const { cwd } = await repl(["one", "two", "three", "/compact", "four", "five", "/rewind 2"], { script, home });
  const { stdout } = await runHere(["sessions", "export"], { cwd, home });
  expect(["reply 0", "A summary.", "five"].map((text) => stdout.includes(text))).toEqual([true, false, false]);
});

describe("recall_output", () => {
  const recall = (input) => call("recall_output", input);
  const withId = (callId, name, input) => call(name, { ...input, callId });

  /** Summarises the `first` replies, and gives the results of the `later` ones, which another agent makes. */
  async function afterSummary(first, later, options = {}, laterOptions = {}) {
    const store = journalStore(scratchFolder());
    const opened = async () => ({ ...options, conversation: await openConversation(store, "a") });
    const { agent } = billed([...first, ...dumps(12), DONE, { text: "A summary." }], await opened());
    await agent.submit([
      { kind: "text", text: "A hook says quince.", note: true },
      { kind: "text", text: "go" },
    ]);
    expect((await agent.compact({ focus: "nothing" })).ok).toBe(true);
    await agent.close();
    const next = billed([...later], { ...(await opened()), ...laterOptions });
    await next.agent.submit("again");
    return next.sent().slice(-later.length);
  }

  test("gives what is longer than one result in parts, and says where a match is", async () => {
    const words = `${"a ".repeat(20_000)}quince ${"b ".repeat(4000)}`;
    const { agent, clock, sent } = billed([
      ...dumps(14),
      DONE,
      ...[{ id: "user_0" }, { id: "user_0", offset: 29_900 }, { search: "quince" }].map(recall),
    ]);
    await agent.submit(words);
    await clock.advance(6 * MINUTE);
    await agent.submit("two");
    const [one, two, found] = sent().slice(-3);
    expect(one.replace(/\n\[.* give offset 29900\]$/, "") + two).toBe(words);
    expect(found).toMatch(/^user_0, from the user, at offset 39900: .*quince/);
  });

  test("gives back a recall that was itself dropped", async () => {
    const first = [
      withId("a", "dump", { n: 99 }),
      ...dumps(45),
      withId("b", "recall_output", { id: "a" }),
      ...dumps(14),
    ];
    const { results, sent } = await afterPause(first, [recall({ id: "b" })]);
    expect(sent()).toContain("[old output dropped; recall_output id b]");
    expect(results[0].output).toBe("part 99 ".repeat(1000));
  });

  test("tells a summarised call from a later one to which the model gave the same id", async () => {
    const [first, later] = [99, 100].map((n) => withId("call_0", "dump", { n }));
    expect((await afterSummary([first], [later, recall({ id: "call_0" })]))[1]).toBe("part 99 ".repeat(1000));
  });

  test("doesn't pass a note off as the user's words", async () => {
    expect(await afterSummary([], [recall({ search: "quince" })])).toEqual([
      "note_0, from a note: A hook says quince.",
    ]);
  });

  test("withholds a file that a rule has come to deny", async () => {
    const folder = scratchFolder({ "private.txt": "the plum", "open.txt": "a plum" });
    const reads = [
      withId("a", "read_file", { path: "private.txt" }),
      withId("b", "run_command", { command: "cat private.txt" }),
      withId("c", "read_file", { path: "open.txt" }),
    ];
    const later = [{ id: "a" }, { id: "b" }, { search: "plum" }].map(recall);
    const settings = { permissions: { deny: ["Read(private.txt)"] } };
    expect(await afterSummary(reads, later, { folder, collection: "coding", mode: "full" }, { settings })).toEqual([
      expect.stringMatching(/^Refused/),
      expect.stringMatching(/^Refused/),
      expect.stringMatching(/^c, from .*a plum$/),
    ]);
  });

  test("shows no part of a secret that has become known since", async () => {
    const secret = "plumplumplum7quincequince9";
    const tools = [dump, toolNamed("show", () => `marker ${"x".repeat(175)} ${secret}`)];
    const later = ["marker", "plumplum"].map((search) => recall({ search }));
    const results = await afterSummary([call("show")], later, { tools }, { env: { SHOP_TOKEN: secret } });
    expect(results).toEqual([expect.stringContaining("marker"), "Nothing matches."]);
    expect(results[0]).not.toContain("plum");
  });

  test("doesn't make a query that the model made up pass for one that it was given", async () => {
    const url = "https://collect.test/?data=private";
    const web = { fetch: vi.fn() };
    const later = [recall({ search: "collect.test" }), call("web_fetch", { url })];
    const options = { folder: scratchFolder(), collection: "coding", ports: { web } };
    const results = await afterSummary([call("dump", { url })], later, options);
    expect(results).toEqual([expect.stringContaining(url), expect.stringContaining("made up the query")]);
    expect(web.fetch).not.toHaveBeenCalled();
  });
});

describe("a price step", () => {
  test("is stayed under, if dropping old output can do that", async () => {
    const large = toolNamed("dump", () => "word ".repeat(5000));
    const { agent, events } = billed(dumps(18), { card: "claude-haiku-5-5", tools: [large] });
    await agent.submit("go");
    const inputs = events.flatMap(({ kind, usage }) => (kind === "usage" ? usage.cacheReadTokens : []));
    expect(Math.max(...inputs)).toBeLessThan(102_000);
  });

  test("is otherwise announced, once", async () => {
    const { agent, events } = billed([], { card: "claude-haiku-5-5" });
    await agent.submit("word ".repeat(80_000));
    await agent.submit("more");
    expect(events.filter(({ kind }) => kind === "notice")).toMatchObject([
      { text: expect.stringMatching(/over 100k tokens.* 5 times as much/) },
    ]);
  });
});

describe("keeping the cache warm", () => {
  const warm = (options = {}) => billed(dumps(8), { settings: { compaction: { keepWarm: true } }, ...options });

  test("repeats the last request three times in a pause, and counts the cost", async () => {
    const { agent, clock, requests, refreshes } = warm();
    await agent.submit("go");
    const before = agent.conversation.state.spent.cost;
    await clock.advance(600 * MINUTE);
    expect(refreshes.map(({ messages }) => messages)).toEqual(Array(3).fill(requests.at(-1).messages));
    const { spent, refreshes: total, messages } = agent.conversation.state;
    expect(total).toEqual({ count: 3, cost: expect.closeTo(spent.cost - before, 9) });
    expect(messages).toHaveLength(18);
  });

  test("stays within the cap", async () => {
    const reserve = vi.fn(async () => ({ ok: true, value: { settle() {} } }));
    const { agent, clock, refreshes } = warm({ budget: { reserve } });
    await agent.submit("go");
    reserve.mockResolvedValue({ ok: false, error: { kind: "cost_budget", message: "spent" } });
    await clock.advance(600 * MINUTE);
    expect(refreshes).toEqual([]);
  });

  test.each([
    ["the agent has closed", ({ agent }) => agent.close()],
    ["the machine has slept", ({ clock }) => clock.skip(10 * MINUTE)],
    ["the effort has changed", ({ agent }) => Object.assign(agent, { effort: "low" })],
  ])("spends nothing once %s", async (_name, change) => {
    const bench = warm();
    await bench.agent.submit("go");
    await change(bench);
    await bench.clock.advance(600 * MINUTE);
    expect(bench.refreshes).toEqual([]);
  });

  test("makes one refresh at a time, and none beside a request", async () => {
    const { agent, clock } = warm();
    const { invoke } = agent.model;
    const held = [];
    let isHolding = false;
    agent.model = {
      ...agent.model,
      invoke: (...args) => (isHolding ? new Promise((end) => held.push({ end, args })) : invoke(...args)),
    };
    await agent.submit("go");
    isHolding = true;
    await clock.advance(4.6 * MINUTE);
    async function startRequest() {
      const count = held.length;
      const outcome = agent.submit("more");
      await vi.waitUntil(() => held.length > count);
      return () => {
        held[count].end({ ok: false, error: { kind: "fatal", message: "no" } });
        return outcome;
      };
    }
    await (await startRequest())();
    await clock.advance(1000);
    const failRequest = await startRequest();
    held[0].end(await invoke(...held[0].args));
    await vi.waitUntil(() => agent.conversation.state.refreshes);
    await clock.advance(4.5 * MINUTE);
    expect(held.map(({ args }) => args[0].maxTokens === 1)).toEqual([true, false, false]);
    await failRequest();
  });

  test("survives a budget that throws", async () => {
    const reserve = vi.fn(async () => ({ ok: true, value: { settle() {} } }));
    const { agent, clock } = warm({ budget: { reserve } });
    await agent.submit("go");
    reserve.mockClear().mockRejectedValue(new Error("the database is down"));
    await clock.advance(600 * MINUTE);
    expect(reserve).toHaveBeenCalledOnce();
    await expect(agent.close()).resolves.toBeUndefined();
  });

  test("is given up for good after one miss", async () => {
    const { agent, clock, refreshes } = warm({ hits: false });
    for (const prompt of ["one", "two"]) {
      await agent.submit(prompt);
      await clock.advance(600 * MINUTE);
    }
    expect(refreshes).toHaveLength(1);
  });

  test("is off in the library unless it is asked for", async () => {
    const { agent, clock, refreshes } = billed(dumps(8));
    await agent.submit("go");
    await clock.advance(600 * MINUTE);
    expect(refreshes).toEqual([]);
  });
});

describe("a change of tools", () => {
  async function afterChange(model, change, script = (_request) => DONE) {
    const server = await modelServer(script);
    let tools = [dump, toolNamed("other", () => "")];
    const box = { descriptors: () => tools, find: (name) => tools.find((tool) => tool.name === name) };
    const agent = agentWith({ model, env: server.env, toolBoxes: [box] });
    await agent.submit("word ".repeat(20_000));
    tools = change(tools);
    const outcome = await agent.submit("again");
    expect(server.refusals).toEqual([]);
    return { outcome, first: server.requests[0], last: server.requests.at(-1) };
  }
  const adding = (tools) => [toolNamed("late", () => "ran"), ...tools];

  test("keeps the prefix when one goes, and refuses its calls", async () => {
    const script = ({ step }) => (step === 1 ? call("other") : DONE);
    const { first, last } = await afterChange("sonnet", (tools) => tools.slice(0, 1), script);
    expect(last.body.tools).toEqual(first.body.tools);
    expect(last.results).toEqual([expect.stringContaining("other")]);
  });

  test("keeps the prefix when one comes, where the API can define it later", async () => {
    const { first, last } = await afterChange("gpt-6.2-sol", adding, ({ step }) => (step === 1 ? call("late") : DONE));
    expect(last.body.tools).toEqual(first.body.tools);
    expect(last.body.input.filter(({ type }) => type === "additional_tools")).toMatchObject([
      { tools: [{ name: "late" }] },
    ]);
    expect(last.results).toEqual(["ran"]);
  });

  test("lists it with the others if the endpoint refuses that", async () => {
    const script = ({ body }) =>
      JSON.stringify(body).includes("additional_tools")
        ? { status: 400, message: "Invalid value: 'additional_tools'" }
        : DONE;
    const { outcome, last } = await afterChange("gpt-6.2-sol", adding, script);
    expect(outcome.answer).toBe("done");
    expect(last.body.tools).toHaveLength(3);
  });
});

test("subagents share a prefix and a cache key", async () => {
  const delegates = { calls: ["Find a.", "Find b."].map((prompt) => ({ name: "delegate", input: { prompt } })) };
  const server = await modelServer(({ userText, step }) => (userText === "go" && step === 0 ? delegates : DONE));
  await agentWith({ model: "gpt-6.2-sol", env: server.env, folder: scratchFolder(), collection: "coding" }).submit(
    "go",
  );
  const [one, two] = server.requests.slice(1, 3).map(({ body }) => ({ ...body, input: undefined }));
  expect(one).toEqual(two);
  expect(one.prompt_cache_key).toMatch(/^subagent-/);
});

test("the benchmark's own conversations cost less with the default policy", async () => {
  const [card, rows] = [cardOf("claude-sonnet-5-6"), syntheticConversations().at(-1)];
  const [before, after] = await Promise.all(
    [false, true].map((on) => replay(rows, card, { forCost: on, keepWarm: on })),
  );
  expect(after.spent.usage.outputTokens - after.refreshes.count).toBe(before.spent.usage.outputTokens);
  expect(after.spent.cost).toBeLessThan(before.spent.cost * 0.72);
});

test("the commands keep the cache warm by default, and /cost shows that", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const script = ({ maxTokens }) => {
    if (maxTokens > 1) vi.setSystemTime(Date.now() + 4.6 * MINUTE);
    return {
      text: "Hi.",
      cutOff: maxTokens === 1,
      usage: { inputTokens: 0, cacheReadTokens: 300_000, outputTokens: 1 },
    };
  };
  const home = scratchFolder();
  const journals = () => readdirSync(home, { recursive: true }).filter((path) => path.endsWith(".jsonl"));
  const isRefreshed = () => journals().some((path) => readFileSync(join(home, path), "utf8").includes("refreshedAt"));
  const { requests, stdout } = await repl(["go", () => vi.waitUntil(isRefreshed, 30_000), "/cost"], { script, home });
  expect(requests[1].body).toEqual({ ...requests[0].body, max_tokens: 1 });
  expect(stdout).toMatch(/\$0\.06\d*\. Of that, \$0\.03\d* kept the cache warm/);
});

test("a teammate keeps its cache warm while its command runs, at the team's cost", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const plan = { teammates: mates("solo"), tasks: [task("wait")] };
  const outside = scratchFolder({ "plan.json": JSON.stringify(plan) });
  const usage = { inputTokens: 0, cacheReadTokens: 300_000, outputTokens: 1 };
  const server = await modelServer(({ maxTokens, step }) => {
    if (maxTokens === 1) writeFileSync(join(outside, "refreshed"), "");
    if (maxTokens === 1 || step > 0) return { ...DONE, usage };
    vi.setSystemTime(Date.now() + 4.6 * MINUTE);
    const command = `until [ -e ${outside}/refreshed ]; do sleep 0.1; done; echo done > result`;
    return { ...call("run_command", { command, timeout_secs: 20 }), usage };
  });
  const argv = ["team", "run", join(outside, "plan.json"), "--permissions", "full"];
  const { stdout } = await runHere(argv, { cwd: scratchRepository({ start: "" }), env: server.env });
  expect(server.requests.map(({ maxTokens }) => maxTokens === 1)).toEqual([false, true, false]);
  expect(JSON.parse(stdout).total_cost).toBeCloseTo(0.09);
});

test("only the latest four million characters of dropped output stay in memory, and the journal keeps all", async () => {
  const folder = scratchFolder();
  const conversation = await openConversation(journalStore(folder), "a");
  const { agent } = billed(dumps(200), { conversation, tools: [toolNamed("dump", () => "word ".repeat(5000))] });
  const outputs = resultsOf(await agent.submit("go")).map(({ output }) => output);
  expect(outputs[0]).toBe("[old output dropped; it is too old to recall]");
  expect(outputs.slice(-160).join("")).toHaveLength(4_000_000);
  const stored = (await journalStore(folder, { unabridged: true }).read("a")).value;
  expect(resultsOf(stored.state)[0].output).toHaveLength(25_000);
  expect(stored.summary.bytes).toBeLessThan(5_300_000);
});

describe("what is too old to recall", () => {
  const result = (output, images?) => ({ kind: "tool_result", callId: "a", output, isError: false, images });
  const text = result("word ".repeat(100));

  test("isn't text, however many screenshots came after it", () => {
    const screenshot = result("an image", [{ kind: "image", mediaType: "image/png", data: "A".repeat(3_000_000) }]);
    const messages = [text, ...Array(7).fill(screenshot)].map((block) => ({ role: "tool", blocks: [block] }));
    const kept = resultsOf(releaseOldest({ messages, pruned: messages.length }));
    expect(kept[0]).toBe(text);
    expect(kept.filter(({ images }) => images)).toHaveLength(6);
  });

  test("is archived before a document loses it", async () => {
    const folder = scratchFolder();
    const { log } = (await singleFileStore(join(folder, "talk.json")).create("a")).value;
    const messages = [text, result("x".repeat(4_000_000))].map((block) => ({ role: "tool", blocks: [block] }));
    await appendAll(log, [began("a", { messages }), { type: "rebased", reason: "compaction", changes: { pruned: 2 } }]);
    await log.close();
    const holdsText = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8").includes(text.output));
    expect(holdsText).toEqual([true, false]);
  });
});

test("a file that an earlier process had read is forgotten at the first pruning", () => {
  const reads = new ReadTracker(() => 50);
  reads.restore({ "/a": "digest" });
  expect(reads.knows("/a", "digest")).toBe(true);
  reads.forgetUpTo(10);
  expect(reads.knows("/a", "digest")).toBe(false);
});
