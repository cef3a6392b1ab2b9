import { describe, expect, it } from "vitest";
import { systemClock } from "../../../src/adapters/base/clock.js";
import { MemoryConversationStore } from "../../../src/adapters/in-memory/memory-conversation-store.js";
import { Conversation } from "../../../src/domain/conversation/conversation.js";
import { fail, ok } from "../../../src/domain/result.js";
import { call, nextEvent, testAgent } from "../../support/agent.js";
import { scratchFolder, writeFiles } from "../../support/scratch.js";

const tool = (name, effect, run) => ({ name, effect, run, description: name, inputSchema: { type: "object" } });

describe("the loop", () => {
  it("streams thinking and text, runs the calls, and settles on the answer", async () => {
    const script = [{ thinking: "hm", text: "Looking.", ...call("read_file", { path: "a" }) }, { text: "It says hi." }];
    const { agent, events } = testAgent({ script, files: { a: "hi\n" } });
    const outcome = await agent.submit("what is in a?");
    expect(outcome).toMatchObject({ phase: "settled", answer: "It says hi.", pending: [] });
    expect(events.map(({ kind }) => kind).join(" ")).toBe(
      "snapshot thinking_delta text_delta usage tool_started tool_finished text_delta usage settled",
    );
    expect(JSON.parse(JSON.stringify(events))).toEqual(events);
  });

  it("runs neighbouring reads together, changes alone, and records results in call order", async () => {
    const log = [];
    let secondStarted;
    const gate = new Promise((resolve) => (secondStarted = resolve));
    const logged = (name, effect, wait) =>
      tool(name, effect, async () => {
        log.push(`+${name}`);
        await wait?.();
        log.push(`-${name}`);
        return { output: name };
      });
    const tools = [
      logged("r1", "read", () => gate),
      logged("r2", "read", secondStarted),
      logged("w1", "change"),
      logged("w2", "change"),
      logged("r3", "read"),
    ];
    const { agent, results } = testAgent({
      tools,
      script: [{ calls: tools.map(({ name }) => ({ name })) }, { text: "ok" }],
    });
    await agent.submit("go");
    expect(log.slice(0, 2)).toEqual(["+r1", "+r2"]);
    expect(log.slice(4)).toEqual(["+w1", "-w1", "+w2", "-w2", "+r3", "-r3"]);
    expect(results().map(({ output }) => output)).toEqual(["r1", "r2", "w1", "w2", "r3"]);
  });

  it("stops at the iteration limit, with a history that can go on", async () => {
    const { agent, requests } = testAgent({ script: () => call("list_directory"), maxIterations: 3 });
    expect(await agent.submit("go")).toMatchObject({ error: { kind: "turn_budget" }, pending: [] });
    expect(requests).toHaveLength(3);
  });

  it("tells the model why an unknown, invalid or crashing call gave nothing", async () => {
    const tools = [tool("bomb", "read", () => Promise.reject(new Error("boom")))];
    const calls = [{ name: "nope" }, { name: "write_file", input: { path: "a", content: [7] } }, { name: "bomb" }];
    const { agent, results, exists } = testAgent({ tools, script: [{ calls }, { text: "ok" }] });
    await agent.submit("go");
    expect(results().map(({ output, isError }) => isError && output)).toEqual([
      expect.stringContaining('no tool named "nope" is available'),
      expect.stringMatching(/invalid input.*content/s),
      "The tool failed: boom",
    ]);
    expect(exists("a")).toBe(false);
  });

  it("keeps the task list with the conversation", async () => {
    const items = [{ title: "fix", status: "in_progress" }];
    const { agent, eventsOf } = testAgent({ script: [call("update_task_list", { items }), { text: "ok" }] });
    await agent.submit("go");
    expect(eventsOf("tasks")).toEqual([{ kind: "tasks", items }]);
    expect(agent.conversation.state.tasks).toEqual(items);
  });

  it("takes null for an optional argument as leaving it out", async () => {
    const { agent, results } = testAgent({
      script: [call("read_file", { path: "a", offset: null }), { text: "ok" }],
      files: { a: "hi" },
    });
    await agent.submit("go");
    expect(results()[0].output).toBe("1|hi");
  });

  it("doesn't take an empty reply for success", async () => {
    const whenNudged = ({ messages }) => (messages.length > 1 ? { text: "sorry" } : {});
    expect((await testAgent({ script: whenNudged }).agent.submit("go")).answer).toBe("sorry");
    expect((await testAgent({ script: () => ({}) }).agent.submit("go")).error.message).toContain("empty reply twice");
  });

  it("doesn't fail a run for two empty replies with work between them", async () => {
    const replies = [{}, call("list_directory"), {}, { text: "done" }];
    expect((await testAgent({ script: () => replies.shift() }).agent.submit("go")).answer).toBe("done");
  });

  it("runs submits in order", async () => {
    const { agent } = testAgent({ script: [{ text: "one", delayMs: 5 }, { text: "two" }] });
    const outcomes = await Promise.all([agent.submit("a"), agent.submit("b")]);
    expect(outcomes.map(({ answer }) => answer)).toEqual(["one", "two"]);
  });
});

describe("steering", () => {
  it("enters between steps, after the results", async () => {
    const { agent, requests } = testAgent({ script: [call("list_directory"), { text: "ok" }] });
    void nextEvent(agent, "tool_started").then(() => agent.steer("also this"));
    await agent.submit("go");
    expect(requests[1].messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "user"]);
  });

  it("that a stopped run never read is handed back, and not obeyed by the next", async () => {
    const { agent, requests } = testAgent({ script: [{ text: "ok" }] });
    const stopped = agent.submit("first");
    agent.steer("delete the tests");
    agent.abort();
    await stopped;
    expect(agent.unsteer()).toEqual(["delete the tests"]);
    await agent.submit("second");
    expect(JSON.stringify(requests)).not.toContain("delete the tests");
  });

  it("is not lost when it arrives during the last reply, and is refused after it", async () => {
    const { agent } = testAgent({ script: [{ text: "first" }, { text: "second" }] });
    void nextEvent(agent, "usage").then(() => agent.steer("wait"));
    const refused = nextEvent(agent, "settled").then(() => agent.steer("too late"));
    expect((await agent.submit("go")).answer).toBe("second");
    expect(await refused).toBe(false);
  });
});

describe("abort", () => {
  it("doesn't wait for a model or a read that ignores it", async () => {
    for (const script of [() => new Promise(() => {}), [call("hang")]]) {
      const { agent } = testAgent({ script, tools: [tool("hang", "read", () => new Promise(() => {}))] });
      const outcome = await agent.submit("go", { signal: AbortSignal.timeout(30) });
      expect(outcome).toMatchObject({ error: { kind: "aborted" }, pending: [] });
    }
  });

  it("before the run starts sends nothing", async () => {
    const { agent, requests } = testAgent({ script: [{ text: "no" }] });
    const running = agent.submit("go");
    agent.abort();
    expect((await running).error.kind).toBe("aborted");
    expect(requests).toEqual([]);
  });
});

describe("recording", () => {
  it("stores a call before it runs", async () => {
    const store = new MemoryConversationStore();
    const { log } = (await store.create("c")).value;
    const peek = tool("peek", "change", async () => ({
      output: (await store.read("c")).value.state.messages.at(-1).blocks[0].name,
    }));
    const { agent, results } = testAgent({
      tools: [peek],
      conversation: Conversation.fresh("c", log),
      script: [call("peek"), { text: "ok" }],
    });
    await agent.submit("go");
    expect(results()[0].output).toBe("peek");
  });

  it("does nothing that it can't store, and stores the backlog once it can", async () => {
    const stored = [];
    let isFull = false;
    const append = async (record) => (isFull ? fail("the disk is full") : ok(void stored.push(record.type)));
    const conversation = Conversation.fresh("c", { append, close: async () => {} });
    const script = ({ messages }) => {
      isFull = messages.length === 1;
      return isFull ? call("write_file", { path: "a", content: "x" }) : { text: "ok" };
    };
    const { agent, exists } = testAgent({ conversation, script });
    expect((await agent.submit("go")).error).toEqual({
      kind: "invalid_state",
      message: expect.stringContaining("the disk is full"),
      cause: { message: "the disk is full" },
    });
    expect(exists("a")).toBe(false);
    isFull = false;
    await agent.submit("again");
    expect(stored).toEqual(["began", "user", "assistant", "result", "user", "assistant"]);
  });
});

describe("the system prompt", () => {
  it("gives the folder, platform, date and rules, with CLAUDE.md only where there is no AGENTS.md", async () => {
    const folder = scratchFolder({ "AGENTS.md": "\ufeffUse tabs.\r\nPlease.", "CLAUDE.md": "Use spaces." });
    const { agent, requests } = testAgent({ folder, script: [{ text: "ok" }] });
    await agent.submit("go");
    const { system } = requests[0];
    for (const fact of [folder, process.platform, systemClock.today(), ":\nUse tabs.\nPlease."])
      expect(system).toContain(fact);
    expect(system).not.toContain("Use spaces.");
  });

  it("never changes: a new date or new rules enter the newest turn, once", async () => {
    let today = "2030-01-01";
    const ports = { clock: { ...systemClock, today: () => today } };
    const { agent, requests, folder } = testAgent({
      ports,
      files: { "CLAUDE.md": "old rule" },
      script: () => ({ text: "ok" }),
    });
    await agent.submit("one");
    today = "2030-01-02";
    writeFiles(folder, { "CLAUDE.md": "new rule" });
    await agent.submit("two");
    await agent.submit("three");
    expect(new Set(requests.map(({ system }) => system)).size).toBe(1);
    expect(requests[1].messages.at(-1).blocks[0].text).toMatch(/Date: 2030-01-02.*new rule/s);
    expect(requests[2].messages.at(-1).blocks).toEqual([{ kind: "text", text: "three" }]);
  });
});
