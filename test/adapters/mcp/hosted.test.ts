// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings name variables this way
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { createCredentialStore } from "../../../src/adapters/auth/credential-store.js";
import { createFetch } from "../../../src/adapters/http/fetch.js";
import { signInToMcp } from "../../../src/adapters/mcp/sign-in.js";
import { MASK } from "../../../src/domain/safety/secret-mask.js";
import { scratchFolder } from "../../support/scratch.js";
import { siteWith, startSite } from "../web/site.js";
import { startHostedServer } from "./hosted-server.js";
import { readyFleet, stub } from "./servers.js";

const DONE = { output: "done" };

async function signedIn(options = {}) {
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
  expect(await signIn()).toEqual({ ok: true });
  return { host, folder, credentials, server, signIn, connect: () => readyFleet([server], { folder }) };
}

describe("a hosted server", () => {
  it("gets its headers with variables filled in, and a goodbye", async () => {
    const host = await startHostedServer({ open: true });
    const server = { id: "hub", url: host.url, headers: { Authorization: "Bearer ${HUB}" } };
    const { fleet, call, mask } = await readyFleet([server], { env: { HUB: "dummy-header-value-0123" } });
    expect(await call("hub__act")).toEqual(DONE);
    await fleet.close();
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

  it("is hung up on at the deadline", async () => {
    const site = await startSite(() => {});
    const { fleet } = await readyFleet([{ id: "hub", url: site.url, timeoutSecs: 0.3 }]);
    expect(fleet.status()[0].state).toBe("failed");
    await Promise.all(site.requests.map(({ closed }) => closed));
  });

  it("names the sign-in command, and registers nothing by itself", async () => {
    const host = await startHostedServer();
    const { fleet, notices } = await readyFleet([{ id: "hub", url: host.url }]);
    expect(fleet.status()[0].state).toBe("needs sign-in");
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

  it("survives a later attempt that fails", async () => {
    const { host, credentials, signIn } = await signedIn();
    const before = await credentials.readAll();
    expect((await signIn((address) => `${host.approve(address)}x`)).error).toContain("state");
    expect((await signIn(host.approve, stub({}, "hub"))).error).toContain("local server");
    expect(await credentials.readAll()).toEqual(before);
  });
});
