import { execFile } from "node:child_process";
import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { proxyFor } from "../../../src/adapters/base/http/proxy.js";
import { scratchFolder } from "../../support/scratch.js";

async function listen(server) {
  const seen = { requests: [], connections: 0 };
  server.on("request", (incoming) => seen.requests.push(incoming)).on("connection", () => seen.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return Object.assign(seen, { server, host, url: `http://${host}` });
}

const hello = (_incoming, response) => response.end("hello");
const serve = (handler = hello) => listen(createServer({ keepAliveTimeout: 600_000 }, handler));
const redirectTo = (status, location) => (incoming, response) =>
  incoming.url === "/" ? response.writeHead(status, { location }).end() : incoming.pipe(response);

async function startProxy() {
  const proxy = await serve((incoming, response) =>
    incoming.pipe(request(incoming.url, (answer) => answer.pipe(response))),
  );
  proxy.server.on("connect", (incoming, client) => {
    proxy.requests.push(incoming);
    const target = connect(incoming.url.split(":")[1], "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client
      .pipe(target)
      .pipe(client)
      .on("error", () => target.destroy());
  });
  return proxy;
}

/** A certificate for "localhost", encoded by hand because Node can't issue one. */
function selfSigned() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const der = (tag, ...parts) => {
    const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.from(body.length < 128 ? [tag, body.length] : [tag, 0x81, body.length]), body]);
  };
  const algorithm = der(0x30, der(0x06, [43, 101, 112]));
  const name = der(0x30, der(0x31, der(0x30, der(0x06, [85, 4, 3]), der(0x0c, "localhost"))));
  const validity = der(0x30, der(0x17, "200101000000Z"), der(0x17, "491231000000Z"));
  const claims = der(
    0x30,
    der(0x02, [1]),
    algorithm,
    name,
    validity,
    name,
    publicKey.export({ type: "spki", format: "der" }),
  );
  const certificate = der(0x30, claims, algorithm, der(0x03, [0], sign(null, claims, privateKey)));
  return {
    cert: new X509Certificate(certificate).toString(),
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}

test("uses one connection for many requests", async () => {
  const target = await serve();
  const fetch = createFetch({});
  for (let count = 0; count < 3; count++) expect(await (await fetch(target.url)).text()).toBe("hello");
  expect(target.connections).toBe(1);
});

test("only a repeatable request is sent again when its kept connection turns out closed", async () => {
  const used = new WeakSet();
  const target = await serve(({ socket }, response) => {
    if (used.has(socket)) socket.destroy();
    else response.end("hello");
    used.add(socket);
  });
  const fetch = createFetch({});
  const post = async (repeatable) => (await fetch(target.url, { method: "POST", body: "x", repeatable })).text();
  expect([await post(true), await post(true)]).toEqual(["hello", "hello"]);
  await expect(post(false)).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(target.requests).toHaveLength(4);
});

test("an abort ends a body that never would", async () => {
  const target = await serve((_incoming, response) => response.write("half"));
  const controller = new AbortController();
  const response = await createFetch({})(target.url, { signal: controller.signal });
  controller.abort();
  await expect(response.text()).rejects.toMatchObject({ name: "AbortError" });
});

test("a failure names its cause, and not the query", async () => {
  const target = await serve();
  await once(target.server.close(), "close");
  const error = await createFetch({})(`${target.url}/?key=secret`).catch((thrown) => thrown);
  expect(error.message).toBe(`could not reach ${target.host}: connect ECONNREFUSED ${target.host}`);
  await expect(createFetch({})("data:,hello")).rejects.toThrow("only http and https");
});

test("a custom lookup is asked for every request, even with a connection to the host at hand", async () => {
  const url = (await serve()).url.replace("127.0.0.1", "localhost");
  const fetch = createFetch({});
  await (await fetch(url)).text();
  const lookup = (_host, _options, answer) => answer(new Error("not allowed"));
  await expect(fetch(url, { lookup })).rejects.toThrow("not allowed");
});

describe("redirects", () => {
  const headers = { "X-Api-Key": "secret", authorization: "secret", accept: "text/html" };

  test("keep the request within an origin", async () => {
    const target = await serve(redirectTo(307, "/next"));
    const response = await createFetch({})(target.url, { method: "POST", headers, body: "sent" });
    expect([await response.text(), response.url]).toEqual(["sent", `${target.url}/next`]);
    expect(target.requests[1].headers["x-api-key"]).toBe("secret");
  });

  test("take no credential and no body to another origin", async () => {
    const other = await serve();
    const post = async (status) =>
      createFetch({})((await serve(redirectTo(status, other.url))).url, { method: "POST", headers, body: "secret" });
    await expect(post(307)).rejects.toThrow(`redirected to ${other.url}`);
    await post(302);
    expect(other.requests).toMatchObject([{ method: "GET", headers: { accept: "text/html" } }]);
    expect(JSON.stringify(other.requests[0].headers)).not.toContain("secret");
  });

  test("can be left to the caller, and can't loop", async () => {
    const target = await serve(redirectTo(302, "/"));
    expect((await createFetch({})(target.url, { redirect: "manual" })).status).toBe(302);
    await expect(createFetch({})(target.url)).rejects.toThrow("more than 20 times");
  });
});

describe("proxies", () => {
  test("a bare host:port is used, unless NO_PROXY exempts the target", async () => {
    const [target, proxy] = [await serve(), await startProxy()];
    for (const NO_PROXY of ["", "127.0.0.1"]) {
      expect(await (await createFetch({ HTTP_PROXY: proxy.host, NO_PROXY })(target.url)).text()).toBe("hello");
    }
    expect([proxy.requests.length, target.requests.length]).toEqual([1, 2]);
  });

  test.each([
    ["*", "https://a.example.com", true],
    ["other, .EXAMPLE.com", "https://a.example.com", true],
    ["*.example.com", "https://example.com", true],
    ["example.com", "https://badexample.com", false],
    ["example.com:443", "https://example.com", true],
    ["example.com:8443", "https://example.com", false],
    ["::1", "https://[::1]:9", true],
    ["[::1]:9", "https://[::1]:9", true],
    ["10.0.0.0/8", "https://10.1.2.3", true],
    ["10.0.0.0/8,11.0.0.0/,11.0.0.0/-1,11.0.0.0/99,,", "https://11.1.2.3", false],
  ])("no_proxy=%s exempts %s: %s", (no_proxy, url, isExempt) => {
    expect(proxyFor(new URL(url), { https_proxy: "proxy:1", no_proxy }) === undefined).toBe(isExempt);
  });

  test("a local model is reached directly", () => {
    expect(proxyFor(new URL("http://localhost:11434/v1"), { HTTP_PROXY: "proxy:1" })).toBeUndefined();
  });

  test("an unusable proxy is named without its password", () => {
    const choose = () => proxyFor(new URL("https://example.com"), { HTTPS_PROXY: "socks5://me:secret@proxy:1" });
    expect(choose).toThrow(/^HTTPS_PROXY must be an http or https proxy(?!.*secret)/);
  });

  test("https is tunnelled, trusts NODE_EXTRA_CA_CERTS alone, and leaves the process free to exit", async () => {
    const identity = selfSigned();
    const target = await listen(createTlsServer({ ...identity, keepAliveTimeout: 600_000 }, hello));
    const proxy = await startProxy();
    const url = `https://${target.host.replace("127.0.0.1", "localhost")}`;
    await expect(createFetch({})(url)).rejects.toThrow(/self.signed certificate/);

    const program = `
      const { createFetch } = await import("./src/adapters/base/http/fetch.ts");
      for (const env of [{}, process.env]) console.log(await (await createFetch(env)("${url}")).text());`;
    const NODE_EXTRA_CA_CERTS = join(scratchFolder({ "ca.pem": identity.cert }), "ca.pem");
    const env = { ...process.env, NODE_EXTRA_CA_CERTS, HTTPS_PROXY: `http://me:p%40ss@${proxy.host}` };
    const args = ["--import", "tsx", "--input-type=module", "--eval", program];
    expect((await promisify(execFile)(process.execPath, args, { env })).stdout).toBe("hello\nhello\n");
    expect(proxy.requests).toMatchObject([
      { method: "CONNECT", headers: { "proxy-authorization": `Basic ${btoa("me:p@ss")}` } },
    ]);
  });
});
