import { fail, ok } from "../../domain/result.js";
import type { ProviderSecret, SecretSource, StoredCredential } from "../../ports/credentials.js";
import type { Result } from "../../ports/result.js";
import type { SignInServices } from "./refresh.js";

/** A token is refreshed this long before it expires. */
const MARGIN_MS = 60_000;

export function createSecretSource(services: SignInServices): SecretSource {
  return {
    async has(provider) {
      const all = await services.store.readAll();
      return all.ok && all.value[provider] !== undefined;
    },

    async current(provider, signal) {
      const all = await services.store.readAll();
      if (!all.ok) return all;
      const stored = all.value[provider];
      if (!stored || !expiresWithin(stored, MARGIN_MS)) return ok(secretOf(stored));

      const { refreshCredential } = await import("./refresh.js");
      const isDue = (latest: StoredCredential) => latest.accessToken === stored.accessToken;
      const refreshed = await unlessAborted(signal, () => refreshCredential(provider, services, isDue));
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

/** Stops waiting, but lets the work finish: a refresh that is cut off would lose the rotated token. */
function unlessAborted<T>(signal: AbortSignal, work: () => Promise<Result<T>>): Promise<Result<T>> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(fail("Stopped while refreshing the sign-in."));
    if (signal.aborted) return giveUp();
    signal.addEventListener("abort", giveUp);
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", giveUp));
  });
}
