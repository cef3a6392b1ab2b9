// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings name variables this way
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { signInToMcp } from "../../../src/adapters/mcp/sign-in.js";
import { createCredentialStore } from "../../../src/adapters/stores/credential-store.js";
import { MASK } from "../../../src/domain/permissions/secret-mask.js";
import { scratchFolder } from "../../support/scratch.js";
import { siteWith, startSite } from "../web/site.js";
import { startHostedServer } from "./hosted-server.js";
import { readyFleet, stub } from "./servers.js";
import { statelessHandler } from "./stateless-host.js";

const DONE = { output: "done" };

async function beforeSignIn(options = {}) {
  const host = await startHostedServer(options);
  const folder = scratchFolder();
  const credentials = createCredentialStore(join(folder, "auth.json"));
  const server = { id: "hub", url: host.url };
  function signIn(browse = host.approve, target = server) {
    const printed = [];
    const ask = async () => browse(printed.find((line) => line.startsWith("http")));
    const io = { print: (line) => printed.push(line), warn() {}, ask };
    return signInToMcp({ server: target, io, credentials, fetch: createFetch({}), env: {} });
  }
  return { host, folder, credentials, server, signIn, connect: () => readyFleet([server], { folder }) };
}

async function signedIn(options = {}) {
  const stage = await beforeSignIn(options);
  expect(await stage.signIn()).toEqual({ ok: true });
  return stage;
}

describe("a hosted server", () => {
  it("gets its headers with variables filled in, and a goodbye", async () => {
    const host = await startHostedServer({ open: true });
    const server = { id: "hub", url: host.url, headers: { Authorization: "Bearer ${HUB}" } };
    const { toolBox, call, mask } = await readyFleet([server], { env: { HUB: "dummy-header-value-0123" } });
    expect(await call("hub__act")).toEqual(DONE);
    await toolBox.close();
    for (const { headers } of host.requests) expect(headers.authorization).toBe("Bearer dummy-header-value-0123");
    expect(host.requests.map(({ method }) => method)).toContain("DELETE");
    expect(mask.apply("dummy-header-value-0123")).toBe(MASK);
  });

  it("gets a new session when it has forgotten ours, and runs each call once", async () => {
    const host = await startHostedServer({ open: true });
    const { call, notices } = await readyFleet([{ id: "hub", url: host.url }]);
    host.state.session = "second";
    expect(await Promise.all([call("hub__act"), call("hub__act")])).toEqual([DONE, DONE]);
    expect(host.state.calls).toBe(2);
    expect(notices).toEqual([]);
  });

  it("is reported with its status when the address is wrong", async () => {
    const { notices } = await readyFleet([{ id: "hub", url: (await siteWith("Not here", {}, 404)).url }]);
    expect(notices).toEqual([expect.stringMatching(/HTTP 404.*Not here/)]);
  });

  it("is reported in plain words when its answer isn't MCP", async () => {
    const site = await siteWith('{"hello":"world"}', { "content-type": "application/json" });
    const { notices } = await readyFleet([{ id: "hub", url: site.url }]);
    expect(notices).toEqual([expect.stringMatching(/reply doesn't have the form that the protocol requires$/)]);
  });

  it("is hung up on at the deadline", async () => {
    const site = await startSite(() => {});
    const { toolBox } = await readyFleet([{ id: "hub", url: site.url, timeoutSecs: 0.3 }]);
    expect(toolBox.status()[0].state).toBe("failed");
    await Promise.all(site.requests.map(({ closed }) => closed));
  });

  it("names the sign-in command, and registers nothing by itself", async () => {
    const host = await startHostedServer();
    const { toolBox, notices } = await readyFleet([{ id: "hub", url: host.url }]);
    expect(toolBox.status()[0].state).toBe("needs sign-in");
    expect(notices).toEqual([expect.stringContaining("indusagi auth login mcp:hub")]);
    expect(host.requests.map(({ url }) => url)).toEqual(["/mcp"]);
  });
});

describe("a sign-in", () => {
  it("is used by later runs, with its tokens masked", async () => {
    const { host, connect } = await signedIn();
    const { call, mask } = await connect();
    expect(await call("hub__act")).toEqual(DONE);
    expect(mask.apply(`${host.state.accessToken} ${host.state.refreshToken}`)).toBe(`${MASK} ${MASK}`);
  });

  it("never goes to another server that has the same id", async () => {
    const { folder } = await signedIn();
    const other = await startHostedServer();
    await readyFleet([{ id: "hub", url: other.url }], { folder });
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it("doesn't follow a redirect to another server", async () => {
    const other = await siteWith("");
    const site = await siteWith("", { location: other.url }, 307);
    const { notices } = await readyFleet([{ id: "hub", url: site.url, headers: { "x-api-key": "dummy" } }]);
    expect(notices).toEqual([expect.stringContaining("not followed")]);
    expect(other.requests).toEqual([]);
  });

  it("is refreshed once when two runs find it about to expire", async () => {
    const { host, connect } = await signedIn({ expiresIn: 1 });
    for (const { call } of await Promise.all([connect(), connect()])) expect(await call("hub__act")).toEqual(DONE);
    expect(host.state.issued).toBe(2);
  });

  it("is refreshed when the server refuses it mid-run", async () => {
    const { host, connect, credentials } = await signedIn();
    const { call } = await connect();
    host.state.accessToken = "revoked";
    expect(await Promise.all([call("hub__act"), call("hub__act")])).toEqual([DONE, DONE]);
    expect((await credentials.readAll()).value["mcp:hub"].refreshToken).toBe("dummy-refresh-token-2");
  });

  it("asks for a new one when the refresh is refused, and then picks it up", async () => {
    const { host, connect, signIn } = await signedIn();
    const { call } = await connect();
    Object.assign(host.state, { accessToken: "revoked", refreshToken: "revoked" });
    expect((await call("hub__act")).output).toContain("indusagi auth login mcp:hub");
    await signIn();
    expect(await call("hub__act")).toEqual(DONE);
  });

  it("isn't asked for again because of an outage during a refresh", async () => {
    const { host, connect } = await signedIn();
    const { call } = await connect();
    Object.assign(host.state, { accessToken: "revoked", isDown: true });
    expect((await call("hub__act")).output).toMatch(/could not be renewed.*try again$/);
    host.state.isDown = false;
    expect(await call("hub__act")).toEqual(DONE);
  });

  it("works with a 2026-07-28 server, through a refresh and a refusal", async () => {
    const { host, connect } = await signedIn({ answer: statelessHandler(scratchFolder()).answer });
    const { call } = await connect();
    host.state.accessToken = "revoked";
    expect(await call("hub__act")).toEqual({ output: "act" });
    Object.assign(host.state, { accessToken: "revoked", refreshToken: "revoked" });
    expect((await call("hub__act")).output).toContain("indusagi auth login mcp:hub");
  });

  it("asks for the scope that a server names only to a 2026-07-28 request", async () => {
    const { answer } = statelessHandler(scratchFolder());
    const site = await startSite((request, response) => {
      if (request.url === "/register") return response.end('{"client_id":"client"}');
      if (request.url !== "/mcp") return response.writeHead(404).end();
      if (!request.headers["mcp-method"]) return answer(request, response);
      response.writeHead(401, { "www-authenticate": 'Bearer scope="notes"' }).end();
    });
    const { signIn } = await beforeSignIn();
    const pages = [];
    await signIn((page) => pages.push(page) && "", { id: "hub", url: `${site.url}/mcp` });
    expect(new URL(pages[0]).searchParams.get("scope")).toBe("notes");
  });

  it("registers as a native app", async () => {
    const { host } = await signedIn();
    const registration = host.requests.find(({ url }) => url === "/register");
    expect(JSON.parse(registration.body).application_type).toBe("native");
  });

  it("survives a later attempt that fails", async () => {
    const { host, credentials, signIn } = await signedIn();
    const before = await credentials.readAll();
    expect((await signIn((address) => `${host.approve(address)}x`)).error).toContain("state");
    expect((await signIn(host.approve, stub({}, "hub"))).error).toContain("local server");
    expect(await credentials.readAll()).toEqual(before);
  });
});

describe("a sign-in service's replies", () => {
  const RESOURCE = "/.well-known/oauth-protected-resource/mcp";
  const OAUTH = "/.well-known/oauth-authorization-server";
  const OPENID = "/.well-known/openid-configuration";
  const adding =
    (fields) =>
    ([status, body]) => [status, { ...body, ...fields }];
  const metadata = (fields) => (_usual, issuer) => {
    const endpoints = { authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token` };
    return [200, { issuer, ...endpoints, registration_endpoint: `${issuer}/register`, jwks_uri: issuer, ...fields }];
  };

  it.each([
    ["a null scope", { "/token": adding({ scope: null }) }],
    ["other nulls in a token", { "/token": adding({ id_token: null, token_type: null, error: null }) }],
    ["a list of scopes", { "/token": adding({ scope: ["read", "write"] }) }],
    ["nulls in a registration", { "/register": adding({ client_secret: null, redirect_uris: null, scope: null }) }],
    ["blanks and quoted numbers", { "/register": adding({ client_uri: "", client_id_issued_at: "1700000000" }) }],
    ["nulls in the resource's metadata", { [RESOURCE]: adding({ resource_name: null, scopes_supported: [null] }) }],
    ["nulls in OAuth metadata", { [OAUTH]: metadata({ revocation_endpoint: null, scopes_supported: null }) }],
    ["nulls in OpenID metadata", { [OPENID]: metadata({ userinfo_endpoint: null, subject_types_supported: null }) }],
  ])("may hold %s, at sign-in and at a refresh", async (_case, replies) => {
    const { host, connect } = await signedIn({ replies, expiresIn: 1 });
    expect(await (await connect()).call("hub__act")).toEqual(DONE);
    expect(host.state.issued).toBe(2);
  });

  it.each([
    ["its own issuer", {}, (own) => own, undefined],
    ["another issuer", {}, () => "https://other.invalid", /issued by https:..other.invalid/],
    [
      "an issuer that it only claims to be",
      { issuer: "https://other.invalid" },
      () => "https://other.invalid",
      /not sent/,
    ],
    ["no issuer, though it promised one", { authorization_response_iss_parameter_supported: true }, () => "", /whole/],
  ])("decide whether a code is sent, when the redirect names %s", async (_case, fields, issuerFor, refusal) => {
    const { host, signIn } = await beforeSignIn({ replies: { [OAUTH]: metadata(fields) } });
    const issuer = issuerFor(new URL(host.url).origin);
    const { error } = await signIn((page) => host.approve(page) + (issuer && `&iss=${encodeURIComponent(issuer)}`));
    expect(error).toEqual(refusal && expect.stringMatching(refusal));
    expect(host.requests.some(({ url }) => url === "/token")).toBe(!refusal);
  });

  it.each([
    ["3600", 3_600_000],
    [null, undefined],
    [0, undefined],
    ["never", undefined],
  ])("may give the lifetime as %j", async (expires_in, lifetimeMs) => {
    const { credentials } = await signedIn({ replies: { "/token": adding({ expires_in }) } });
    const { expiresAt, updatedAt } = (await credentials.readAll()).value["mcp:hub"];
    expect(expiresAt && expiresAt - updatedAt).toBe(lifetimeMs);
  });

  it.each([null, ""])("keep the old refresh token when a refresh gives %j", async (refresh_token) => {
    const replies = {};
    const { connect, credentials } = await signedIn({ replies, expiresIn: 1 });
    replies["/token"] = adding({ refresh_token });
    await connect();
    const stored = (await credentials.readAll()).value["mcp:hub"];
    expect(stored).toMatchObject({ accessToken: "dummy-access-token-2", refreshToken: "dummy-refresh-token-1" });
  });

  it.each([
    ["no token", { "/token": adding({ access_token: null }) }, /no valid access_token; report this/],
    ["no client id", { "/register": adding({ client_id: null }) }, /no valid client_id; report this/],
    ["no token endpoint", { [OAUTH]: metadata({ token_endpoint: 7 }) }, /no valid token_endpoint; report this/],
    ["no resource", { [RESOURCE]: adding({ resource: null }) }, /no valid resource; report this/],
    ["no JSON", { "/token": () => [200, "access_token=dummy-secret"] }, /token is not a JSON object; report this/],
    ["a refusal with status 200", { "/token": () => [200, { error: "bad_code" }] }, /refused the request: bad_code/],
    [
      "a null description",
      { "/token": () => [400, { error: "invalid_client", error_description: null }] },
      /HTTP 400: invalid_client/,
    ],
    ["a refusal of its own form", { "/register": () => [403, { message: "closed" }] }, /HTTP 403: closed/],
    ["an error page", { "/token": () => [502, "<html>"] }, /HTTP 502/],
  ])("are explained in plain words when they hold %s", async (_case, replies, message) => {
    const { error } = await (await beforeSignIn({ replies })).signIn();
    expect(error).toMatch(message);
    expect(error).not.toMatch(/[[{<]|dummy/);
  });

  it("are explained in plain words when a refresh is unusable", async () => {
    const replies = {};
    const { connect } = await signedIn({ replies, expiresIn: 1 });
    replies["/token"] = adding({ access_token: null });
    expect((await connect()).notices).toEqual([expect.stringMatching(/no valid access_token\); run `indusagi auth/)]);
  });
});
