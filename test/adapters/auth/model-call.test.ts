import { expect, onTestFinished, test } from "vitest";
import { createSecretSource } from "../../../src/adapters/auth/secret-source.js";
import { createModelDirectory } from "../../../src/adapters/models/directory.js";
import { ok } from "../../../src/domain/result.js";
import { startModelServer } from "../../support/model-server/index.js";
import { startSite } from "../web/site.js";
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

test.each([
  ["a 503", "transient", (response) => response.writeHead(503).end("<html>down</html>")],
  ["a 429", "transient", (response) => response.writeHead(429).end()],
  ["a dropped connection", "transient", (response) => response.destroy()],
  ["a 400", "fatal", (response) => response.writeHead(400).end('{"error":"invalid_grant"}')],
  ["a redirect", "fatal", (response) => response.writeHead(307, { location: "/elsewhere" }).end()],
])("%s while refreshing is a %s failure, and keeps the sign-in", async (_case, kind, answer) => {
  const { auth, services } = await scratchProfile({ reply: { expires_in: 0 } });
  await auth("login openai");
  const issuer = await startSite((_request, response) => answer(response));
  const { value: before } = await services.store.update("openai", async (own) => ok({ ...own, tokenUrl: issuer.url }));

  const env = { OPENAI_BASE_URL: issuer.url };
  const directory = createModelDirectory({ ...services, env, secrets: createSecretSource(services) });
  const gateway = directory.open(directory.find("gpt-4o").value);
  const { error } = await gateway.invoke(REQUEST, () => {}, new AbortController().signal);

  expect(error.kind).toBe(kind);
  expect(error.message.includes("auth login")).toBe(kind === "fatal");
  expect(issuer.requests).toHaveLength(1);
  expect((await services.store.readAll()).value.openai).toEqual(before);
});
