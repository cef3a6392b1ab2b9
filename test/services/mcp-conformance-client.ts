// The client that the conformance suite starts: it calls every tool, and signs in when told to, as a user would.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createFetch } from "../../src/adapters/base/http/fetch.js";
import { ProcessSupervisor } from "../../src/adapters/base/process/supervisor.js";
import { connectMcpServers } from "../../src/adapters/mcp/mcp-tool-box.js";
import { signInToMcp } from "../../src/adapters/mcp/sign-in.js";
import { createCredentialStore } from "../../src/adapters/stores/credential-store.js";
import { SecretMask } from "../../src/domain/permissions/secret-mask.js";

const MAX_SIGN_INS = 2;

const server = { id: "suite", url: process.argv[2] };
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const folder = mkdtempSync(join(process.cwd(), "client-"));
const shared = { credentials: createCredentialStore(join(folder, "auth.json")), fetch: createFetch({}), env: {} };

async function useTools() {
  const toolBox = connectMcpServers({
    ...shared,
    servers: [server],
    folder,
    childEnv: {},
    supervisor: new ProcessSupervisor(),
    mask: new SecretMask(),
    notify: console.error,
    version: "1.0.0",
  });
  await toolBox.ready;
  const context = { signal: new AbortController().signal, progress() {} };
  const results = await Promise.all(
    toolBox.descriptors().map(({ name }) => toolBox.find(name).run({ a: 2, b: 3 }, context)),
  );
  const [{ state }] = toolBox.status();
  await toolBox.close();
  return state === "connected" && !results.some(({ isError }) => isError);
}

function signIn() {
  const printed = [];
  async function ask(prompt) {
    if (prompt.startsWith("Client id")) return given.client_id;
    if (prompt.startsWith("Client secret")) return given.client_secret;
    const page = printed.find((line) => line.startsWith("http"));
    return (await fetch(page, { redirect: "manual" })).headers.get("location");
  }
  return signInToMcp({ ...shared, server, io: { print: (line) => printed.push(line), warn: console.error, ask } });
}

for (let signIns = 0; !(await useTools()); signIns++) {
  const outcome = signIns < MAX_SIGN_INS ? await signIn() : { ok: false, error: "still refused" };
  if (!outcome.ok) throw new Error(outcome.error);
}
