import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { startHostedServer } from "../adapters/mcp/hosted-server.js";
import {
  EVERYTHING,
  FILESYSTEM,
  hostedEverything,
  received,
  stub,
  wrappedStubbornStub,
} from "../adapters/mcp/servers.js";
import { statelessHandler } from "../adapters/mcp/stateless-host.js";
import { STATELESS_SERVER } from "../adapters/mcp/stateless-server.mjs";
import { startSite } from "../adapters/web/site.js";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { isRunning } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";

const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 20 });
const commandLine = (...words) => [process.execPath, ...words].map((word) => `"${word}"`).join(" ");

/** A model that makes the given calls and then answers, and the options that point a command at it. */
async function stage(calls, { servers = [], files = {} } = {}) {
  const model = await modelServer([{ calls }, { text: "done" }]);
  const profile = scratchFolder({ "settings.json": JSON.stringify({ mcpServers: servers }) });
  return { model, options: { cwd: scratchFolder(files), env: { ...model.env, INDUSAGI_HOME: profile } } };
}

async function run(args, calls, setting = {}, command = "indusagi") {
  const { model, options } = await stage(calls, setting);
  const ended = await runCli(command, [...args, ...(command === "indusagi" ? ["-p"] : []), "go"], options);
  expect(model.refusals).toEqual([]);
  expect(ended).toMatchObject({ code: 0, stdout: "done\n" });
  return {
    ...ended,
    cwd: options.cwd,
    profile: options.env.INDUSAGI_HOME,
    requests: model.requests,
    results: model.requests[1].results,
  };
}

describe("the published servers", () => {
  const calls = (id) => [{ name: `${id}__echo`, input: { message: "Ω" } }, { name: `${id}__get-tiny-image` }];

  it.each(["indusagi", "agent"])("answer %s over stdio", async (command) => {
    const { results, requests } = await run(["--mcp", commandLine(EVERYTHING)], calls("everything"), {}, command);
    expect(results[0]).toBe("Echo: Ω");
    expect(JSON.stringify(requests[1].body)).toContain("image/png");
  });

  it.each(["streamableHttp", "sse"])("answer over %s", async (transport) => {
    const { results, stderr } = await run(["--mcp", (await hostedEverything(transport)).url], calls("mcp"));
    expect([results[0], stderr]).toEqual(["Echo: Ω", ""]);
  });

  it.each([
    // The server marks its write_file as destructive.
    ["workspace", true, false],
    ["workspace --allow mcp__filesystem", true, true],
    ["full", true, true],
    ["read-only", true, false],
    ["ask", false, false],
  ])("obey the %s mode", async (mode, reads, writes) => {
    const { results, cwd } = await run(
      ["--permissions", ...mode.split(" "), "--mcp", commandLine(FILESYSTEM, ".")],
      [
        { name: "filesystem__read_text_file", input: { path: "a.txt" } },
        { name: "filesystem__write_file", input: { path: "b.txt", content: "new" } },
      ],
      { files: { "a.txt": "first" } },
    );
    expect([results[0] === "first", existsSync(join(cwd, "b.txt"))]).toEqual([reads, writes]);
  });
});

describe("revision 2026-07-28", () => {
  /** The launcher keeps a code cache for each bundle that a run loaded. */
  const loadedSecondSdk = (profile) =>
    readdirSync(join(profile, "code-cache"), { recursive: true }).some((name) => name.endsWith("stateless-client"));

  it.each([
    ["stdio", async () => ({ command: process.execPath, args: [STATELESS_SERVER] })],
    ["HTTP", async () => ({ url: (await startSite(statelessHandler(scratchFolder()).answer)).url })],
  ])("works over %s", async (_transport, start) => {
    const servers = [{ id: "new", ...(await start()) }];
    const { results, stderr, profile } = await run([], [{ name: "new__regional", input: { region: "Ω" } }], {
      servers,
    });
    expect([results, stderr, loadedSecondSdk(profile)]).toEqual([["Ω"], "", true]);
  });

  it("isn't loaded for older servers", async () => {
    const hosted = await Promise.all(["streamableHttp", "sse"].map((transport) => hostedEverything(transport)));
    const servers = [stub(), ...hosted.map(({ url }, index) => ({ id: `old${index}`, url }))];
    const { stderr, profile } = await run([], [{ name: "stub__act" }], { servers });
    expect([stderr, loadedSecondSdk(profile)]).toEqual(["", false]);
  });

  it("names the sign-in command when a token is wanted", async () => {
    const { answer } = statelessHandler(scratchFolder());
    const { url } = await startSite((request, response) =>
      request.headers["mcp-method"] ? response.writeHead(401).end() : answer(request, response),
    );
    const { stderr } = await run([], [{ name: "list_directory" }], { servers: [{ id: "new", url }] });
    expect(stderr).toContain("did not connect: it needs you to sign in; run `indusagi auth login mcp:new`");
  });
});

describe("with 200 tools", () => {
  const inputSchema = { type: "object", properties: { row: { type: "integer" } } };
  const page = Array.from({ length: 200 }, (_, index) => ({ name: `t${index}`, inputSchema }));
  const servers = [stub({ pages: [page] })];
  const through = (name, input) => ({ name: "call_mcp_tool", input: { name, input } });

  it("a request grows by under 2 KB, and the real tool's schema is what a call must pass", async () => {
    const search = { name: "search_mcp_tools", input: { query: "t150" } };
    const calls = [search, through("stub__t150", { row: 1 }), through("stub__t150", { row: "one" })];
    const { results, requests } = await run([], calls, { servers });
    const without = await run([], [{ name: "list_directory" }]);
    expect(requests[0].bytes - without.requests[0].bytes).toBeLessThan(2048);
    expect(results).toEqual([
      expect.stringContaining("stub__t150"),
      "t150",
      expect.stringContaining("must be integer"),
    ]);
  });

  it("the dispatching tool is no way around read-only", async () => {
    const { results, cwd } = await run(["--permissions", "read-only"], [through("stub__t1", {})], { servers });
    expect(results[0]).toContain("read-only");
    expect(received(cwd, "tools/call")).toEqual([]);
  });
});

describe("a server's process", () => {
  it("costs a notice, not the run, when it fails", async () => {
    const servers = [stub({ lastWords: "no database" }, "broken"), stub()];
    const { stderr, results } = await run([], [{ name: "stub__act" }], { servers });
    expect(stderr).toMatch(/broken did not connect.*no database/s);
    expect(results).toEqual(["act"]);
  });

  it("doesn't inherit the provider's key, and its own is masked", async () => {
    const calls = ["ANTHROPIC_API_KEY", "OWN_KEY"].map((variable) => ({ name: "stub__act", input: { variable } }));
    const { results } = await run([], calls, { servers: [{ ...stub(), env: { OWN_KEY: "dummy-0123456789abcdef" } }] });
    expect(results).toEqual(["unset", expect.stringContaining("masked")]);
  });

  it("starts from a project's .mcp.json, saved with a BOM and CRLF, only once trusted", async () => {
    const { id, ...server } = stub();
    const json = JSON.stringify({ mcpServers: { [id]: server } }, null, 2).replaceAll("\n", "\r\n");
    const files = { ".mcp.json": `\ufeff${json}` };
    expect(received((await run([], [{ name: "stub__act" }], { files })).cwd, "started")).toEqual([]);
    expect((await run(["--trust"], [{ name: "stub__act" }], { files })).results).toEqual(["act"]);
  });

  it("is gone when the run ends, even if it is wrapped and ignores TERM", async () => {
    const { cwd } = await run([], [{ name: "stub__act" }], { servers: [wrappedStubbornStub()] });
    expect(received(cwd, "started").map(({ pid }) => isRunning(pid))).toEqual([false]);
  });

  it.each([
    ["SIGINT", 130, "tools/call", {}],
    ["SIGTERM", 143, "initialize", { waitFor: "never" }],
    ["SIGKILL", null, "tools/call", {}],
  ])("is gone after %s (exit %s) during %s", async (signal, code, method, plan) => {
    const servers = [{ ...wrappedStubbornStub(plan), timeoutSecs: 600 }];
    const { options } = await stage([{ name: "stub__act", input: { hang: true } }], { servers });
    const { child, ended } = startCli("indusagi", ["-p", "go"], { ...options, input: "" });
    await eventually(() => received(options.cwd, method)).toHaveLength(1);
    child.kill(signal);
    expect((await ended).code).toBe(code);
    await eventually(() => isRunning(received(options.cwd, "started")[0].pid)).toBe(false);
  });
});

it.each([
  ["an older", () => undefined, "done"],
  ["a 2026-07-28", () => statelessHandler(scratchFolder()).answer, "act"],
])("signs in to %s server, and refreshes the token in the next run", async (_revision, handler, result) => {
  const replies = { "/token": ([status, body]) => [status, { ...body, scope: null }] };
  const host = await startHostedServer({ expiresIn: 1, replies, answer: handler() });
  const { model, options } = await stage([{ name: "hub__act" }], { servers: [{ id: "hub", url: host.url }] });
  const { child, seen, ended } = startCli("indusagi", ["auth", "login", "mcp:hub"], options);
  const address = () => /^http.*\n/m.exec(seen.stdout)?.[0];
  await eventually(address).toBeDefined();
  child.stdin.end(`${host.approve(address())}\n`);
  expect((await ended).code).toBe(0);

  expect(await runCli("indusagi", ["-p", "go"], options)).toMatchObject({ code: 0, stderr: "" });
  expect(model.requests[1].results).toEqual([result]);
  expect(readFileSync(join(options.env.INDUSAGI_HOME, "auth.json"), "utf8")).toContain("dummy-refresh-token-2");
});
