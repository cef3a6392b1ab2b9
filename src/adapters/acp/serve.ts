import {
  type AgentCapabilities,
  agent as agentApp,
  type ListSessionsRequest,
  type ListSessionsResponse,
  PROTOCOL_VERSION,
  type PromptRequest,
  type PromptResponse,
  RequestError,
} from "@agentclientprotocol/sdk";
import { onAbort, unlessAborted } from "../../domain/abort.js";
import { authenticate, authMethods } from "./auth.js";
import type { AcpHost } from "./host.js";
import { messageStream } from "./message-stream.js";
import { MODE_OPTION } from "./modes.js";
import { readPrompt } from "./prompt.js";
import { type OpenSession, requireAbsolute, Sessions } from "./sessions.js";

const PAGE_SIZE = 100;

const CAPABILITIES: AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, close: {} },
};

/** Speaks the Agent Client Protocol until the input ends, and then closes every session. */
export async function serveAcp(host: AcpHost): Promise<void> {
  const connection = agentApp()
    .onRequest("initialize", ({ params }) => ({
      protocolVersion: PROTOCOL_VERSION,
      agentCapabilities: CAPABILITIES,
      agentInfo: { name: "indusagi", version: host.version },
      authMethods: authMethods(host.signIns, params.clientCapabilities),
    }))
    .onRequest("authenticate", async ({ params }) => {
      await authenticate(host, params.methodId);
      await sessions.refreshAll();
    })
    .onRequest("session/new", async ({ params }) => {
      const { id, config } = await sessions.open(params);
      return { sessionId: id, ...config.state() };
    })
    .onRequest("session/load", async ({ params }) => {
      const { config, view } = await sessions.open(params, params.sessionId);
      await view.whenIdle();
      return config.state();
    })
    .onRequest("session/list", ({ params }) => list(host, params))
    .onRequest("session/close", ({ params }) => sessions.close(params.sessionId))
    .onRequest("session/set_mode", ({ params }) =>
      configure(sessions.get(params.sessionId), MODE_OPTION, params.modeId),
    )
    .onRequest("session/set_config_option", async ({ params }) => {
      const session = sessions.get(params.sessionId);
      await configure(session, params.configId, params.value);
      return { configOptions: session.config.options() };
    })
    .onRequest("session/prompt", ({ params, signal }) => answer(sessions.get(params.sessionId), params, signal))
    .onNotification("session/cancel", ({ params }) => sessions.find(params.sessionId)?.view.cancel())
    .connect(messageStream(host.input, host.output));
  const sessions: Sessions = new Sessions(host, connection);

  await unlessAborted(connection.closed, host.signal);
  connection.close();
  await sessions.closeAll();
}

async function configure({ config }: OpenSession, option: string, value: string | boolean): Promise<void> {
  const outcome = await config.set(option, value);
  if (!outcome.ok) throw RequestError.invalidParams(undefined, outcome.error);
}

async function answer({ view }: OpenSession, request: PromptRequest, signal: AbortSignal): Promise<PromptResponse> {
  const prompt = readPrompt(request.prompt);
  if (!prompt.ok) throw RequestError.invalidParams(undefined, prompt.error);
  const stopListening = onAbort(signal, () => view.cancel());
  const outcome = await view.answer(prompt.value).finally(stopListening);
  if (!outcome.ok) throw outcome.error;
  return { stopReason: outcome.value };
}

/** The cursor is the number of conversations already listed. */
async function list(host: AcpHost, { cwd, cursor }: ListSessionsRequest): Promise<ListSessionsResponse> {
  if (typeof cwd === "string") requireAbsolute(cwd);
  if (cursor && !/^\d+$/.test(cursor)) throw RequestError.invalidParams(undefined, "the cursor is not one of ours.");
  const start = Number(cursor ?? 0);
  const end = start + PAGE_SIZE;
  const found = await host.list(cwd ?? undefined, end + 1);
  const sessions = found.slice(start, end).map(({ id, folder, title, updatedAt }) => {
    return { sessionId: id, cwd: cwd ?? folder, title, updatedAt: new Date(updatedAt).toISOString() };
  });
  return { sessions, nextCursor: found.length > end ? `${end}` : undefined };
}
