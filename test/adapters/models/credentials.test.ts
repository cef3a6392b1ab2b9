import { createHash, createHmac } from "node:crypto";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { scratchFolder } from "../../support/scratch.js";
import { answered, model, serviceAccountFile, user } from "./harness.js";

const OK = () => ({ text: "Ok" });
const stored = (kind, value) => ({
  has: async () => true,
  current: async () => ({ ok: true, value: { kind, value } }),
});

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test.each([
  ["sonnet", {}, /Set ANTHROPIC_API_KEY, or run `indusagi auth login anthropic`/],
  ["kimi/k3.1-pro", { MOONSHOT_API_KEY: "for the other service" }, /Set KIMI_API_KEY/],
  ["azure/mine", { AZURE_API_KEY: "k" }, /Set AZURE_OPENAI_ENDPOINT/],
  ["amazon/x", { AWS_BEARER_TOKEN_BEDROCK: "k" }, /Set AWS_REGION/],
  ["amazon/x", { AWS_REGION: "eu-west-1", AWS_ACCESS_KEY_ID: "id" }, /AWS_SECRET_ACCESS_KEY/],
  ["google-vertex/x", { GOOGLE_CLOUD_PROJECT: "p" }, /gcloud auth application-default login/],
  ["gpt-4o", { OPENAI_API_KEY: "k", OPENAI_BASE_URL: "localhost:8080" }, /http or https URL. Set OPENAI_BASE_URL/],
  ["gpt-4o", { OPENAI_API_KEY: "two\nlines" }, /^the key for OpenAI holds a line break/],
])("%s with %o says what to set, and sends nothing", async (name, env, message) => {
  const { ask, urls } = await model(name, OK, { env });
  expect((await ask()).error).toEqual({ kind: "fatal", message: expect.stringMatching(message) });
  expect(urls).toEqual([]);
});

test("the only Kimi key decides the endpoint", async () => {
  const { ask, urls } = await model("kimi/kimi-k3", OK, { env: { KIMI_API_KEY: "k" } });
  await ask();
  expect(urls).toEqual(["https://api.kimi.com/coding/v1/chat/completions"]);
});

test("a variable comes before the store, which is asked again for each request", async () => {
  let token = 0;
  const secrets = { current: async () => ({ ok: true, value: { kind: "oauth", value: `token-${++token}` } }) };
  const withKey = await model("sonnet", OK, { secrets, env: { ANTHROPIC_API_KEY: "own\n" } });
  await withKey.ask();
  expect(withKey.server.requests[0].headers.authorization).toBe("Bearer own");

  const { ask, server, secretsSeen } = await model("sonnet", OK, { secrets });
  await ask();
  await ask();
  expect(server.requests[1].headers).toMatchObject({
    authorization: "Bearer token-2",
    "anthropic-beta": "oauth-2025-04-20",
  });
  expect([...secretsSeen]).toEqual(["token-1", "token-2"]);
});

test("a key in the settings' headers is sent, and reported for masking", async () => {
  const headers = { Authorization: "Bearer from-settings", "x-team": "blue" };
  const providers = { mine: { baseUrl: "http://localhost:8080/v1", headers } };
  const { ask, server, secretsSeen } = await model("mine/any", OK, { providers });
  await ask();
  expect(server.requests[0].headers.authorization).toBe("Bearer from-settings");
  expect([...secretsSeen]).toEqual(["from-settings"]);
});

test("a ChatGPT sign-in follows its own request rules, for any model", async () => {
  const script = [{ calls: [{ name: "read_file" }] }, { text: "Ok" }];
  const { ask, server } = await model("gpt-4o", script, { secrets: stored("oauth", "token") });
  await ask({ messages: [user("Hi"), ...answered((await ask()).value)] });
  const { path, body } = server.requests[1];
  expect(path).toBe("/v1/responses");
  expect(body).not.toHaveProperty("max_output_tokens");
  expect(body).toMatchObject({ store: false, tools: [{ type: "namespace", tools: [{ name: "read_file" }] }] });
  expect(body.input[1].namespace).toBe(body.tools[0].name);
});

test.each(["anthropic", "openai-chat"])("the %s SDK finds nothing by itself, and prints nothing", async (protocol) => {
  for (const vendor of ["ANTHROPIC", "OPENAI"]) {
    for (const name of ["API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "PROFILE", "WORKSPACE_ID"]) {
      vi.stubEnv(`${vendor}_${name}`, "leak");
    }
    vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, "x-custom: leak");
    vi.stubEnv(`${vendor}_LOG`, "debug");
  }
  const prints = ["debug", "info", "log", "warn", "error"].map((level) => vi.spyOn(console, level));
  const providers = { mine: { protocol, baseUrl: "http://localhost:8080", headers: { "X-Team": "blue" } } };
  const { ask, server } = await model("mine/claude-opus-4-5", OK, { providers });
  expect(await ask()).toMatchObject({ ok: true });
  expect(JSON.stringify(server.requests[0].headers)).not.toMatch(/leak|authorization/);
  expect(server.requests[0].headers["x-team"]).toBe("blue");
  for (const print of prints) expect(print).not.toHaveBeenCalled();
});

describe("Bedrock", () => {
  const SONNET = "amazon/anthropic.claude-sonnet-5-5";
  const profileEnv = (config) => ({
    AWS_REGION: "eu-west-1",
    AWS_PROFILE: "work",
    HOME: scratchFolder({
      ".aws/credentials": "[base]\naws_access_key_id = AKIDBASE\naws_secret_access_key = base-secret\n",
      ".aws/config": config,
    }),
  });

  /** Signature Version 4, worked out from what the server received. */
  function signatureOf({ path, headers, body }, secret) {
    const [, scope, signed] = /Credential=\w+\/(\S+), SignedHeaders=(\S+),/.exec(headers.authorization);
    const sha256 = (text) => createHash("sha256").update(text).digest("hex");
    const lines = signed.split(";").map((name) => `${name}:${headers[name]}\n`);
    const canonical = ["POST", path, "", lines.join(""), signed, sha256(JSON.stringify(body))].join("\n");
    const statement = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
    const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
    return [...scope.split("/"), statement].reduce(hmac, `AWS4${secret}`).toString("hex");
  }

  test("signs the bytes that it sends", async () => {
    const keys = { AWS_ACCESS_KEY_ID: "AKID", AWS_SECRET_ACCESS_KEY: "secret", AWS_SESSION_TOKEN: "session" };
    const { ask, server, secretsSeen } = await model(SONNET, OK, { env: { AWS_REGION: "eu-west-1", ...keys } });
    await ask({ messages: [user("Grüße 😀")] });
    const [request] = server.requests;
    expect(request.headers.authorization).toContain(`Signature=${signatureOf(request, "secret")}`);
    expect(request.headers).toMatchObject({
      host: "bedrock-mantle.eu-west-1.api.aws",
      "x-amz-security-token": "session",
    });
    expect([...secretsSeen]).toEqual(["secret", "session"]);
  });

  test("assumes a profile's role once, through our fetch", async () => {
    const signIn = (response) =>
      response.end(`<AssumeRoleResponse><AssumeRoleResult><Credentials>
        <AccessKeyId>AKIDROLE</AccessKeyId><SecretAccessKey>role-secret</SecretAccessKey>
        <SessionToken>role-session</SessionToken><Expiration>${new Date(Date.now() + 3.6e6).toISOString()}</Expiration>
      </Credentials></AssumeRoleResult></AssumeRoleResponse>`);
    const env = profileEnv("[profile work]\nrole_arn = arn:aws:iam::123456789012:role/r\nsource_profile = base\n");
    const { ask, server, signIns } = await model(SONNET, OK, { env, signIn });
    expect(await ask()).toMatchObject({ ok: true });
    await ask();
    expect(signIns).toMatchObject([{ body: expect.stringContaining("Action=AssumeRole") }]);
    expect(server.requests[1].headers.authorization).toContain(signatureOf(server.requests[1], "role-secret"));
  });

  test("names a profile that doesn't exist", async () => {
    const { ask, urls } = await model(SONNET, OK, { env: profileEnv("") });
    expect((await ask()).error).toMatchObject({ kind: "fatal", message: expect.stringContaining("work") });
    expect(urls).toEqual([]);
  });
});

describe("Vertex", () => {
  const GEMINI = "google-vertex/gemini-4-neon";

  test("uses gcloud's sign-in, the chosen project and location, and one token for many requests", async () => {
    const account = {
      type: "authorized_user",
      client_id: "c",
      client_secret: "s",
      refresh_token: "r",
      quota_project_id: "q",
    };
    const HOME = scratchFolder({ ".config/gcloud/application_default_credentials.json": JSON.stringify(account) });
    const env = { HOME, GOOGLE_CLOUD_PROJECT: "p2", GOOGLE_CLOUD_LOCATION: "europe-west4" };
    const { ask, server, urls, signIns, secretsSeen } = await model(GEMINI, OK, { env });
    await ask();
    await ask();
    expect(signIns).toMatchObject([{ body: expect.stringContaining("refresh_token=r") }]);
    expect(urls.at(-1)).toContain("//europe-west4-aiplatform.googleapis.com/v1/projects/p2/locations/europe-west4/");
    expect(server.requests[1].headers["x-goog-user-project"]).toBe("q");
    expect([...secretsSeen]).toEqual(["google-token"]);
  });

  test("a refused sign-in is fatal", async () => {
    const signIn = (response) =>
      response.writeHead(400, { "content-type": "application/json" }).end('{"error":"invalid_grant"}');
    const { ask } = await model(GEMINI, OK, { env: { GOOGLE_APPLICATION_CREDENTIALS: serviceAccountFile() }, signIn });
    expect((await ask()).error).toMatchObject({ kind: "fatal", message: expect.stringContaining("invalid_grant") });
  });

  test("an abort doesn't wait for a sign-in that hangs", async () => {
    const controller = new AbortController();
    const env = { GOOGLE_APPLICATION_CREDENTIALS: serviceAccountFile() };
    const { ask } = await model(GEMINI, OK, { env, signIn: () => controller.abort() });
    expect((await ask({ signal: controller.signal })).error.kind).toBe("aborted");
  });

  test("a damaged key file is not quoted", async () => {
    const path = join(scratchFolder({ "key.json": '{"private_key": SECRET}' }), "key.json");
    const { ask } = await model(GEMINI, OK, { env: { GOOGLE_APPLICATION_CREDENTIALS: path } });
    const { message } = (await ask()).error;
    expect(message).toContain("it is not JSON");
    expect(message).not.toContain("SECRET");
  });
});
