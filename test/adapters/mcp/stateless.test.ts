import { describe, expect, it, onTestFinished, vi } from "vitest";
import { isRunning } from "../../support/processes.js";
import { scratchFolder } from "../../support/scratch.js";
import { startSite } from "../web/site.js";
import { readyFleet, received, stub } from "./servers.js";
import { statelessHandler } from "./stateless-host.js";
import { STATELESS_SERVER } from "./stateless-server.mjs";

const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 10 });

function overStdio() {
  return readyFleet([{ id: "new", command: process.execPath, args: [STATELESS_SERVER] }]);
}

/** `intercept` may answer a request in the server's place, and then returns something truthy. */
async function overHttp(intercept = (_request, _response) => undefined) {
  const folder = scratchFolder();
  const { answer, cutStreams } = statelessHandler(folder);
  const site = await startSite((request, response) => intercept(request, response) || answer(request, response));
  const server = { id: "new", url: site.url, headers: { "x-team": "blue" } };
  return { ...(await readyFleet([server], { folder })), site, cutStreams };
}

/** Starts a call that never ends, and waits for its first report of progress. */
async function hangingCall(call, context = {}) {
  let result: unknown;
  const report = await new Promise((progress) => {
    result = call("new__act", { hang: true }, { ...context, progress });
  });
  return { result, report };
}

function answering(method, result) {
  return ({ headers, body }, response) =>
    headers["mcp-method"] === method &&
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(body).id, result }));
}

describe.each([
  ["stdio", overStdio],
  ["HTTP", overHttp],
])("a 2026-07-28 server over %s", (_transport, connect) => {
  it("lists every page, answers calls, and is started once", async () => {
    const { names, call, notices, folder } = await connect();
    expect(notices).toEqual([]);
    expect(names()).toEqual(["new__act", "new__regional"]);
    expect(await call("new__act")).toEqual({ output: "act" });
    expect(received(folder, "started")).toHaveLength(1);
  });

  it("has its changes of tools followed", async () => {
    const { names, call } = await connect();
    await call("new__act", { add: "later" });
    await eventually(names).toContain("new__later");
  });

  it("reports progress, and hears of a stopped call", async () => {
    const { call, folder } = await connect();
    const run = new AbortController();
    const { result, report } = await hangingCall(call, { signal: run.signal });
    expect(report).toBe("1 of 2\n");
    run.abort();
    expect(await result).toMatchObject({ detail: { kind: "stopped" } });
    await eventually(() => received(folder, "cancelled")).toHaveLength(1);
    expect(await call("new__act")).toEqual({ output: "act" });
  });

  it("has a silent call cancelled", async () => {
    const { call, folder } = await connect();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { result } = await hangingCall(call);
    vi.advanceTimersByTime(10 * 60_000);
    vi.useRealTimers();
    expect(await result).toEqual({ isError: true, output: expect.stringContaining("timed out") });
    await eventually(() => received(folder, "cancelled")).toHaveLength(1);
  });

  it("fails only the call that wants input from the user", async () => {
    const { call } = await connect();
    expect(await call("new__act", { elicit: true })).toEqual({
      isError: true,
      output: expect.stringContaining("elicitation"),
    });
    expect(await call("new__act")).toEqual({ output: "act" });
  });
});

describe("a local 2026-07-28 server", () => {
  it("is restarted after a death, and ended with the run", async () => {
    const { toolBox, call, folder } = await overStdio();
    expect((await call("new__act", { die: true })).output).toMatch(/during the call.*code 7/);
    expect(await call("new__act")).toEqual({ output: "act" });
    await toolBox.close();
    expect(received(folder, "started").map(({ pid }) => isRunning(pid))).toEqual([false, false]);
  });
});

describe("a hosted 2026-07-28 server", () => {
  it("gets its own headers, and the arguments that its schema wants as headers", async () => {
    const { call, site } = await overHttp();
    expect(await call("new__regional", { region: "north" })).toEqual({ output: "north" });
    expect(site.requests.at(-1).headers).toMatchObject({ "mcp-param-region": "north", "x-team": "blue" });
  });

  it("fails a call whose stream breaks, and doesn't repeat it", async () => {
    const { call, cutStreams, folder } = await overHttp();
    const { result } = await hangingCall(call);
    cutStreams();
    expect(await result).toEqual({ isError: true, output: expect.stringContaining("connection was lost") });
    expect(received(folder, "tools/call")).toHaveLength(1);
    expect(await call("new__act")).toEqual({ output: "act" });
  });

  it("is subscribed to again after a break, with no change missed", async () => {
    const { call, cutStreams, names } = await overHttp();
    await call("new__act", { add: "missed", quietly: true });
    cutStreams();
    await eventually(names).toContain("new__missed");
    await call("new__act", { add: "heard" });
    await eventually(names).toContain("new__heard");
  });

  it("works although it never confirms the subscription", async () => {
    const { call } = await overHttp(({ headers }) => headers["mcp-method"] === "subscriptions/listen");
    expect(await call("new__act")).toEqual({ output: "act" });
  });

  it("has no request left open after the run", async () => {
    const { toolBox, site } = await overHttp();
    await toolBox.close();
    await Promise.all(site.requests.map(({ closed }) => closed));
    expect(site.requests.map(({ headers }) => headers["mcp-method"])).toContain("subscriptions/listen");
  });

  it("keeps its other tools when one is odd", async () => {
    const tools = [{ name: "bare" }, { name: "hopeless", inputSchema: { type: "string" } }, null];
    const { names, notices } = await overHttp(answering("tools/list", { resultType: "complete", tools }));
    expect(names()).toEqual(["new__bare"]);
    expect(notices).toEqual([expect.stringContaining("hopeless was left out")]);
  });

  it("keeps a result that has a block of an unknown type", async () => {
    const content = [{ type: "text", text: "kept" }, { type: "chart" }];
    const { call } = await overHttp(answering("tools/call", { resultType: "complete", content }));
    expect(await call("new__act")).toEqual({ output: 'kept\n{"type":"chart"}' });
  });

  it.each([400, 404])("is found when it refuses the handshake with a bare %s", async (status) => {
    const { names } = await overHttp(
      ({ headers }, response) => !headers["mcp-method"] && response.writeHead(status).end(),
    );
    expect(names()).toContain("new__act");
  });

  it("names the sign-in command when it wants a token only after the handshake's refusal", async () => {
    const { toolBox } = await overHttp(
      ({ headers }, response) => headers["mcp-method"] && response.writeHead(401).end(),
    );
    expect(toolBox.status()).toMatchObject([{ state: "needs sign-in" }]);
  });
});

describe("choosing a revision", () => {
  it("starts an older server once, and sends it no probe", async () => {
    const { folder } = await readyFleet([stub()]);
    expect([received(folder, "started").length, received(folder, "server/discover").length]).toEqual([1, 0]);
  });

  it("reports an older server's own refusal when the probe goes nowhere", async () => {
    const { notices, folder } = await readyFleet([stub({ refusal: { code: -32602, message: "set NOTES_KEY" } })]);
    expect(notices).toEqual([expect.stringContaining("set NOTES_KEY")]);
    expect([received(folder, "started").length, received(folder, "server/discover").length]).toEqual([1, 1]);
  });

  it("names a revision that we don't speak, and the remedy", async () => {
    const refusal = { code: -32022, message: "Unsupported", data: { supported: ["2099-01-01"] } };
    const { notices } = await readyFleet([stub({ refusal })]);
    expect(notices).toEqual([expect.stringMatching(/only protocol revision 2099-01-01; update indusagi/)]);
  });
});
