import { fail, ok } from "../../domain/result.js";
import type { CredentialStore, StoredCredential } from "../../ports/credentials.js";
import type { Retryable } from "../../ports/result.js";
import type { Settings } from "../../ports/settings.js";
import type { Fetch } from "../base/http/fetch.js";
import { oauthClient } from "./oauth-clients.js";
import { nonEmptyText, requestTokens } from "./token-endpoint.js";

export interface SignInServices {
  readonly store: CredentialStore;
  readonly providers: Settings["providers"];
  readonly fetch: () => Promise<Fetch>;
}

/**
 * Refreshes under the store's lock, because a refresh token works only once. `isDue` judges the credential as it is
 * once the lock is held, when another process may have done the work.
 */
export async function refreshCredential(
  provider: string,
  { store, providers, fetch }: SignInServices,
  isDue: (stored: StoredCredential) => boolean,
): Promise<Retryable<StoredCredential | undefined>> {
  const refuse = (cause: string) =>
    fail(`The ${provider} sign-in can't be refreshed: ${cause}. To sign in, run \`indusagi auth login ${provider}\`.`);

  let isTransient = false;
  const updated = await store.update(provider, async (stored) => {
    if (!stored) return refuse("none is stored");
    if (!isDue(stored)) return ok(stored);
    if (!stored.refreshToken) return refuse("it has no refresh token");
    const client = oauthClient(provider, providers);
    const clientId = nonEmptyText(stored.clientId) ?? client?.clientId;
    if (!client || !clientId) return refuse("its client id is unknown");

    // The token returns only to the server that issued it, whatever the settings say by now.
    const issuer = { ...client, tokenUrl: nonEmptyText(stored.tokenUrl) ?? client.tokenUrl };
    const grant = { grant_type: "refresh_token", refresh_token: stored.refreshToken, client_id: clientId };
    const tokens = await requestTokens(await fetch(), issuer, grant);
    if (tokens.ok) return ok(tokens.value.credential);
    isTransient = tokens.isTransient ?? false;
    return isTransient ? fail(`The ${provider} sign-in can't be refreshed now: ${tokens.error}`) : refuse(tokens.error);
  });
  return { ...updated, isTransient };
}
