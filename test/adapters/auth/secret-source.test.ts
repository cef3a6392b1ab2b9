import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { createSecretSource } from "../../../src/adapters/auth/secret-source.js";
import { scratchProfile } from "./profile.js";

const { signal } = new AbortController();

/** Signed in to OpenAI with a token of the given lifetime. Later ones last an hour. */
async function signedIn(lifetimeSecs) {
  const profile = await scratchProfile({ reply: { expires_in: lifetimeSecs } });
  await profile.auth("login openai");
  profile.server.behaviour.reply = {};
  return { ...profile, secrets: createSecretSource(profile.services) };
}

test("a key and a fresh token are used as they are", async () => {
  const { auth, secrets, server } = await signedIn(3600);
  await auth("login google", "sk-dummy");
  expect((await secrets.current("google", signal)).value).toEqual({ kind: "api-key", value: "sk-dummy" });
  expect((await secrets.current("openai", signal)).value).toEqual({ kind: "oauth", value: server.accessTokens[0] });
  expect(await secrets.current("constructor", signal)).toEqual({ ok: true, value: undefined });
  expect([await secrets.has("openai"), await secrets.has("kimi")]).toEqual([true, false]);
});

test("processes that find one token expiring refresh it once", async () => {
  const { server, path } = await signedIn(30);
  const script = `
    import { createCredentialStore } from "./src/adapters/stores/credential-store.ts";
    import { createSecretSource } from "./src/adapters/auth/secret-source.ts";
    import { createFetch } from "./src/adapters/base/http/fetch.ts";
    const store = createCredentialStore(process.argv[1]);
    const source = createSecretSource({ store, fetch: async () => createFetch({}) });
    const secrets = await Promise.all([1, 2].map(() => source.current("openai", new AbortController().signal)));
    console.log(secrets.map((secret) => secret.value.value).join(" "));`;
  const run = () =>
    promisify(execFile)(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script, path]);
  const outputs = await Promise.all([run(), run(), run()]);
  expect(outputs.flatMap(({ stdout }) => stdout.trim().split(" "))).toEqual(Array(6).fill(server.accessTokens[1]));
  expect(server.tokenRequests).toHaveLength(2);
});

test("a failed refresh matters only once the token has expired", async () => {
  const [lasting, expired] = [await signedIn(59), await signedIn(0)];
  lasting.server.revokeAll();
  expired.server.revokeAll();
  expect((await lasting.secrets.current("openai", signal)).value.value).toBe(lasting.server.accessTokens[0]);
  expect((await expired.secrets.current("openai", signal)).error).toContain("indusagi auth login openai");
});

test("stopping in mid-refresh returns at once, and doesn't lose the rotated token", async () => {
  const { secrets, server } = await signedIn(0);
  const controller = new AbortController();
  const stopped = secrets.current("openai", controller.signal);
  server.behaviour.beforeReply = () => {
    controller.abort();
    return stopped;
  };
  expect((await stopped).ok).toBe(false);
  expect((await secrets.current("openai", signal)).value.value).toBe(server.accessTokens[1]);
  expect(server.tokenRequests).toHaveLength(2);
});
