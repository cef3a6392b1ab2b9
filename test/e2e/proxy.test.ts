import { request } from "node:http";
import { join } from "node:path";
import { expect, it } from "vitest";
import { hostedEverything } from "../adapters/mcp/servers.js";
import { siteWith, startSite } from "../adapters/web/site.js";
import { modelServer, runCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

const jsonSite = (body) => siteWith(JSON.stringify(body), { "content-type": "application/json" });

async function startProxy() {
  const { url, requests } = await startSite(({ url, method, headers, body }, response) => {
    const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request(url, { method, headers, agent: false }, forward)
      .on("error", () => response.destroy())
      .end(body);
  });
  return { host: new URL(url).host, origins: () => new Set(requests.map(({ url }) => new URL(url).origin)) };
}

it.each([
  ["passes the proxy", ""],
  ["passes it by with NO_PROXY", "example.com, 127.0.0.1"],
])("the traffic of a model, a refresh, an MCP server and both web tools %s", async (_case, NO_PROXY) => {
  const [proxy, mcp, page, search, tokens] = await Promise.all([
    startProxy(),
    hostedEverything("streamableHttp"),
    siteWith("<p>page"),
    jsonSite({ results: [{ title: "found", url: "https://example.com/" }] }),
    jsonSite({ access_token: "dummy-fresh-token" }),
  ]);
  const calls = [
    { name: "hub__echo", input: { message: "hi" } },
    { name: "web_fetch", input: { url: page.url } },
    { name: "web_search", input: { query: "a" } },
  ];
  const model = await modelServer([{ calls }, { text: "done" }]);
  const expired = { accessToken: "old", refreshToken: "dummy", expiresAt: 1, clientId: "mine", tokenUrl: tokens.url };
  const settings = { mcpServers: [{ id: "hub", url: mcp.url }], webSearch: { backend: "searxng", url: search.url } };
  const profile = scratchFolder({
    "auth.json": JSON.stringify({ anthropic: expired }),
    "settings.json": JSON.stringify(settings),
  });
  const env = { INDUSAGI_HOME: profile, ANTHROPIC_BASE_URL: model.url, HTTP_PROXY: proxy.host, NO_PROXY };

  const ended = await runCli("indusagi", ["--permissions", "full", "-p", "go"], { env });
  expect(ended).toEqual({ code: 0, signal: null, stdout: "done\n", stderr: "" });
  expect(model.requests[1].results).toEqual(["Echo: hi", "page", expect.stringContaining("found")]);
  const origins = [model, tokens, mcp, page, search].map(({ url }) => new URL(url).origin);
  expect(proxy.origins()).toEqual(new Set(NO_PROXY ? [] : origins));
});

it("Google's own library signs in through a proxy given as host:port", async () => {
  const [proxy, model, tokens] = await Promise.all([
    startProxy(),
    modelServer([{ text: "done" }]),
    jsonSite({ access_token: "dummy-google-token", expires_in: 3600 }),
  ]);
  const account = {
    type: "external_account",
    audience: "dummy",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: tokens.url,
    credential_source: { file: join(scratchFolder({ token: "dummy" }), "token") },
  };
  const profile = scratchFolder({
    "key.json": JSON.stringify(account),
    "settings.json": JSON.stringify({ providers: { "google-vertex": { baseUrl: model.url } } }),
  });
  const google = { GOOGLE_APPLICATION_CREDENTIALS: join(profile, "key.json"), GOOGLE_CLOUD_PROJECT: "p1" };
  const env = { ...google, INDUSAGI_HOME: profile, HTTP_PROXY: proxy.host };

  const ended = await runCli("indusagi", ["-m", "google-vertex/gemini-4-neon", "-p", "go"], { env });
  expect(ended).toEqual({ code: 0, signal: null, stdout: "done\n", stderr: "" });
  expect(proxy.origins()).toEqual(new Set([tokens.url, model.url]));
});

it("a proxy's refusal isn't blamed on the provider alone", async () => {
  const [proxy, model] = await Promise.all([siteWith("", {}, 407), modelServer([])]);
  const ended = await runCli("agent", ["go"], { env: { ...model.env, HTTP_PROXY: proxy.url } });
  expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining("your proxy") });
});
