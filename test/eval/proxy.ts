import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createParser } from "eventsource-parser";
import type { Usage } from "../../src/ports/message.js";
import { type Endpoint, fetchUpstream, withoutKey } from "./endpoint.js";
import { parseObjects } from "./json-lines.js";
import { type Dialect, dialectAt } from "./protocols.js";

/** One request and its reply. It holds no headers. */
export interface Exchange {
  /** `refused` is a fault in the request, and `outage` a fault of the provider or of the account. */
  outcome: "pending" | "answered" | "abandoned" | "refused" | "outage";
  path: string;
  request: object;
  status?: number;
  error?: string;
  events?: object[];
  usage?: Usage;
  calls?: number;
  seeded?: boolean;
}

const REFUSALS = [400, 413, 422];
const MAX_OUTAGES_IN_A_ROW = 3;
const OWN_HEADERS = /^(host|connection|keep-alive|content-length|transfer-encoding|(accept|content)-encoding)$/;

export const isStep = ({ outcome }: Exchange) => outcome !== "refused" && outcome !== "outage";

/**
 * Stands between one run and the provider. It swaps the run's dummy key for the real one, holds every request to the
 * same model and limits, and records it. `signal` aborts, with "steps" or "outage", when the run must end.
 */
export async function startProxy(endpoint: Endpoint, { steps, maxTokens }, seed: number) {
  const dummyKey = `dummy-${randomUUID()}`;
  const exchanges: Exchange[] = [];
  const ending = new AbortController();
  const serving = new Set<Promise<void>>();
  let takesSeed = true;

  async function serve(incoming, response) {
    const path = incoming.url.replace(/^\/v1/, "");
    const dialect = incoming.method === "POST" && dialectAt(path.split("?")[0]);
    if (!dialect) return refuse(response, 404, "The eval passes on requests for replies only.");
    const hasKey = Object.values(incoming.headers).some((value) => String(value).includes(dummyKey));
    if (!hasKey) return refuse(response, 401, "This is not the run's key.");
    const [request] = parseObjects([Buffer.concat(await incoming.toArray()).toString()]);
    if (!request) return refuse(response, 400, "The body is not a JSON object.");
    if (exchanges.filter(isStep).length >= steps) {
      ending.abort("steps");
      return refuse(response, 400, "The run has used all its steps.");
    }
    if ("model" in request) request.model = endpoint.card.id;
    dialect.limitOutput(request, maxTokens);
    const exchange: Exchange = { outcome: "pending", path, request };
    exchanges.push(exchange);
    await relay(exchange, dialect, upstreamHeaders(incoming.headers), response);
    const outages = exchanges.slice(-MAX_OUTAGES_IN_A_ROW).filter(({ outcome }) => outcome === "outage");
    if (outages.length === MAX_OUTAGES_IN_A_ROW) ending.abort("outage");
  }

  function upstreamHeaders(headers: Record<string, string>) {
    const kept = Object.entries(headers)
      .filter(([name, value]) => !OWN_HEADERS.test(name) && (endpoint.key || !value.includes(dummyKey)))
      .map(([name, value]) => [name, String(value).replace(dummyKey, () => endpoint.key)]);
    return { ...endpoint.headers, ...Object.fromEntries(kept) };
  }

  /** A server that refuses the seed by name is asked again without it. */
  async function send(exchange: Exchange, dialect: Dialect, init) {
    exchange.seeded = takesSeed && Boolean(dialect.withSeed);
    const body = JSON.stringify(exchange.seeded ? dialect.withSeed(exchange.request, seed) : exchange.request);
    const reply = await fetchUpstream(endpoint.url + exchange.path, {
      ...init,
      method: "POST",
      body,
      repeatable: true,
    });
    const error = reply.ok ? undefined : withoutKey(await reply.text(), endpoint);
    if (!exchange.seeded || !REFUSALS.includes(reply.status) || !/\bseed\b/.test(error)) return { reply, error };
    takesSeed = false;
    return send(exchange, dialect, init);
  }

  async function relay(exchange: Exchange, dialect: Dialect, headers, response) {
    const hangUp = new AbortController();
    response.once("close", () => hangUp.abort());
    const chunks = [];
    try {
      const { reply, error } = await send(exchange, dialect, { headers, signal: hangUp.signal });
      Object.assign(exchange, { status: reply.status, error });
      response.writeHead(
        reply.status,
        Object.fromEntries([...reply.headers].filter(([name]) => !OWN_HEADERS.test(name))),
      );
      for await (const chunk of reply.ok ? reply.body : []) {
        chunks.push(chunk);
        response.write(chunk);
      }
      response.end(error);
    } catch (thrown) {
      exchange.error = thrown.message;
      response.destroy();
    }
    const events = eventsIn(Buffer.concat(chunks).toString());
    Object.assign(exchange, { events, usage: dialect.usage(events), calls: dialect.countCalls(events) });
    exchange.outcome = outcomeOf(exchange, dialect, hangUp.signal.aborted);
  }

  const server = createServer((incoming, response) => {
    serving.add(serve(incoming, response).catch(() => response.destroy()));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    dummyKey,
    exchanges,
    signal: ending.signal,
    /** Once this resolves, no exchange is pending. */
    async close() {
      await new Promise((resolve) => server.close(resolve).closeAllConnections());
      await Promise.all(serving);
    },
  };
}

function outcomeOf({ status, events }: Exchange, dialect: Dialect, agentLeft: boolean): Exchange["outcome"] {
  if (status >= 300) return REFUSALS.includes(status) ? "refused" : "outage";
  if (events.some(dialect.isLast)) return "answered";
  const hasError = events.some((event) => event.error ?? event.response?.error ?? event.type === "error");
  return agentLeft && !hasError ? "abandoned" : "outage";
}

function eventsIn(body: string) {
  const texts = [body];
  createParser({ onEvent: ({ data }) => texts.push(data) }).feed(`${body}\n\n`);
  return parseObjects(texts);
}

function refuse(response, status, message) {
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", message } }));
}
