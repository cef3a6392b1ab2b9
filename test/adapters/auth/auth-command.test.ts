import { existsSync, lstatSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchProfile } from "./profile.js";

const STORE = ".indusagi/auth.json";
const codeIn = (address) => new URL(address).searchParams.get("code");

describe("browser sign-in", () => {
  test("registers with OpenAI, stores the tokens privately, and prints none", async () => {
    const { auth, server, stored, path } = await scratchProfile();
    const runs = [await auth("login openai"), await auth("refresh openai"), await auth("status")];
    expect(runs.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect(runs[2].out).toBe("openai: valid for ~60 min, refreshable");
    expect(JSON.stringify(runs)).not.toMatch(/access-|refresh-/);
    expect(server.authorizations[0]).toMatchObject({ client_id: "dynamic_agent_client", agent_name_hint: "indusagi" });
    expect(stored().openai.accessToken).toBe(server.accessTokens[1]);
    expect(Object.keys(stored().openai).slice(0, 4)).toEqual(["accessToken", "refreshToken", "expiresAt", "updatedAt"]);
    expect(readFileSync(path, "utf8")).toBe(`${JSON.stringify(stored(), null, 2)}\n`);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test("a second sign-in reuses the issued client id and the host id", async () => {
    const { auth, server, stored } = await scratchProfile();
    await auth("login openai");
    const { clientId } = stored().openai;
    expect((await auth("login openai")).code).toBe(0);
    const [first, second] = server.authorizations;
    expect(first.ext_agent_host_id).toMatch(/^urn:uuid:/);
    expect(second).toMatchObject({ client_id: clientId, ext_agent_host_id: first.ext_agent_host_id });
    expect(second.code_challenge).not.toBe(first.code_challenge);
  });

  test.each([
    ["the address", (address) => ` ${address}#_ \r`],
    ["the bare code", codeIn],
    ["code#state", (address) => `${codeIn(address)}#${new URL(address).searchParams.get("state")}`],
  ])("Anthropic, with the user's own client id, takes %s", async (_name, paste) => {
    const { auth, services, server, stored } = await scratchProfile();
    services.providers.anthropic.oauth.clientId = "mine";
    expect((await auth("login anthropic", paste)).code).toBe(0);
    expect(stored().anthropic).toMatchObject({ accessToken: server.accessTokens[0], clientId: "mine" });
    expect(server.tokenRequests[0].headers["content-type"]).toBe("application/json");
  });

  test.each([
    ["nothing was pasted", {}, ""],
    ["state doesn't match", {}, (address) => address.replace("state=", "state=x")],
    ["state doesn't match", {}, (address) => address.replace("state=", "other=")],
    ["state doesn't match", {}, (address) => `${codeIn(address)}#other`],
    ["whole address is needed", {}, codeIn],
    ["refused (access_denied)", {}, "http://127.0.0.1/auth/callback?error=access_denied"],
    ["answered 400 (invalid_grant", {}, (address) => address.replace("code=", "code=x")],
    ["wrong nonce", { claims: { nonce: "other" } }],
    ["wrong audience", { claims: { aud: ["other"] } }],
    ["wrong issuer", { claims: { iss: "https://example.com" } }],
    ["wrong expiry", { claims: { exp: 1 } }],
    ["no readable ID token", { reply: { id_token: undefined } }],
    ["did not grant", { reply: { scope: "openid" } }],
    ["no usable access token", { reply: { access_token: "a\r\nb" } }],
  ])("stores nothing when: %s", async (cause, behaviour, paste) => {
    const { auth, path } = await scratchProfile(behaviour);
    expect(await auth("login openai", paste)).toMatchObject({ code: 1, err: expect.stringContaining(cause) });
    expect(existsSync(path)).toBe(false);
  });

  test("no code travels unencrypted", async () => {
    const { auth, services } = await scratchProfile();
    services.providers.openai.oauth.tokenUrl = "http://example.invalid/token";
    services.fetch = async () => () => expect.unreachable();
    expect((await auth("login openai")).err).toContain("use https");
  });
});

describe("refresh", () => {
  test("carries the refresh token forward when the server doesn't rotate it", async () => {
    const { auth, stored } = await scratchProfile({ rotates: false });
    await auth("login openai");
    const before = stored().openai;
    expect((await auth("refresh openai")).code).toBe(0);
    expect(stored().openai.refreshToken).toBe(before.refreshToken);
    expect(stored().openai.accessToken).not.toBe(before.accessToken);
  });

  test("goes to the server that issued the token, though the settings changed", async () => {
    const { auth, services, server } = await scratchProfile();
    await auth("login openai");
    services.providers = (await scratchProfile()).services.providers;
    expect([(await auth("refresh openai")).code, server.tokenRequests.length]).toEqual([0, 2]);
  });

  test("when refused, keeps the credential and hides the token that the server quoted", async () => {
    const { auth, server, stored } = await scratchProfile();
    await auth("login openai");
    const before = stored();
    server.revokeAll();
    const { code, err } = await auth("refresh openai");
    expect([code, stored()]).toEqual([1, before]);
    expect(err).toMatch(/invalid_grant.*indusagi auth login openai/);
    expect(err).not.toContain(before.openai.refreshToken);
  });
});

describe("API keys", () => {
  test.each(["google", "own", "anthropic", "openai --api-key"])("login %s asks for one, unechoed", async (words) => {
    const { auth, services, stored } = await scratchProfile();
    services.providers.own = { baseUrl: "http://127.0.0.1:1/v1" };
    expect(await auth(`login ${words}`, " sk-dummy\r")).toMatchObject({ code: 0, asked: [{ secret: true }] });
    const entry = { accessToken: "sk-dummy", type: "api-key", updatedAt: expect.any(Number) };
    expect(stored()).toEqual({ [words.split(" ")[0]]: entry });
  });

  test.each(["", "export KEY=sk-dummy", "sk-dummy\u200b"])("%j is no key", async (key) => {
    const { auth, path } = await scratchProfile();
    expect([(await auth("login google", key)).code, existsSync(path)]).toEqual([1, false]);
  });

  test("a variable that wins over the stored key is named", async () => {
    const { auth, services } = await scratchProfile();
    services.env.GOOGLE_API_KEY = "dummy";
    expect((await auth("login google", "sk-dummy")).out).toContain("GOOGLE_API_KEY is set");
  });
});

describe("the store", () => {
  const sample = readFileSync(join(import.meta.dirname, "samples/auth.json"), "utf8");

  test("status reads the first format", async () => {
    const { auth } = await scratchProfile({}, { [STORE]: sample });
    const lines = ["anthropic: API key", "mcp:docs: no expiry recorded, no-refresh", "openai: expired, refreshable"];
    expect((await auth("status")).out).toBe(lines.join("\n"));
    expect(await auth("status google")).toMatchObject({ code: 0, out: "google: no stored credential" });
  });

  test("logout removes one entry, through a link", async () => {
    const { auth, stored, path } = await scratchProfile({}, { [STORE]: sample });
    renameSync(path, `${path}.real`);
    symlinkSync(`${path}.real`, path);
    expect((await auth("logout openai")).code).toBe(0);
    expect([Object.keys(stored()), lstatSync(path).isSymbolicLink()]).toEqual([["anthropic", "mcp:docs"], true]);
  });

  test.each(['{"openai": sk-dummy}', "[]", '{"version": 2}'])("%s is never overwritten or quoted", async (content) => {
    const { auth, services, path } = await scratchProfile({}, { [STORE]: content });
    const run = await auth("login google", "key");
    expect(run).toMatchObject({ code: 1, asked: [], err: expect.stringContaining("left alone") });
    expect(run.err).not.toContain("sk-dummy");
    expect((await services.store.update("google", () => expect.unreachable())).ok).toBe(false);
    expect(readFileSync(path, "utf8")).toBe(content);
  });
});

test.each([
  ["", 2],
  ["help", 0],
  ["--help", 0],
  ["login -h", 0],
  ["status", 0],
  ["logout openai", 0],
  ["refresh openai", 1],
  ["sk-dummy", 2],
  ["login", 2],
  ["login mcp:", 2],
  ["login sk-dummy", 2],
  ["status constructor", 2],
  ["login openai --api-key sk-dummy", 2],
  ["login openai --api-key=sk-dummy", 2],
])("auth %s exits %i, asks nothing and repeats no argument", async (line, code) => {
  const run = await (await scratchProfile()).auth(line);
  expect(run).toMatchObject({ code, asked: [] });
  expect(run.out + run.err).toMatch(/\w/);
  expect(run.out + run.err).not.toContain("sk-dummy");
});

test("an MCP server's sign-in is handed on", async () => {
  const { auth, services } = await scratchProfile();
  services.signInToMcp = async (id) => (id === "docs" ? { ok: true } : { ok: false, error: `no ${id}` });
  expect(await auth("login mcp:docs")).toMatchObject({ code: 0, out: "Signed in to mcp:docs." });
  expect(await auth("login mcp:other")).toMatchObject({ code: 1, err: "no other" });
});
