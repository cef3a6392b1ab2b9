import { fail, ok } from "../../domain/result.js";
import type { CredentialStore } from "../../ports/credentials.js";
import type { Result } from "../../ports/result.js";

export async function storeApiKey(store: CredentialStore, provider: string, key: string): Promise<Result<void>> {
  const accessToken = key.trim();
  if (!accessToken) return fail("No key was entered, so nothing was stored.");
  // Anything else can't go in a header, and the error for that would print the key.
  if (!/^[!-~]+$/.test(accessToken)) return fail("An API key is one word of ASCII characters. Nothing was stored.");
  const stored = await store.update(provider, async () => ok({ accessToken, updatedAt: Date.now(), type: "api-key" }));
  return stored.ok ? ok() : stored;
}
