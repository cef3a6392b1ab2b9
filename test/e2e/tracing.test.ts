import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { startSite } from "../adapters/web/site.js";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { startCollector } from "../support/spans.js";
import { DONE, run } from "../support/team.js";

const SUCCESS = { code: 0, stdout: "done\n" };
const keysFor = (model) => ({ ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: "dummy" });

async function ask(env, { script = [DONE], command = "indusagi", ...options } = {}) {
  const model = await modelServer(script);
  const line = ["--permissions", "full", ...(command === "agent" ? ["go"] : ["-p", "go"])];
  return { model, ...(await runCli(command, line, { env: { ...keysFor(model), ...env }, ...options })) };
}

it.each(["indusagi", "agent"])("%s exports its spans before it exits", async (command) => {
  const collector = await startCollector();
  expect(await ask(collector.env, { command, script: [run("true"), DONE] })).toMatchObject(SUCCESS);
  expect(collector.paths()).toEqual([
    "invoke_agent lead",
    expect.stringMatching(/^invoke_agent lead > chat claude-/),
    expect.stringMatching(/^invoke_agent lead > chat claude-/),
    "invoke_agent lead > execute_tool run_command",
  ]);
  expect(collector.resources()[0].resource.attributes).toContainEqual({
    key: "service.name",
    value: { stringValue: command },
  });
});

it("sends protobuf by default, to the traces' own endpoint, under the given service name", async () => {
  const { url, requests } = await startCollector();
  await ask({ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/mine`, OTEL_SERVICE_NAME: "nightly-fixer" });
  expect(requests).toMatchObject([{ url: "/mine", headers: { "content-type": "application/x-protobuf" } }]);
  expect(requests[0].body).toMatch(/nightly-fixer.*invoke_agent lead/s);
});

it("gives the headers to the collector, and to neither commands nor the model", async () => {
  const collector = await startCollector();
  const token = "t5Hq8Wz2Kc7Xn4Jd9Fs3";
  const cwd = scratchFolder({ "notes.txt": `the collector takes ${token}` });
  const env = { ...collector.env, OTEL_EXPORTER_OTLP_HEADERS: `x-team=a,authorization=Bearer%20${token}` };
  const { model } = await ask(env, { cwd, script: [run("env; cat notes.txt"), DONE] });
  expect(collector.requests[0]).toMatchObject({ url: "/v1/traces", headers: { authorization: `Bearer ${token}` } });
  const [shown] = model.requests[1].results;
  expect(shown).toMatch(/OTEL_EXPORTER_OTLP_ENDPOINT.*the collector takes/s);
  expect(shown).not.toMatch(new RegExp(`HEADERS|${token}`));
});

it("exports through the proxy", async () => {
  const [proxy, collector] = await Promise.all([startCollector(), startCollector()]);
  const model = await modelServer([DONE]);
  await ask({ ...collector.env, ...keysFor(model), HTTP_PROXY: proxy.url, NO_PROXY: new URL(model.url).host });
  expect(proxy.requests.map(({ url }) => url)).toEqual([`${collector.url}/v1/traces`]);
});

it.each([
  ["the SDK is disabled", { OTEL_SDK_DISABLED: "TRUE" }],
  ["the exporter is none", { OTEL_TRACES_EXPORTER: "none" }],
  ["only the project names an endpoint", { OTEL_EXPORTER_OTLP_ENDPOINT: "" }],
])("loads and sends nothing when %s", async (_case, env) => {
  const collector = await startCollector();
  const home = scratchFolder();
  const cwd = scratchFolder({
    ".env": `OTEL_EXPORTER_OTLP_ENDPOINT=${collector.url}`,
    ".claude/settings.json": JSON.stringify({ env: collector.env }),
  });
  expect(await ask({ ...collector.env, ...env }, { home, cwd })).toMatchObject(SUCCESS);
  expect(collector.requests).toEqual([]);
  // The launcher caches each bundle that it has loaded.
  const loaded = readdirSync(join(home, ".indusagi/code-cache"), { recursive: true }).join();
  expect(loaded).toContain("app-main");
  expect(loaded).not.toContain("telemetry");
});

it.each([
  ["never answers", () => startSite(() => {}), "within 2 s"],
  ["hangs up", () => startSite((_request, response) => response.destroy()), ""],
  ["refuses the credential", () => startCollector(401), "Unauthorized"],
])("succeeds, with a warning, when the collector %s", async (_case, start, reason) => {
  const { url } = await start();
  const stderr = expect.stringMatching(new RegExp(`can't send spans to ${new URL(url).host}: .*${reason}`));
  expect(await ask({ OTEL_EXPORTER_OTLP_ENDPOINT: url })).toMatchObject({ ...SUCCESS, stderr });
});

it.each([
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, "http/protobuf or http/json, not grpc"],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: "not a URL" }, "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL"],
])("says what is wrong with %j, and runs without export", async (env, problem) => {
  const collector = await startCollector();
  expect(await ask({ ...collector.env, ...env })).toMatchObject({
    ...SUCCESS,
    stderr: expect.stringContaining(problem),
  });
  expect(collector.requests).toEqual([]);
});

it("exports a run that a signal stopped", async () => {
  const collector = await startCollector();
  const model = await startSite(() => {});
  const { child, ended } = startCli("indusagi", ["-p", "go"], {
    input: "",
    env: { ...keysFor(model), ...collector.env },
  });
  await vi.waitFor(() => expect(model.requests).not.toEqual([]), { timeout: 20_000 });
  child.kill("SIGTERM");
  expect((await ended).code).toBe(143);
  expect(collector.paths()).toEqual(["invoke_agent lead", expect.stringContaining("lead > chat")]);
});
