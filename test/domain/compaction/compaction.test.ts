import { describe, expect, it } from "vitest";
import { MemoryConversationStore } from "../../../src/adapters/in-memory/memory-conversation-store.js";
import { splitHistory } from "../../../src/domain/compaction/split-history.js";
import { Conversation } from "../../../src/domain/conversation/conversation.js";
import { call, impatientClock, testAgent } from "../../support/agent.js";
import { modelServer } from "../../support/cli.js";

const REQUEST = "Refactor it, but leave keep/ alone. ✋";
const isSummary = ({ tools }) => tools.length === 0;
const dump = {
  name: "dump",
  description: "Prints",
  inputSchema: { type: "object" },
  effect: "read",
  run: ({ size }) => ({ output: "d".repeat(size) }),
};
const TALK = { text: "words ".repeat(250), ...call("dump", { size: 1 }) };
const OUTPUT = call("dump", { size: 3000 });
const TASKS = call("update_task_list", { items: [{ title: "the remaining step", status: "pending" }] });

/** An agent on the strict server, whose model has a small window, takes `steps` steps, and refuses what doesn't fit. */
async function longRun({
  prompt = REQUEST,
  step,
  steps = 40,
  summary = { text: "A summary that omits the constraint." },
  window = 8000,
  realWindow = window,
  ...options
}) {
  let taken = 0;
  const server = await modelServer((request) => {
    if (request.bytes / 4 > realWindow) return { overflow: true };
    if (isSummary(request)) return summary;
    return ++taken === 1 ? TASKS : taken <= steps ? { thinking: "t", ...step } : { text: "finished" };
  });
  const providers = { anthropic: { models: [{ id: "claude-sonnet-5-6", contextWindow: window }] } };
  const bench = testAgent({
    model: "sonnet",
    env: server.env,
    tools: [dump],
    collection: "read-only",
    files: { "AGENTS.md": "The project's rule." },
    ports: { clock: impatientClock },
    ...options,
    settings: { providers, ...options.settings },
  });
  const outcome = await bench.agent.submit(prompt);
  const strategies = bench.eventsOf("compaction").map(({ strategy }) => strategy);
  return { ...bench, server, outcome, strategies, last: server.requests.at(-1) };
}

describe("compaction", () => {
  it("drops stale tool output without a model call, when that dominates", async () => {
    const { outcome, strategies, server, eventsOf } = await longRun({ step: OUTPUT, steps: 12 });
    expect([outcome.answer, [...new Set(strategies)], server.requests.filter(isSummary)]).toEqual([
      "finished",
      ["prune"],
      [],
    ]);
    for (const { tokensBefore, tokensAfter } of eventsOf("compaction")) expect(tokensAfter).toBeLessThan(tokensBefore);
  });

  it("keeps a dropped command's exit code, so that the model needn't run it again", async () => {
    const step = call("run_command", { command: "seq 1000; exit 3" });
    const { last } = await longRun({ step, steps: 8, collection: "coding" });
    expect(last.results[1]).toMatch(/^\[old output dropped.*exit code 3/);
  });

  it("summarises talk, again and again, and the request, the tasks and the rules survive word for word", async () => {
    const { outcome, strategies, last, server } = await longRun({ step: TALK });
    expect([outcome.answer, server.refusals]).toEqual(["finished", []]);
    expect(strategies.filter((strategy) => strategy === "summarise").length).toBeGreaterThan(1);
    expect(last.userText.split(REQUEST)).toHaveLength(2);
    expect(last.userText).toMatch(/A summary that omits.*\[ \] the remaining step/s);
    expect(last.system).toContain("The project's rule.");
  });

  it.each([
    ["fails", { status: 500 }],
    ["is empty", { text: " " }],
    ["is cut off", { text: "half a summ", cutOff: true }],
  ])("keeps the history when the summary %s, and drops steps only once nothing else fits", async (_name, summary) => {
    const { outcome, strategies, events, last } = await longRun({ step: TALK, summary });
    expect([outcome.answer, [...new Set(strategies)]]).toEqual(["finished", ["truncate"]]);
    expect(events.find(({ kind }) => kind === "notice" || kind === "compaction").text).toContain("the summary failed");
    expect(last.userText).toContain(REQUEST);
    expect(last.userText).not.toContain("half a summ");
  });

  it("recovers from the provider's overflow error, when the window is smaller than its card says", async () => {
    const { outcome, strategies, last } = await longRun({ step: TALK, window: 1_000_000, realWindow: 6000 });
    expect([outcome.answer, strategies.length > 0, last.userText.includes(REQUEST)]).toEqual(["finished", true, true]);
  });

  it("stops and names the cause when the prompt and tools alone don't fit", async () => {
    const { outcome, server } = await longRun({ step: TALK, system: "x".repeat(32_000) });
    expect(outcome.error).toMatchObject({
      kind: "compaction_failed",
      message: expect.stringMatching(/8k tokens.*tools take about \d/),
    });
    expect(server.requests).toEqual([]);
  });

  it("never cuts the newest prompt to make it fit, and isn't poisoned by it", async () => {
    const { outcome, server, agent } = await longRun({ step: TALK, steps: 1, prompt: "long ".repeat(20_000) });
    expect([outcome.error.kind, server.requests]).toEqual(["compaction_failed", []]);
    expect((await agent.submit("something shorter")).answer).toBe("finished");
  });

  it("keeps a long first request whole, and warns if it can't", async () => {
    const rules = (count) => Array.from({ length: count }, (_, index) => `Rule ${index}: ${"x".repeat(40)}`).join("\n");
    const kept = await longRun({ step: TALK, steps: 90, window: 32_000, prompt: rules(450) });
    expect([kept.strategies.length > 0, kept.last.userText.includes(rules(450))]).toEqual([true, true]);
    const cut = await longRun({ step: TALK, steps: 60, window: 32_000, prompt: rules(1000) });
    expect([cut.outcome.answer, cut.eventsOf("notice")[0].text]).toEqual([
      "finished",
      expect.stringContaining("too long"),
    ]);
  });

  it("summarises in pieces after a switch to a smaller model", async () => {
    const { agent, server } = await longRun({ step: TALK, steps: 25, window: 100_000 });
    const before = server.requests.length;
    agent.model = { ...agent.model, card: { ...agent.model.card, contextWindow: 8000 } };
    expect((await agent.submit("go on")).answer).toBe("finished");
    const later = server.requests.slice(before);
    expect(later.filter(isSummary).length).toBeGreaterThan(1);
    expect(Math.max(...later.map(({ bytes }) => bytes / 4))).toBeLessThan(8000);
  });

  it("at the user's request leaves the history alone if the summary fails", async () => {
    const { agent } = await longRun({ step: TALK, steps: 15, window: 100_000, summary: { status: 400 } });
    const before = agent.snapshot().messages;
    expect((await agent.compact()).error.kind).toBe("compaction_failed");
    expect(agent.snapshot().messages).toEqual(before);
  });

  it("is stored, so that a resumed conversation is the compacted one", async () => {
    const store = new MemoryConversationStore();
    const { agent } = await longRun({
      step: TALK,
      conversation: Conversation.fresh("c", (await store.create("c")).value.log),
    });
    expect((await store.read("c")).value.state).toEqual(agent.conversation.state);
  });

  it("cuts only between whole rounds, wherever the cut falls", () => {
    const round = (id) => [
      { role: "assistant", blocks: [{ kind: "tool_call", id, name: "n", input: {} }] },
      { role: "tool", blocks: [{ kind: "tool_result", callId: id, output: "o" }] },
    ];
    const history = [
      { role: "user", blocks: [{ kind: "text", text: "go" }] },
      ...Array.from({ length: 30 }, (_, id) => round(`${id}`)).flat(),
    ];
    for (let keep = 0; keep <= 32; keep++) {
      for (const maxTokens of [0, 50, Infinity]) {
        const { old, recent } = splitHistory(history, keep, maxTokens);
        expect([...old, ...recent]).toEqual(history);
        expect(recent[0].role).not.toBe("tool");
      }
    }
  });
});
