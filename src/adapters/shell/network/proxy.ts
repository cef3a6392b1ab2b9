import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestOptions, request, type ServerResponse } from "node:http";
import { request as secureRequest } from "node:https";
import { connect, isIP, type Socket } from "node:net";
import { fail, messageOf, ok } from "../../../domain/result.js";
import type { Environment } from "../../../ports/io.js";
import type { Result } from "../../../ports/result.js";
import type { CommandOwner } from "../../../ports/shell.js";
import { bareHost, proxyFor } from "../../base/http/proxy.js";
import { leadsToThisMachine } from "./own-addresses.js";
import { sharedLookup } from "./shared-lookup.js";
import { splice } from "./splice.js";

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|::1?)$/;
/** Node's default of 250 ms an address gives up on slow links. */
const CONNECT_OPTIONS = { autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 2000, lookup: sharedLookup() };
const CLOSED_PORT = "That port is closed to commands.";
const FORBIDDEN = "Refused by the sandbox";

/**
 * An HTTP proxy that lets a connection out only if the owner permits its host. It looks up no name before that.
 * With `guardsMachine`, a closed port of the loopback is also closed at any host that leads to this machine.
 */
export function createProxy(
  env: Environment,
  owner: CommandOwner,
  isOpen: (loopbackPort: number) => boolean,
  guardsMachine = false,
) {
  /** Gives the user's own proxy, if the request must go on through that. */
  async function routeTo(url: URL): Promise<Result<URL | undefined>> {
    const host = bareHost(url.hostname);
    if (LOOPBACK.test(host)) return isOpen(portOf(url)) ? ok(undefined) : fail(CLOSED_PORT);
    const permitted = await owner.permitHost(host);
    if (!permitted.ok) return permitted;
    const isGuarded = guardsMachine && !isOpen(portOf(url));
    if (isGuarded && (await leadsToThisMachine(host, CONNECT_OPTIONS.lookup))) return fail(CLOSED_PORT);
    return ok(proxyFor(url, env));
  }

  async function tunnel(asked: IncomingMessage, client: Socket, early: Buffer): Promise<void> {
    const url = new URL(`https://${asked.url}`);
    const route = await routeTo(url);
    if (!route.ok) return refuseTunnel(client, `403 ${FORBIDDEN}`, route.error);
    const upstream = await (route.value ? connectThrough(route.value, url) : connectTo(url));
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    upstream.write(early);
    splice(client, upstream);
  }

  async function forward(asked: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(asked.url ?? "");
    const route = await routeTo(url);
    if (!route.ok) return void response.writeHead(403, FORBIDDEN).end(`${route.error}\n`);
    const kept = Object.entries(asked.headers).filter(([name]) => !/^(proxy-.*|connection|keep-alive)$/.test(name));
    const options = { method: asked.method, headers: { ...Object.fromEntries(kept), host: url.host } };
    const sent = route.value
      ? requestOfProxy(route.value, { ...options, path: url.href })
      : senderFor(url)(url, { ...options, ...CONNECT_OPTIONS, agent: false });
    response.on("close", () => sent.destroy());
    asked.pipe(sent.on("error", () => response.headersSent && response.destroy()));
    const [answer] = (await once(sent, "response")) as [IncomingMessage];
    response.writeHead(answer.statusCode ?? 502, answer.statusMessage, answer.rawHeaders);
    answer.on("error", () => response.destroy()).pipe(response);
  }

  const server = createServer({ requestTimeout: 0 }, (asked, response) => {
    forward(asked, response).catch(
      (thrown) => response.headersSent || response.writeHead(502).end(`${messageOf(thrown)}\n`),
    );
  });
  server.on("connect", (asked, client: Socket, early) => {
    tunnel(asked, client, early).catch((thrown) => refuseTunnel(client, "502 Bad Gateway", messageOf(thrown)));
  });
  return (socket: Socket): void => void server.emit("connection", socket);
}

function refuseTunnel(client: Socket, status: string, reason: string): void {
  const body = `${reason}\n`;
  client.end(`HTTP/1.1 ${status}\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close\r\n\r\n${body}`);
}

async function connectTo(url: URL): Promise<Socket> {
  const socket = connect({ host: bareHost(url.hostname), port: portOf(url), ...CONNECT_OPTIONS });
  await once(socket, "connect");
  return socket;
}

async function connectThrough(proxy: URL, url: URL): Promise<Socket> {
  const authority = `${url.hostname}:${portOf(url)}`;
  const sent = requestOfProxy(proxy, { method: "CONNECT", path: authority, headers: { host: authority } }).end();
  const [answer, socket, early] = (await once(sent, "connect")) as [IncomingMessage, Socket, Buffer];
  if (answer.statusCode !== 200) {
    socket.destroy();
    throw new Error(`your proxy at ${proxy.host} answered ${answer.statusCode}`);
  }
  if (early.length > 0) socket.unshift(early);
  return socket;
}

function requestOfProxy(proxy: URL, options: RequestOptions) {
  const login = `${decodeURIComponent(proxy.username)}:${decodeURIComponent(proxy.password)}`;
  const authorization = proxy.username && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` };
  const host = bareHost(proxy.hostname);
  const headers = { ...options.headers, ...authorization };
  // Node would otherwise take the name for TLS from the Host header, which is the target's.
  const servername = isIP(host) ? "" : host;
  return senderFor(proxy)({ ...options, host, port: portOf(proxy), headers, servername, agent: false });
}

function senderFor({ protocol }: URL): typeof secureRequest {
  return protocol === "https:" ? secureRequest : request;
}

function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "https:" ? 443 : 80));
}
