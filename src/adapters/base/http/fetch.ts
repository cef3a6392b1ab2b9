import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import type { LookupFunction } from "node:net";
import minipassFetch from "minipass-fetch";
import { messageOf } from "../../../domain/result.js";
import type { Environment } from "../../../ports/io.js";
import { bareHost, proxyFor } from "./proxy.js";

export interface FetchInit {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>> | Iterable<readonly [string, string]>;
  readonly body?: string | Uint8Array | URLSearchParams | null;
  /** Also the way to give up a body that was read only in part. */
  readonly signal?: AbortSignal | null;
  readonly redirect?: "follow" | "manual" | "error";
  /** Resolves the host for a connection that no other request shares. Behind a proxy it is never called. */
  readonly lookup?: LookupFunction;
  /** False asks for an uncompressed body. */
  readonly compress?: boolean;
  /** Set if sending it twice does no harm. It is then sent again if the server had closed its kept connection. */
  readonly repeatable?: boolean;
}

export interface FetchResponse {
  readonly ok: boolean;
  readonly status: number;
  readonly statusText: string;
  /** After redirects. */
  readonly url: string;
  readonly headers: Iterable<[string, string]> & { get(name: string): string | null };
  readonly body: NodeJS.ReadableStream & AsyncIterable<Buffer>;
  text(): Promise<string>;
  json(): Promise<unknown>;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** Has no time limit of its own. Rejects with an `AbortError`, or with an error that names the underlying cause. */
export type Fetch = (url: string | URL, init?: FetchInit) => Promise<FetchResponse>;

const MAX_REDIRECTS = 20;
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
/** Any other header may be a credential, so only these follow a redirect to another origin. */
const PUBLIC_HEADERS = ["accept", "accept-language", "user-agent"];
/** The timeout closes idle sockets only. Node doesn't wait for those at exit. */
const POOLING = { keepAlive: true, timeout: 60_000 };
/**
 * How long each of a host's addresses has to answer before the next is tried. Node's own 250 ms fails a slow link, and
 * a long wait costs everyone whose first address is dead. So the wait is long only for a host that needed it.
 */
const HANDSHAKE_MS = { usual: 1500, slowHost: 20_000 };

/**
 * The one fetch for all traffic. It is built on `node:http`, because loading the global one takes longer than a whole
 * short run. Node itself adds the authorities in NODE_EXTRA_CA_CERTS.
 */
export function createFetch(env: Environment): Fetch {
  const pools = new Map<string, HttpAgent>();
  const slowHosts = new Set<string>();

  async function agentFor(url: URL, proxy: URL | undefined, lookup: LookupFunction | undefined): Promise<HttpAgent> {
    const autoSelectFamilyAttemptTimeout = HANDSHAKE_MS[slowHosts.has(url.origin) ? "slowHost" : "usual"];
    if (lookup && !proxy) return directAgent(url, { lookup, autoSelectFamilyAttemptTimeout });
    const options = { ...POOLING, autoSelectFamilyAttemptTimeout };
    const agent =
      pools.get(url.origin) ??
      (proxy ? (await import("./proxy-agent.js")).proxyAgent(proxy, url, options) : directAgent(url, options));
    pools.set(url.origin, agent);
    return agent;
  }

  async function send(url: URL, init: FetchInit): Promise<FetchResponse> {
    if (!/^https?:$/.test(url.protocol)) throw new Error(`only http and https URLs work, not ${url.protocol}`);
    const proxy = proxyFor(url, env);
    const agent = await agentFor(url, proxy, init.lookup);
    const { method, headers, body, signal, compress } = init;
    const isReused = Object.keys(agent.freeSockets).length > 0;
    const startedAt = Date.now();
    try {
      return await minipassFetch(url.href, { method, headers, body, signal, compress, agent, redirect: "manual" });
    } catch (thrown) {
      if (signal?.aborted) throw thrown;
      const { code } = thrown as NodeJS.ErrnoException;
      if (init.repeatable && isReused && (code === "ECONNRESET" || code === "EPIPE")) return send(url, init);
      // The library's own message holds the whole URL, whose query may be a secret. Its reason is empty when every
      // address of a host failed, and then nothing was sent.
      const reason = messageOf(thrown).replace(/^request to \S+ failed, reason: /, "");
      if (!reason && Date.now() - startedAt >= HANDSHAKE_MS.usual && !slowHosts.has(url.origin)) {
        slowHosts.add(url.origin);
        pools.delete(url.origin);
        return send(url, init);
      }
      const route = proxy ? `${url.host} through the proxy ${proxy.host}` : url.host;
      throw Object.assign(new Error(`could not reach ${route}: ${reason || code}`), { code });
    }
  }

  return async (target, first = {}) => {
    let url = new URL(target);
    let init = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await send(url, init);
      const location = REDIRECT_STATUSES.includes(response.status) && response.headers.get("location");
      if (!location || init.redirect === "manual") return response;
      response.body.resume();
      if (init.redirect === "error") throw new Error(`${url.host} answered with a redirect`);
      const next = new URL(location, url);
      init = redirected(init, response.status, url, next);
      url = next;
    }
    throw new Error(`${url.host} redirected more than ${MAX_REDIRECTS} times`);
  };
}

function directAgent(url: URL, options: object): HttpAgent {
  const Agent = url.protocol === "https:" ? HttpsAgent : HttpAgent;
  // The library would look up an IPv6 address with its brackets on.
  return new Agent({ ...options, host: bareHost(url.hostname) });
}

function redirected(init: FetchInit, status: number, from: URL, to: URL): FetchInit {
  const becomesGet = status === 303 || (status < 303 && init.method?.toUpperCase() === "POST");
  const isSameOrigin = from.origin === to.origin;
  if (init.body && !becomesGet && !isSameOrigin) {
    throw new Error(
      `${from.host} redirected to ${to.origin}, which was not sent the request. Use that URL if you trust it`,
    );
  }
  const headers = [...new minipassFetch.Headers(init.headers)].filter(([name]) =>
    isSameOrigin ? !(becomesGet && name.startsWith("content-")) : PUBLIC_HEADERS.includes(name),
  );
  return { ...init, headers, ...(becomesGet && { method: "GET", body: null }) };
}
