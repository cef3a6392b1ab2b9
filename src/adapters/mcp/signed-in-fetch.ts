import { extractWWWAuthenticateParams, refreshAuthorization } from "@modelcontextprotocol/sdk/client/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { fail, ok } from "../../domain/result.js";
import type { CredentialStore, StoredCredential } from "../../ports/credentials.js";
import type { Retryable } from "../../ports/result.js";
import { isTransientNetworkFault, isTransientStatus } from "../base/http/transient.js";
import { errorMessageOf } from "./error-message.js";
import { withRepairedReplies } from "./oauth-replies.js";
import { credentialKey, type StoredSignIn, signInFor, tokenFields } from "./stored-sign-in.js";

const EXPIRY_MARGIN_MS = 30_000;
const REFRESH_TIMEOUT_MS = 15_000;

interface SignedInFetchOptions {
  readonly id: string;
  readonly url: URL;
  readonly fetch: FetchLike;
  readonly credentials: CredentialStore;
  readonly mask: SecretMask;
}

/** A failure that signing in would fix. */
export class SignInNeeded extends Error {
  constructor(id: string, cause: string) {
    super(`${cause}; run \`indusagi auth login ${credentialKey(id)}\``);
  }
}

/**
 * Adds a server's stored token to requests, and refreshes it. The SDK's transports would refresh outside the store's
 * lock, where two processes spend one single-use token, and would register a new client in the middle of a run.
 */
export function signedInFetch({ id, url, fetch, credentials, mask }: SignedInFetchOptions): FetchLike {
  const key = credentialKey(id);
  let current: Promise<StoredSignIn | undefined> | undefined;

  function readAndMask(stored: StoredCredential | undefined): StoredSignIn | undefined {
    const signIn = signInFor(url, stored);
    for (const secret of [signIn?.accessToken, signIn?.refreshToken, signIn?.client.client_secret]) mask.add(secret);
    return signIn;
  }

  async function load(): Promise<StoredSignIn | undefined> {
    const all = await credentials.readAll();
    return readAndMask(all.ok ? all.value[key] : undefined);
  }

  async function change(edit: (signIn: StoredSignIn) => Promise<Retryable<StoredSignIn>>) {
    let edited: Retryable<StoredSignIn> | undefined;
    const updated = await credentials.update(key, async (stored) => {
      const signIn = signInFor(url, stored);
      edited = signIn ? await edit(signIn) : fail("its sign-in was removed");
      return edited;
    });
    if (!updated.ok)
      throw edited?.isTransient ? new Error(`${updated.error}; try again`) : new SignInNeeded(id, updated.error);
    const signIn = readAndMask(updated.value);
    current = Promise.resolve(signIn);
    return signIn;
  }

  /** Refreshes under the store's lock, unless another request or process already has. */
  const renew = (stale: StoredSignIn) =>
    change(async (latest) => (latest.accessToken === stale.accessToken ? refreshed(latest, fetch) : ok(latest)));

  return async (target, init) => {
    const send = (signIn: StoredSignIn | undefined) => {
      const headers = new Headers(init?.headers);
      if (signIn) headers.set("authorization", `Bearer ${signIn.accessToken}`);
      return fetch(target, { ...init, headers });
    };

    current ??= load();
    let signIn = await current;
    if (signIn?.refreshToken && (signIn.expiresAt ?? Infinity) < Date.now() + EXPIRY_MARGIN_MS) {
      signIn = await renew(signIn);
    }
    let response = await send(signIn);
    if (signIn && (response.status === 401 || lacksScope(response))) {
      const latest = response.status === 401 ? await renew(signIn) : await load();
      if (latest?.accessToken !== signIn.accessToken) {
        await response.body?.cancel();
        current = Promise.resolve(latest);
        response = await send(latest);
      }
    }
    if (response.status !== 401 && !lacksScope(response)) return response;

    await response.body?.cancel();
    current = undefined;
    if (response.status === 401) throw new SignInNeeded(id, "it needs you to sign in");
    const { scope } = extractWWWAuthenticateParams(response);
    if (signIn) await change(async (latest) => ok({ ...latest, wantedScope: scope }));
    throw new SignInNeeded(id, "it needs more rights than you gave it");
  };
}

function lacksScope(response: Response): boolean {
  return response.status === 403 && extractWWWAuthenticateParams(response).error === "insufficient_scope";
}

async function refreshed(signIn: StoredSignIn, fetch: FetchLike): Promise<Retryable<StoredSignIn>> {
  const { refreshToken, client, discovery } = signIn;
  if (!refreshToken) return fail("its sign-in has expired");
  // The SDK's errors don't carry the status.
  let status: number | undefined;
  const fetchFn: FetchLike = async (target, init) => {
    const response = await fetch(target, { ...init, signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) });
    status = response.status;
    return response;
  };
  try {
    const tokens = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      resource: discovery.resourceMetadata?.resource,
      clientInformation: client,
      refreshToken,
      fetchFn: withRepairedReplies(fetchFn),
    });
    return ok({ ...signIn, ...tokenFields(tokens) });
  } catch (error) {
    const cause = errorMessageOf(error) || "refused";
    const isTransient = status === undefined ? isTransientNetworkFault(cause) : isTransientStatus(status);
    return { ...fail(`its sign-in could not be renewed (${cause})`), isTransient };
  }
}
