import { expect, onTestFinished, test } from "vitest";
import { createSecretSource } from "../../../src/adapters/auth/secret-source.js";
import { createModelDirectory } from "../../../src/adapters/models/directory.js";
import { startModelServer } from "../../support/model-server/index.js";
import { scratchProfile } from "./profile.js";

const messages = [{ role: "user", blocks: [{ kind: "text", text: "hi" }] }];
const REQUEST = { system: "Be brief.", tools: [], messages, maxTokens: 4096, sessionId: "s" };

test.each([
  ["openai", "gpt-4o", "openai-responses"],
  ["anthropic", "sonnet", "anthropic"],
])("a call to %s refreshes the stored token, and sends the new one", async (provider, model, protocol) => {
  const { auth, services, server } = await scratchProfile({ reply: { expires_in: 0 } });
  services.providers.anthropic.oauth.clientId = "mine";
  await auth(`login ${provider}`);
  const models = await startModelServer([{ text: "hello" }]);
  onTestFinished(models.close);

  const { OPENAI_BASE_URL, ANTHROPIC_BASE_URL } = models.env;
  const env = { OPENAI_BASE_URL, ANTHROPIC_BASE_URL };
  const directory = createModelDirectory({ ...services, env, secrets: createSecretSource(services) });
  expect(await directory.isUsable(provider)).toBe(true);
  const reply = await directory
    .open(directory.find(model).value)
    .invoke(REQUEST, () => {}, new AbortController().signal);

  expect(reply).toMatchObject({ ok: true, value: { blocks: [{ text: "hello" }] } });
  expect(models.requests).toMatchObject([{ protocol, headers: { authorization: `Bearer ${server.accessTokens[1]}` } }]);
});
