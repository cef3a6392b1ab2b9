import { createFetch } from "../../src/adapters/base/http/fetch.js";
import { findCard, knownCards } from "../../src/adapters/models/lookup.js";
import { providerTable, routeFor } from "../../src/adapters/models/providers.js";
import type { ModelCard } from "../../src/ports/model.js";
import type { Protocol } from "../../src/ports/settings.js";
import { check } from "../bench/harness/job.js";

export interface Endpoint {
  card: ModelCard;
  protocol: Protocol;
  /** Ends with the API's version in every protocol, so that `/messages` or `/chat/completions` follows it. */
  url: string;
  key?: string;
  headers: Record<string, string>;
}

export const fetchUpstream = createFetch(process.env);

/** A provider's key is never sent to `baseUrl`, which gets only the key that `keyEnv` names. */
export function findEndpoint({ model, baseUrl, protocol, keyEnv }, env): Endpoint {
  const settings = baseUrl ? { local: { baseUrl, protocol } } : {};
  const rows = providerTable(settings, env);
  const providers = rows.map(({ id }) => id);
  const found = findCard(baseUrl ? `local/${model}` : model, knownCards(), providers);
  check(found.ok, found.error);
  const card = found.value;
  const row = rows.find(({ id }) => id === card.provider);
  check(row && !row.cloud, `The eval can't use ${card.provider}. It needs a provider that takes a plain API key.`);
  const route = routeFor(row, card.id);
  check(route.baseUrl, `Set ${route.urlVariable}.`);
  const variables = keyEnv ? [keyEnv] : route.keyVariables;
  const key = variables.map((name) => env[name]?.trim()).find(Boolean);
  check(key || (route.keyless && !keyEnv), `Set ${variables.join(" or ")}.`);
  const base = route.baseUrl.replace(/\/+$/, "");
  const url = route.protocol === "anthropic" ? base.replace(/(\/v1)?$/, "/v1") : base;
  return { card, protocol: route.protocol, url, key, headers: { ...route.headers } };
}

/** Asks with an empty request, which costs nothing: a server that has the path refuses the body instead. */
export async function speaksMessages({ protocol, url, key }: Endpoint) {
  if (protocol === "anthropic" || protocol === "gemini") return protocol === "anthropic";
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const signal = AbortSignal.timeout(30_000);
  const response = await fetchUpstream(`${url}/messages`, { method: "POST", headers, body: "{}", signal });
  await response.text();
  return [400, 422, 500].includes(response.status);
}

/** A key too short to be a secret is left alone, since it would match ordinary words. */
export function withoutKey(text: string, { key }: Endpoint) {
  return key?.length >= 8 ? text.replaceAll(key, "[key]") : text;
}
