import { modelName } from "../../domain/conversation/usage.js";
import { once } from "../../domain/once.js";
import { fail, ok } from "../../domain/result.js";
import type { ModelCard, ModelDirectory, ModelGateway } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { LearnedCompat, Settings } from "../../ports/settings.js";
import type { Fetch } from "../base/http/fetch.js";
import { type CredentialSources, createAuthorizer } from "./credentials.js";
import { findCard, knownCards, SCRIPTED } from "./lookup.js";
import { type Connect, ProviderGateway } from "./provider-gateway.js";
import { providerTable, routeFor } from "./providers.js";
import { scriptedGateway } from "./scripted/scripted-model.js";

export interface ModelDirectoryOptions extends CredentialSources {
  readonly providers?: Settings["providers"];
  /** Called on the first request. */
  readonly fetch: () => Promise<Fetch>;
  /** Reads the JSON for a `scripted/<file.json>` id. */
  readonly loadScript?: (path: string) => Promise<Result<unknown>>;
  /** Persists the compat settings learned from providers' errors. */
  readonly learned?: LearnedCompat;
}

export function createModelDirectory(options: ModelDirectoryOptions): ModelDirectory {
  const { loadScript = async () => fail("scripted models can't be read from files here") } = options;
  const rows = new Map(providerTable(options.providers, options.env).map((row) => [row.id, row]));
  const cards = knownCards(options.providers);
  const authorizer = createAuthorizer(options);
  const loadFetch = once(options.fetch);
  /** One gateway for each initial card, so that all users of a model share what its gateway has learned. */
  const gateways = new Map<string, ModelGateway>();

  function open(card: ModelCard): ModelGateway {
    if (card.provider === SCRIPTED) return scriptedGateway(card, () => loadScript(card.id));
    const row = rows.get(card.provider);
    if (!row) {
      const message = `unknown provider "${card.provider}". Declare it under "providers" in the settings`;
      return { card, origin: modelName(card), invoke: async () => fail({ kind: "fatal", message }) };
    }
    const route = routeFor(row, card.id);
    const connect: Connect = async (signal) => {
      const fetch = await loadFetch();
      const access = await authorizer.authorize(route, fetch, signal);
      return access.ok ? ok({ fetch, access: access.value }) : access;
    };
    const key = JSON.stringify(card);
    const gateway = gateways.get(key) ?? new ProviderGateway(card, route, connect, options.learned, loadFetch);
    gateways.set(key, gateway);
    return gateway;
  }

  return {
    cards: () => cards,
    find: (name) => findCard(name, cards, [...rows.keys()]),
    async isUsable(provider) {
      const row = rows.get(provider);
      return row ? authorizer.hasCredential(row) : provider === SCRIPTED;
    },
    open,
  };
}
