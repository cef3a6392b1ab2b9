import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import {
  closeContainer,
  createAgent,
  createEmbeddedContainer,
  defineTool,
  journalStore,
  Locator,
  loadSettings,
  ok,
  openConversation,
  runTeam,
  TOKENS,
} from "../../src/app/index.js";
import { MemoryConversationStore, MemoryFileSystem, scriptedModel } from "../../src/app/testing.js";
import { received, stub } from "../adapters/mcp/servers.js";
import { modelServer } from "../support/cli.js";
import { scratchFolder, writeFiles } from "../support/scratch.js";
import { call, resultsOf } from "./programs.js";

const DONE = { text: "done" };
const WRITE = call("write_file", { path: "new.txt", content: "x" });
const TOOL = {
  name: "mine",
  description: "",
  effect: "read",
  inputSchema: { type: "object" },
  run: () => ({ output: "ok" }),
};
const PLAN = { teammates: [{ name: "a", role: "any" }], tasks: [{ title: "t", description: "d" }] };

function agentWith(script, options = {}) {
  const agent = createAgent({ model: scriptedModel(script), ...options });
  onTestFinished(() => agent.close());
  return agent;
}

/** The first request that an agent with these options makes. */
async function requestWith(options) {
  const script = vi.fn(() => DONE);
  await agentWith(script, options).submit("go");
  return script.mock.calls[0][0];
}

describe("events", () => {
  function talker(words) {
    const progress = { sent: 0, stopped: false };
    async function invoke(_request, onDelta, signal) {
      while (progress.sent < words && !signal.aborted) await onDelta({ kind: "text", text: `${progress.sent++} ` });
      progress.stopped = signal.aborted;
      return ok({ blocks: [{ kind: "text", text: "all" }], stop: "end" });
    }
    return { progress, agent: agentWith([], { model: { ...scriptedModel([]), invoke } }) };
  }

  test("a slow reader holds the model back, and still gets every event in order", async () => {
    const { agent, progress } = talker(3000);
    const events = [];
    let lead = 0;
    for await (const event of agent.stream("go")) {
      lead = Math.max(lead, progress.sent - events.push(event));
      await nextTurn();
    }
    expect(lead).toBeLessThan(600);
    expect(events.map(({ delta = "" }) => delta).join("")).toBe([...Array(3000).keys(), ""].join(" "));
    expect([events[0].kind, events.at(-1).kind]).toEqual(["snapshot", "settled"]);
  });

  test("leaving the loop stops the run", async () => {
    const { agent, progress } = talker(Infinity);
    for await (const { kind } of agent.stream("go")) if (kind === "text_delta") break;
    expect(progress.stopped).toBe(true);
    expect(agent.snapshot().phase).toBe("idle");
  });

  test("closing doesn't wait for a reader that has stalled", async () => {
    const { agent, progress } = talker(Infinity);
    await agent.stream("go")[Symbol.asyncIterator]().next();
    await vi.waitFor(() => expect(progress.sent).toBeGreaterThan(256));
    await agent.close();
    expect(progress.stopped).toBe(true);
  });

  test("a closed agent starts nothing that nobody would stop", async () => {
    const script = vi.fn(() => DONE);
    const agent = agentWith(script);
    await agent.close();
    expect((await agent.submit("go")).error.message).toMatch(/is closed/);
    expect(script).not.toHaveBeenCalled();
  });

  test("a signal stops a running tool, and the agent can go on", async () => {
    const stop = new AbortController();
    const run = (_input, { signal }) =>
      new Promise((resolve) => {
        signal.addEventListener("abort", () => resolve({ output: "stopped" }));
        stop.abort();
      });
    const wait = defineTool({ name: "wait", description: "", effect: "read", inputSchema: { type: "object" }, run });
    const agent = agentWith([call("wait"), DONE], { tools: [wait] });
    expect((await agent.submit("go", { signal: stop.signal })).error.kind).toBe("aborted");
    expect((await agent.submit("again")).answer).toBe("done");
  });
});

describe("options", () => {
  test.each([
    [{ mode: "readonly" }, /mode must be one of/],
    [{ permissions: "read-only" }, /permissions is not a known property/],
    [{ tools: "coding" }, /tools must be array/],
    [{ maxCost: Number.NaN }, /maxCost must be/],
    [{ model: "sonet" }, /sonnet/],
    [{ collection: "coding" }, /need a folder/],
    [{ folder: "relative" }, /absolute path/],
    [{ folder: "/no/such/folder" }, /existing folder/],
    [{ folder: import.meta.filename }, /existing folder/],
    [{ ports: { fileSystem: {} } }, /"fileSystem" is not a port/],
    [{ settings: { permissions: "read-only" } }, /permissions must be object/],
    [{ settings: { sandbox: { netwrok: false } } }, /sandbox.netwrok/],
    [{ settings: { sandbox: { write: ["../out"] } } }, /sandbox.write\[0\]/],
    [{ settings: { mcpServers: [stub()] } }, /needs a folder/],
    [{ container: createEmbeddedContainer(), settings: {} }, /`settings` can't go beside `container`/],
    [{ tools: [{ ...TOOL, inputSchema: undefined }] }, /tools\[0\].inputSchema is required/],
    [{ tools: [{ ...TOOL, name: "look up" }] }, /tools\[0\].name must match/],
    [{ tools: [{ ...TOOL, effect: "write" }] }, /effect must be one of "read", "change"/],
    [{ tools: [TOOL, TOOL] }, /already a tool named "mine"/],
    [
      { tools: [{ ...TOOL, name: "run_command" }], collection: "coding", folder: import.meta.dirname },
      /already a tool/,
    ],
    [{ runHooks: [{ beforeCall() {} }] }, /beforeTool/],
    [{ approver: { approve() {} } }, /approver.ask is required/],
    [{ model: { id: "sonnet" } }, /model.invoke is required/],
    [{ conversation: openConversation(new MemoryConversationStore(), "a") }, /await `openConversation`/],
    [{ queue: "localhost:6379" }, /must be redis:/],
  ])("a mistake is refused, never ignored: %#", (options, message) => {
    expect(() => createAgent(options)).toThrow(message);
  });

  test("a tool's methods may be inherited, and its schema converted from zod", async () => {
    const tool = Object.assign(Object.create(TOOL), { inputSchema: z.toJSONSchema(z.object({})) });
    expect(resultsOf(await agentWith([call("mine"), DONE], { tools: [tool] }).submit("go"))[0].output).toBe("ok");
  });

  test.each([
    [{ collection: "read-only" }, /collection is not a known property/],
    [{ settings: { tools: { collection: "read-only" } } }, /need the coding tools/],
    [{ runHooks: [{ beforeTool: async () => "no" }] }, /runHooks is not a known property/],
  ])("a team never runs without a restriction that it was given: %#", async (options, message) => {
    const model = scriptedModel([WRITE, DONE]);
    await expect(runTeam(PLAN, { model, folder: scratchFolder(), ...options })).rejects.toThrow(message);
  });

  test("two agents can't mix their steps in one conversation", async () => {
    const first = agentWith([DONE]);
    const { conversation } = first;
    expect(() => createAgent({ conversation })).toThrow(/belongs to another agent/);
    await first.close();
    expect((await agentWith([DONE], { conversation }).submit("go")).answer).toBe("done");
  });

  test("undefined never overrides a default or a setting", async () => {
    const folder = scratchFolder({ "a.txt": "kept" });
    const busy = { error: { kind: "transient", message: "busy", retryAfterMs: 1 } };
    const replies = [busy, call("read_file", { path: "a.txt" }), WRITE, DONE];
    const outcome = await agentWith(() => replies.shift(), {
      folder,
      settings: {
        permissions: { mode: "read-only" },
        tools: { collection: "coding" },
        retry: { maxAttempts: undefined },
      },
      ports: { files: undefined, clock: undefined },
      ...{ mode: undefined, collection: undefined, maxIterations: undefined, tools: undefined, env: undefined },
    }).submit("go");
    expect(resultsOf(outcome).map(({ output }) => output)).toEqual([
      expect.stringContaining("kept"),
      expect.stringContaining("read-only"),
    ]);
  });

  test("loaded settings can be passed on, shorthands and all", async () => {
    const HOME = scratchFolder({ ".indusagi/settings.json": '{"permissions":"ask","sandbox":{"read":["~/x"]}}' });
    const folder = scratchFolder();
    const settings = await loadSettings(new Locator({ HOME }), folder);
    expect(agentWith([], { folder, settings }).gate.mode).toBe("ask");
  });

  test("a missing key is an outcome that names the remedy", async () => {
    const { error } = await agentWith([], { model: "sonnet", env: {} }).submit("go");
    expect(error.message).toContain("ANTHROPIC_API_KEY");
  });
});

describe("reach", () => {
  test("a folder alone brings no tools, and the user's settings and rules are never read", async () => {
    const HOME = scratchFolder({
      ".indusagi/settings.json": '{"tools":{"collection":"all"},"systemPrompt":"PRIVATE"}',
      ".indusagi/AGENTS.md": "PRIVATE",
    });
    const { tools, system } = await requestWith({ folder: scratchFolder(), env: { HOME } });
    expect(tools).toEqual([]);
    expect(system).not.toContain("PRIVATE");
  });

  test("the file tools stay in the folder, links included", async () => {
    const outer = scratchFolder({ "secret.txt": "SECRET", "work/a.txt": "" });
    symlinkSync(outer, join(outer, "work/link"));
    const attempts = [
      call("read_file", { path: "../secret.txt" }),
      call("read_file", { path: "link/secret.txt" }),
      call("search_files", { path: outer, content_pattern: "SEC" }),
      call("write_file", { path: "../new.txt", content: "" }),
    ];
    const agent = agentWith([...attempts, DONE], { folder: join(outer, "work"), collection: "coding" });
    const outputs = resultsOf(await agent.submit("go")).map(({ output }) => output);
    expect(outputs).toEqual(attempts.map(() => expect.stringMatching(/^Refused.*outside/)));
  });
});

describe("replacing ports", () => {
  const sandbox = async () => ({ backend: "bubblewrap", canBlockNetwork: true, protectsGit: true, problems: [] });
  const fakeShell = () => {
    const exit = Promise.resolve({ ending: "exited", code: 0, durationMs: 0 });
    const running = { exit, gone: exit, takeOutput: () => "faked", stop: async () => {} };
    return { sandbox, start: vi.fn(async () => ok(running)) };
  };

  test("rebound settings decide the permission mode", async () => {
    const folder = scratchFolder();
    const container = createEmbeddedContainer({ folder });
    onTestFinished(() => closeContainer(container));
    container.rebind(TOKENS.Settings).toConstantValue({ permissions: { mode: "read-only" } });
    await agentWith([WRITE, DONE], { container, collection: "coding" }).submit("go");
    expect(existsSync(join(folder, "new.txt"))).toBe(false);
  });

  test.each(["ports", "a rebound token", "ports beside a shared container"])("by %s", async (way) => {
    const folder = scratchFolder();
    const ports = { files: new MemoryFileSystem(), shell: fakeShell() };
    const container = createEmbeddedContainer({ folder });
    if (way === "a rebound token") {
      container.rebind(TOKENS.Files).toConstantValue(ports.files);
      container.rebind(TOKENS.Shell).toConstantValue(ports.shell);
    }
    const options = { ports: { folder, ports }, "a rebound token": { container } }[way] ?? { container, ports };
    const script = [WRITE, call("run_command", { command: "touch new.txt" }), DONE];
    const outcome = await agentWith(script, { ...options, collection: "coding" }).submit("go");
    expect(resultsOf(outcome)[1].output).toContain("faked");
    expect(ports.files.text(join(folder, "new.txt"))).toBe("x");
    expect(existsSync(join(folder, "new.txt"))).toBe(false);
  });

  test("every port that an agent has can be replaced", () => {
    const names = Object.keys(createEmbeddedContainer().get(TOKENS.AgentPorts));
    const ports = Object.fromEntries(names.map((name) => [name, { name }]));
    expect(createEmbeddedContainer({ ports }).get(TOKENS.AgentPorts)).toEqual(ports);
  });

  test("teammates never get round a replaced shell", async () => {
    const model = scriptedModel([call("run_command", { command: "touch new.txt" }), DONE, DONE]);
    const [folder, shell] = [scratchFolder(), fakeShell()];
    const { value: report } = await runTeam(PLAN, { model, folder, ports: { shell } });
    expect(report.tasks[0].reason).toContain("It changed no file");
    expect(shell.start).toHaveBeenCalledOnce();
    const container = createEmbeddedContainer({ folder });
    await expect(runTeam(PLAN, { model, container, ports: { shell } })).rejects.toThrow(/teammates use/);
  });

  test("a key from `env` is used, and masked in results", async () => {
    const server = await modelServer([call("read_file", { path: ".env" }), DONE]);
    const folder = scratchFolder({ ".env": `KEY=${server.env.ANTHROPIC_API_KEY}` });
    await agentWith([], { model: "sonnet", env: server.env, folder, collection: "read-only" }).submit("go");
    expect(server.requests[1].results[0]).toContain("KEY=");
    expect(server.requests[1].results[0]).not.toContain(server.env.ANTHROPIC_API_KEY);
  });
});

describe("MCP servers", () => {
  const isAlive = ({ pid }) => {
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  };

  test("start with the first request, once for a container, and end with it", async () => {
    const folder = scratchFolder();
    const container = createEmbeddedContainer({ folder, settings: { mcpServers: [stub()] } });
    onTestFinished(() => closeContainer(container));
    const agents = [1, 2].map(() => agentWith([call("stub__act"), DONE], { container }));
    for (const agent of agents) {
      expect(resultsOf(await agent.submit("go"))[0].output).toBe("act");
      await agent.close();
    }
    expect(received(folder, "started").map(isAlive)).toEqual([true]);
    await closeContainer(container);
    expect(received(folder, "started").map(isAlive)).toEqual([false]);
  });

  test("closing while one connects leaves nothing running", async () => {
    const folder = scratchFolder();
    const agent = agentWith([DONE], { folder, settings: { mcpServers: [stub({ waitFor: "never" })] } });
    const running = agent.submit("go");
    await vi.waitFor(() => expect(received(folder, "started")).toHaveLength(1), 30_000);
    await agent.close();
    expect((await running).error.kind).toBe("aborted");
    expect(received(folder, "started").map(isAlive)).toEqual([false]);
  });

  test("one that fails is a notice, and the run goes on", async () => {
    const onNotice = vi.fn();
    const settings = { mcpServers: [{ id: "gone", command: "/no/such/program" }] };
    expect((await agentWith([DONE], { folder: scratchFolder(), settings, onNotice }).submit("go")).answer).toBe("done");
    expect(onNotice).toHaveBeenCalledWith(expect.stringContaining("gone"));
  });
});

describe.each([
  ["journals", () => journalStore(scratchFolder())],
  ["memory", () => new MemoryConversationStore()],
])("conversations in %s", (_name, makeStore) => {
  async function converse(store, id) {
    const agent = agentWith([{ text: "first" }, { text: "second" }], {
      conversation: await openConversation(store, id),
    });
    return (await agent.submit("go").finally(() => agent.close())).answer;
  }

  test("resume by their whole id, never by the start of another's", async () => {
    const store = makeStore();
    expect(await converse(store, "user-12")).toBe("first");
    expect(await converse(store, "user-1")).toBe("first");
    expect(await converse(store, "user-12")).toBe("second");
  });

  test("refuse a second writer, and an id that is a path", async () => {
    const store = makeStore();
    await agentWith([DONE], { conversation: await openConversation(store, "a") }).submit("go");
    await expect(openConversation(store, "a")).rejects.toMatchObject({ cause: { kind: "held" } });
    await expect(openConversation(store, "../a")).rejects.toThrow(/can't be a conversation id/);
  });
});

test("a file that isn't a conversation is refused, and left alone", async () => {
  const folder = scratchFolder();
  writeFiles(folder, { "a.jsonl": '{"mine":true}\n' });
  await expect(openConversation(journalStore(folder), "a")).rejects.toMatchObject({ cause: { kind: "refused" } });
  expect(readFileSync(join(folder, "a.jsonl"), "utf8")).toBe('{"mine":true}\n');
});
