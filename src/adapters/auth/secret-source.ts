import { unlessAborted } from "../../domain/abort.js";
import { fail, ok } from "../../domain/result.js";
import type { ProviderSecret, SecretSource, StoredCredential } from "../../ports/credentials.js";
import type { Retryable } from "../../ports/result.js";
import type { SignInServices } from "./token-endpoint.js";

/** A token is refreshed this long before it expires. */
const MARGIN_MS = 60_000;

export function createSecretSource(services: SignInServices): SecretSource {
  return {
    async has(provider) {
      const all = await services.store.readAll();
      return all.ok && all.value[provider] !== undefined;
    },

    async current(provider, signal): Promise<Retryable<ProviderSecret | undefined>> {
      const all = await services.store.readAll();
      if (!all.ok) return all;
      const stored = all.value[provider];
      if (!stored || !expiresWithin(stored, MARGIN_MS)) return ok(secretOf(stored));

      const { refreshCredential } = await import("./token-endpoint.js");
      const isDue = (latest: StoredCredential) => latest.accessToken === stored.accessToken;
      // An abort ends the wait, but not the refresh: one that is cut off would lose the rotated token.
      const refreshed = !signal.aborted && (await unlessAborted(refreshCredential(provider, services, isDue), signal));
      if (!refreshed) return fail("Stopped while refreshing the sign-in.");
      if (refreshed.ok) return ok(secretOf(refreshed.value));
      return expiresWithin(stored, 0) ? refreshed : ok(secretOf(stored));
    },
  };
}

function expiresWithin({ expiresAt = Infinity }: StoredCredential, ms: number): boolean {
  return expiresAt <= Date.now() + ms;
}

function secretOf(stored: StoredCredential | undefined): ProviderSecret | undefined {
  return stored && { kind: stored.type === "api-key" ? "api-key" : "oauth", value: stored.accessToken };
}
