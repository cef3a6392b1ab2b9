import { modelName } from "../../domain/agent/usage.js";
import { fail, messageOf } from "../../domain/result.js";
import type { ModelCard, ModelDirectory, ModelGateway } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Protocol, Settings } from "../../ports/settings.js";
import type { Fetch } from "../http/fetch.js";
import { scriptedGateway } from "../memory/scripted-model.js";
import { type CredentialSources, createAuthorizer } from "./credentials.js";
import type { Invoke } from "./exchange.js";
import { findCard, knownCards, SCRIPTED } from "./lookup.js";
import { providerTable, routeFor } from "./providers.js";

export interface ModelDirectoryOptions extends CredentialSources {
  readonly providers?: Settings["providers"];
  /** Called on the first request. */
  readonly fetch: () => Promise<Fetch>;
  /** Reads the JSON for a `scripted/<file.json>` id. */
  readonly loadScript?: (path: string) => Promise<Result<unknown>>;
}

const PROTOCOLS: Readonly<Record<Protocol, () => Promise<{ readonly invoke: Invoke }>>> = {
  anthropic: () => import("./anthropic/invoke.js"),
  "openai-chat": () => import("./openai/invoke.js"),
  "openai-responses": () => import("./openai/invoke.js"),
  gemini: () => import("./gemini/invoke.js"),
};

export function createModelDirectory(options: ModelDirectoryOptions): ModelDirectory {
  const { loadScript = async () => fail("scripted models can't be read from files here") } = options;
  const rows = new Map(providerTable(options.providers, options.env).map((row) => [row.id, row]));
  const cards = knownCards(options.providers);
  const authorizer = createAuthorizer(options);
  let sharedFetch: Promise<Fetch> | undefined;

  function open(card: ModelCard): ModelGateway {
    if (card.provider === SCRIPTED) return scriptedGateway(card, () => loadScript(card.id));
    const row = rows.get(card.provider);
    if (!row) {
      const message = `unknown provider "${card.provider}". Declare it under "providers" in the settings`;
      return { card, origin: modelName(card), invoke: async () => fail({ kind: "fatal", message }) };
    }
    const route = routeFor(row, card.id);
    // The origin is stored with the conversation, so it leaves out a password or query in the URL.
    const endpoint = route.baseUrl.replace(/(?<=\/\/)[^/]*@|\/*(\?.*)?$/g, "");
    return {
      card,
      origin: `${modelName(card)} ${route.protocol} ${endpoint}`,
      async invoke(request, onDelta, signal) {
        try {
          sharedFetch ??= options.fetch();
          const fetch = await sharedFetch;
          const access = await authorizer.authorize(route, fetch, signal);
          signal.throwIfAborted();
          if (!access.ok) return access;
          const { invoke } = await PROTOCOLS[route.protocol]();
          return await invoke({ card, route, access: access.value, fetch, request, onDelta, signal });
        } catch (thrown) {
          return fail({ kind: signal.aborted ? "aborted" : "fatal", message: messageOf(thrown) });
        }
      },
    };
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
