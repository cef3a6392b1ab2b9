import { parseObject } from "../../domain/json.js";
import { SecretMask } from "../../domain/permissions/secret-mask.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import { oneLine } from "../../domain/text/clip.js";
import { printable } from "../../domain/text/printable.js";
import type { CredentialStore, StoredCredential } from "../../ports/credentials.js";
import type { Retryable } from "../../ports/result.js";
import type { Settings } from "../../ports/settings.js";
import type { Fetch } from "../base/http/fetch.js";
import { isTransientNetworkFault, isTransientStatus } from "../base/http/transient.js";
import { secureEndpoint } from "../base/oauth.js";
import { type OAuthClient, oauthClient } from "./oauth-clients.js";

export interface SignInServices {
  readonly store: CredentialStore;
  readonly providers: Settings["providers"];
  readonly fetch: () => Promise<Fetch>;
}

export interface Tokens {
  readonly credential: StoredCredential;
  readonly idToken?: string;
  readonly scope?: string;
}

type Grant = Readonly<Record<string, string>> & { readonly client_id: string };
type Reply = Readonly<Record<string, unknown>>;

/** Shorter than the timeout of the store's lock, for which other processes may be waiting. */
const TIMEOUT_MS = 20_000;

/** Trades a code or a refresh token for tokens. No failure quotes a secret. */
export async function requestTokens(fetch: Fetch, client: OAuthClient, grant: Grant): Promise<Retryable<Tokens>> {
  const url = secureEndpoint(client.tokenUrl);
  if (!url.ok) return url;
  const { host } = url.value;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await fetch(url.value, { method: "POST", ...encode(client, grant), redirect: "manual", signal });
    const reply = parseObject(await response.text()) ?? {};
    if (!response.ok) {
      const refusal = fail(`${host} answered ${response.status}${errorDetail(reply, grant)}`);
      return { ...refusal, isTransient: isTransientStatus(response.status) };
    }
    const accessToken = nonEmptyText(reply.access_token);
    if (!accessToken || !/^[!-~]+$/.test(accessToken)) return fail(`${host} sent no usable access token`);

    const refreshToken = nonEmptyText(reply.refresh_token) ?? grant.refresh_token;
    const lifetimeSecs = Number(reply.expires_in ?? Number.NaN);
    const updatedAt = Date.now();
    const credential = {
      accessToken,
      ...(refreshToken && { refreshToken }),
      ...(Number.isFinite(lifetimeSecs) && { expiresAt: updatedAt + Math.round(lifetimeSecs * 1000) }),
      updatedAt,
      clientId: grant.client_id,
      tokenUrl: client.tokenUrl,
    };
    return ok({ credential, idToken: nonEmptyText(reply.id_token), scope: nonEmptyText(reply.scope) });
  } catch (thrown) {
    const cause = signal.aborted ? `${host} did not answer in ${TIMEOUT_MS / 1000} seconds` : messageOf(thrown);
    return { ...fail(cause), isTransient: isTransientNetworkFault(cause) };
  }
}

/**
 * Refreshes under the store's lock, because a refresh token works only once. `isDue` is asked once the lock is
 * held, since another process may have refreshed it meanwhile.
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

export function nonEmptyText(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function encode({ encoding, headers, resource }: OAuthClient, grant: Grant) {
  const fields = { ...grant, ...(resource && { resource }) };
  const [type, body] =
    encoding === "json"
      ? ["application/json", JSON.stringify(fields)]
      : ["application/x-www-form-urlencoded", new URLSearchParams(fields).toString()];
  return { headers: { ...headers, accept: "application/json", "content-type": type }, body };
}

/** Reads both OAuth's error fields and the vendors' `{error: {message}}`. A server may quote what it was sent. */
function errorDetail({ error, error_description }: Reply, grant: Grant): string {
  const said = [error, Object(error).message, error_description].filter(nonEmptyText).join(": ");
  const mask = new SecretMask([grant.refresh_token, grant.code, grant.code_verifier]);
  return said && ` (${oneLine(mask.apply(printable(said)), 300)})`;
}
