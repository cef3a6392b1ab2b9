import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createFetch } from "../../../src/adapters/base/http/fetch.js";
import { createModelDirectory } from "../../../src/adapters/models/directory.js";
import { commandLineRemedy } from "../../../src/adapters/repl/remedies.js";
import { withRemedy } from "../../../src/domain/remedy.js";
import { startModelServer } from "../../support/model-server/index.js";
import { scratchFolder } from "../../support/scratch.js";

export const READ_TOOL = {
  name: "read_file",
  description: "Reads a file.",
  inputSchema: { type: "object", properties: { path: { type: "string" } } },
};

export const user = (text, ...more) => ({ role: "user", blocks: [{ kind: "text", text }, ...more] });

/** A reply's message, and one that answers its calls. */
export function answered({ blocks }, result = {}) {
  const results = blocks
    .filter(({ kind }) => kind === "tool_call")
    .map(({ id }, index) => ({
      kind: "tool_result",
      callId: id,
      output: `result ${index}`,
      isError: false,
      ...result,
    }));
  return [
    { role: "assistant", blocks },
    { role: "tool", blocks: results },
  ];
}

/**
 * A directory whose traffic all goes to loopback servers, whatever its address: sign-in requests to `signIn`, the
 * rest to a model server. `urls` holds the addresses that were meant.
 */
export async function connect(script, { env = {}, signIn = grantGoogleToken, ...options } = {}) {
  const server = await startModelServer(script);
  const signIns = [];
  const signInServer = createServer(async (request, response) => {
    signIns.push({ headers: request.headers, body: (await request.toArray()).join("") });
    signIn(response);
  }).listen(0, "127.0.0.1");
  await once(signInServer, "listening");
  onTestFinished(async () => {
    signInServer.close().closeAllConnections();
    await server.close();
  });

  const urls = [];
  const direct = createFetch({});
  const rerouted = (target, init) => {
    const { href, hostname, pathname, search } = new URL(target);
    urls.push(href);
    const base = /^(oauth2|sts)\./.test(hostname) ? `http://127.0.0.1:${signInServer.address().port}` : server.url;
    return direct(base + pathname + search, init);
  };
  const secretsSeen = new Set();
  const directory = createModelDirectory({
    env: { HOME: process.env.HOME, ...env },
    fetch: async () => rerouted,
    onSecret: (value) => secretsSeen.add(value),
    ...options,
  });
  return { server, directory, urls, signIns, secretsSeen };
}

/** Returns the result, and the deltas beside it. */
export async function ask(gateway, { signal = new AbortController().signal, onDelta, ...request } = {}) {
  const deltas = [];
  const defaults = {
    system: "Be brief.",
    tools: [READ_TOOL],
    messages: [user("Hi")],
    maxTokens: 4000,
    sessionId: "s1",
  };
  const listen = (delta) => {
    deltas.push(delta);
    return onDelta?.(delta);
  };
  const result = await gateway.invoke({ ...defaults, ...request }, listen, signal);
  const streamed = (kind) => deltas.flatMap((delta) => (delta.kind === kind ? delta.text : [])).join("");
  const error = result.error && withRemedy(result.error, commandLineRemedy);
  return { ...result, ...(error && { error }), deltas, text: streamed("text"), thinking: streamed("thinking") };
}

/** `connect`, for one model. */
export async function model(name, script, options) {
  const connection = await connect(script, options);
  const gateway = connection.directory.open(connection.directory.find(name).value);
  return { ...connection, gateway, ask: (request?) => ask(gateway, request) };
}

let privateKey;

export function serviceAccountFile() {
  privateKey ??= generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  const account = { type: "service_account", project_id: "p1", client_email: "a@example.com", private_key: privateKey };
  return join(scratchFolder({ "key.json": JSON.stringify(account) }), "key.json");
}

function grantGoogleToken(response) {
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ access_token: "google-token", expires_in: 3600 }));
}
