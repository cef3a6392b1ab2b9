// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings name variables this way
import { describe, expect, it } from "vitest";
import { createValidator } from "../../../src/adapters/base/validation/ajv-validator.js";
import { MASK } from "../../../src/domain/permissions/secret-mask.js";
import { isRunning } from "../../support/processes.js";
import { writeFiles } from "../../support/scratch.js";
import { readyFleet, received, startFleet, stub, wrappedStubbornStub } from "./servers.js";

const tool = (name, rest = {}) => ({ name, inputSchema: { type: "object" }, ...rest });
const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 10 });

describe("listing", () => {
  it("gives odd names legal, distinct forms that lead back to the right tool", async () => {
    const odd = ["a.b", "a/b", "a_b", "x".repeat(80), `${"x".repeat(79)}y`, "検索"];
    const { names, call } = await readyFleet([stub({ pages: [odd.map((name) => tool(name))] })]);
    for (const name of names()) expect(name).toMatch(/^stub__[\w-]{1,58}$/);
    const reached = await Promise.all(names().map(async (name) => (await call(name)).output));
    expect(reached.sort()).toEqual(odd.sort());
  });

  it("keeps the other tools when a schema is odd, and still checks calls against the alternatives", async () => {
    const anyOf = ["id", "path"].map((key) => ({ properties: { [key]: { type: "string" } }, required: [key] }));
    const page = [
      tool("good"),
      tool("either", { inputSchema: { anyOf } }),
      tool("untyped", { inputSchema: { properties: {} } }),
      tool("hopeless", { inputSchema: { type: "string" } }),
      null,
    ];
    const { toolBox, names, notices } = await readyFleet([stub({ pages: [page] })]);
    expect(names()).toEqual(["stub__either", "stub__good", "stub__untyped"]);
    expect(toolBox.descriptors()[0].inputSchema).toEqual({
      type: "object",
      properties: { id: { type: "string" }, path: { type: "string" } },
    });
    expect((await createValidator().violations(toolBox.find("stub__either").inputSchema, {})).value).not.toEqual([]);
    expect(notices).toEqual([expect.stringContaining("hopeless was left out")]);
  });

  it("counts a tool as a read only when it is marked so", async () => {
    const hints = [true, false, "true", undefined];
    const page = hints.map((readOnlyHint, index) => tool(`t${index}`, { annotations: { readOnlyHint } }));
    const { toolBox, names } = await readyFleet([stub({ pages: [page] })]);
    expect(names().map((name) => toolBox.find(name).effect)).toEqual(["read", "change", "change", "change"]);
  });

  it("counts a tool as destructive only when it is marked so, and not as a read", async () => {
    const marks = [{ destructiveHint: true }, { destructiveHint: true, readOnlyHint: true }, {}];
    const page = marks.map((annotations, index) => tool(`t${index}`, { annotations }));
    const { toolBox, names } = await readyFleet([stub({ pages: [page] })]);
    expect(names().map((name) => toolBox.find(name).destructive)).toEqual([true, false, false]);
  });

  it.each([
    ["end", {}],
    ["repeat a cursor", { lastCursor: "1" }],
    ["never end", { endless: true }],
  ])("reads every page once when the pages %s", async (_case, plan) => {
    const pages = [[tool("c")], [tool("a"), tool("c")], [tool("b")]];
    const { names } = await readyFleet([stub({ pages, ...plan })]);
    expect(names()).toEqual(["stub__a", "stub__b", "stub__c"]);
  });

  it("follows a changed list across pages, and keeps the same array for a mere reordering", async () => {
    const { toolBox, folder, names, call } = await readyFleet([stub({ pages: [[tool("act"), tool("b")]] })]);
    const before = toolBox.descriptors();
    const toolBefore = toolBox.find("stub__b");
    await call("stub__act", { pages: [[tool("b"), tool("act")]] });
    await eventually(() => toolBox.find("stub__b")).not.toBe(toolBefore);
    expect(toolBox.descriptors()).toBe(before);

    await call("stub__act", { pages: [[tool("act")], [tool("new")]] });
    await eventually(names).toEqual(["stub__act", "stub__new"]);
    expect(received(folder, "started")).toHaveLength(1);
  });
});

describe("starting", () => {
  it("offers a quick server's tools while a slow one connects, then both in the settings' order", async () => {
    const { toolBox, folder, names } = startFleet([stub({ waitFor: "go" }, "slow"), stub({}, "quick")]);
    await eventually(names).toEqual(["quick__act"]);
    expect(toolBox.status().map(({ state }) => state)).toEqual(["connecting", "connected"]);
    writeFiles(folder, { go: "" });
    await toolBox.ready;
    expect(names()).toEqual(["slow__act", "quick__act"]);
  });

  it("gives up on a silent server at its deadline, and ends its process", async () => {
    const { toolBox, folder, notices } = await readyFleet([
      { ...wrappedStubbornStub({ waitFor: "never" }), timeoutSecs: 1 },
    ]);
    expect(toolBox.status()).toMatchObject([{ state: "failed", tools: 0 }]);
    expect(notices).toEqual([expect.stringMatching(/stub did not connect.*within 1 s.*timeoutSecs/)]);
    await eventually(() => received(folder, "started").filter(({ pid }) => isRunning(pid))).toEqual([]);
  });

  it("names a command that doesn't exist, and carries on with the rest", async () => {
    const { names, notices } = await readyFleet([{ id: "typo", command: "no-such-server" }, stub()]);
    expect(notices).toEqual([expect.stringMatching(/typo did not connect.*no-such-server.*PATH/)]);
    expect(names()).toEqual(["stub__act"]);
  });

  it("isn't blocked by 3 MB of logging, or confused by a banner on stdout", async () => {
    const { names, notices } = await readyFleet([stub({ noiseBytes: 3e6, banner: "Server ready!" })]);
    expect(names()).toEqual(["stub__act"]);
    expect(notices).toEqual([]);
  });

  it("shows the end of the log when a server exits at once, with no secret or escape in it", async () => {
    const key = "dummy-0123456789abcdef";
    const server = stub({ noiseBytes: 3e6, lastWords: `\x1b[31mbad key ${key}` });
    const { notices } = await readyFleet([{ ...server, env: { API_KEY: key } }]);
    expect(notices).toEqual([expect.stringContaining("exited with code 3")]);
    expect(notices[0].endsWith(`bad key ${MASK}`)).toBe(true);
    expect(notices[0]).not.toContain("\x1b");
    expect(notices[0].length).toBeLessThan(1000);
  });

  it("passes on only the variables that the settings name", async () => {
    const env = { OPENAI_API_KEY: "dummy-provider-key", NOTES_TOKEN: "dummy-notes-token-0123" };
    const { call, mask } = await readyFleet([{ ...stub(), env: { NOTES: "${NOTES_TOKEN}" } }], { env });
    expect((await call("stub__act", { variable: "OPENAI_API_KEY" })).output).toBe("unset");
    expect((await call("stub__act", { variable: "NOTES" })).output).toBe(env.NOTES_TOKEN);
    expect(mask.apply(env.NOTES_TOKEN)).toBe(MASK);
  });
});

describe("calling", () => {
  it("joins a character that arrives in pieces", async () => {
    const { call } = await readyFleet([stub()]);
    expect(await call("stub__act", { byteByByte: "Ω😀" })).toEqual({ output: "Ω😀" });
  });

  it("takes a large result, and refuses one past the limit", async () => {
    const { call } = await readyFleet([stub()]);
    expect((await call("stub__act", { size: 12e6 })).output).toHaveLength(12e6);
    expect((await call("stub__act", { size: 40e6 })).output).toContain("over 32 MB");
  });

  it("reports a protocol error and stays connected", async () => {
    const { toolBox, call } = await readyFleet([stub()]);
    const result = await call("stub__act", { error: "no such row" });
    expect(result).toEqual({ isError: true, output: expect.stringContaining("no such row") });
    expect(toolBox.status()[0].state).toBe("connected");
  });

  it("tells the server of a stopped call, and not of finished ones", async () => {
    const { folder, call } = await readyFleet([stub()]);
    const run = new AbortController();
    await call("stub__act", {}, { signal: run.signal });
    const hanging = call("stub__act", { hang: true }, { signal: run.signal });
    await eventually(() => received(folder, "tools/call")).toHaveLength(2);
    run.abort();
    expect(await hanging).toMatchObject({ isError: true, detail: { kind: "stopped" } });
    await call("stub__act");
    const cancelled = received(folder, "notifications/cancelled").map(({ params }) => params.requestId);
    expect(cancelled).toEqual([received(folder, "tools/call")[1].id]);
  });

  it("survives a death during a call, restarts for the next, and never replays", async () => {
    const { toolBox, folder, call } = await readyFleet([stub()]);
    const offered = toolBox.descriptors();
    const result = await call("stub__act", { die: true });
    expect(result).toEqual({ isError: true, output: expect.stringMatching(/during the call.*code 7/) });
    expect(toolBox.status()).toMatchObject([{ state: "down", tools: 1 }]);

    expect(await Promise.all([call("stub__act"), call("stub__act")])).toEqual([{ output: "act" }, { output: "act" }]);
    expect(received(folder, "started")).toHaveLength(2);
    expect(received(folder, "tools/call").filter(({ params }) => params.arguments.die)).toHaveLength(1);
    expect(toolBox.descriptors()).toBe(offered);
  });

  it("stops restarting a server that keeps dying", async () => {
    const { folder, call } = await readyFleet([stub()]);
    for (let life = 0; life < 4; life++) await call("stub__act", { die: true });
    expect((await call("stub__act")).output).toContain("restarted 3 times");
    expect(received(folder, "started")).toHaveLength(4);
  });
});

describe("closing", () => {
  it.each([
    ["connected", {}],
    ["still connecting", { waitFor: "never" }],
  ])("ends a wrapped server that ignores EOF and TERM, when %s", async (_case, plan) => {
    const { toolBox, folder, notices } = startFleet([wrappedStubbornStub(plan)]);
    await eventually(() => received(folder, plan.waitFor ? "initialize" : "tools/list")).toHaveLength(1);
    await Promise.all([toolBox.close(), toolBox.ready]);
    expect(isRunning(received(folder, "started")[0].pid)).toBe(false);
    expect(notices).toEqual([]);
  });

  it("starts nothing for a call that comes afterwards", async () => {
    const { toolBox, folder, call } = await readyFleet([stub()]);
    await toolBox.close();
    expect((await call("stub__act")).isError).toBe(true);
    expect(received(folder, "started")).toHaveLength(1);
  });
});
