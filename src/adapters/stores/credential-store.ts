import { isObject, parseJson } from "../../domain/json.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import type { CredentialStore, StoredCredential } from "../../ports/credentials.js";
import type { Result } from "../../ports/result.js";
import { withFileLock } from "../base/files/lock.js";
import { writePrivateFile } from "../base/files/private-files.js";
import { readTextFile } from "../base/files/text-file.js";

type Credentials = Record<string, StoredCredential>;

export function createCredentialStore(path: string): CredentialStore {
  const updateUnlocked: CredentialStore["update"] = async (key, change) => {
    const all = readCredentials(path);
    if (!all.ok) return all;
    const changed = await change(all.value[key]);
    if (!changed.ok || changed.value === all.value[key]) return changed;
    await writePrivateFile(path, `${JSON.stringify({ ...all.value, [key]: changed.value }, null, 2)}\n`);
    return changed;
  };

  return {
    readAll: async () => readCredentials(path),
    update: (key, change) =>
      withFileLock(path, () => updateUnlocked(key, change)).catch((thrown) =>
        fail(`${path} can't be updated: ${messageOf(thrown)}`),
      ),
  };
}

/** The JSON parser's message is never passed on, since it quotes the file. */
function readCredentials(path: string): Result<Credentials> {
  const text = readTextFile(path);
  if (!text.ok && !text.error.missing) return fail(text.error.message);
  const stored = parseJson((text.ok && text.value.trim()) || "{}");
  if (!isObject(stored) || !Object.values(stored).every(isCredential)) {
    return fail(`${path} is damaged or from a newer indusagi, and was left alone. Repair it, or move it away.`);
  }
  // Without a prototype, a provider named `constructor` has no credential.
  return ok(Object.assign(Object.create(null), stored));
}

function isCredential(value: unknown): boolean {
  if (!isObject(value)) return false;
  const { accessToken, refreshToken = "", expiresAt = 0 } = value;
  return typeof accessToken === "string" && typeof refreshToken === "string" && typeof expiresAt === "number";
}
