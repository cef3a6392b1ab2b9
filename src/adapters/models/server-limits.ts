// Asks a self-hosted server for a model's context window. Each kind of server has its own endpoint for that.
import { onAbort } from "../../domain/abort.js";
import { isObject } from "../../domain/json.js";
import type { JsonObject } from "../../ports/message.js";
import type { Fetch } from "../base/http/fetch.js";
import type { Authorization } from "./authorization.js";
import { LM_STUDIO_REMEDY, OLLAMA_REMEDY, type ProviderRow } from "./providers.js";

export interface ServerWindow {
  readonly contextWindow: number;
  readonly windowRemedy?: string;
  /** The server would drop the tools from every request, without an error. */
  readonly dropsTools?: boolean;
}

/** Gives the JSON at a URL, or an empty object if there is none. With a body, it posts. */
type Ask = (url: string, body?: object) => Promise<JsonObject>;

const ANSWER_MS = 3000;
const MODEL_LOAD_MS = 120_000;
/** The names that model lists use for the context window being served. */
const WINDOW_FIELDS = ["max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens"];
const LLAMA_REMEDY = "Start llama-server with --ctx-size 32768 or more";

export async function askWindow(
  model: string,
  route: ProviderRow,
  access: Authorization,
  fetch: Fetch,
  signal: AbortSignal,
): Promise<ServerWindow | undefined> {
  const ask = asker(route, access, fetch, signal);
  const root = access.baseUrl.replace(/\/v1$/, "");
  const { data } = await ask(`${access.baseUrl}${route.protocol === "anthropic" ? "/v1" : ""}/models`);
  const entry = entryFor(model, data);
  const listed = WINDOW_FIELDS.map((field) => windowOf(entry?.[field])).find(Boolean);
  // Servers on the user's own network speak plain HTTP. A hosted one has nothing at these paths.
  if (listed || !(route.compat?.truncates || (data && root.startsWith("http:")))) return listed;
  const found = await Promise.all([llamaWindow, lmStudioWindow, ollamaWindow].map((read) => read(ask, root, model)));
  return found.find(Boolean);
}

async function llamaWindow(ask: Ask, root: string): Promise<ServerWindow | undefined> {
  const { default_generation_settings: settings, chat_template_caps: template } = await ask(`${root}/props`);
  const window = windowOf(Object(settings).n_ctx, LLAMA_REMEDY);
  return window && { ...window, dropsTools: Object(template).supports_tools === false };
}

async function lmStudioWindow(ask: Ask, root: string, model: string): Promise<ServerWindow | undefined> {
  const { data } = await ask(`${root}/api/v0/models`);
  return windowOf(entryFor(model, data)?.loaded_context_length, LM_STUDIO_REMEDY);
}

/** Ollama picks the window when it loads a model, and a request without a prompt makes it load. */
async function ollamaWindow(ask: Ask, root: string, model: string): Promise<ServerWindow | undefined> {
  const isOurs = (entry: JsonObject) => entry.name === model || entry.name === `${model}:latest`;
  let { models } = await ask(`${root}/api/ps`);
  if (Array.isArray(models) && !objectsIn(models).some(isOurs)) {
    await ask(`${root}/api/generate`, { model, stream: false });
    ({ models } = await ask(`${root}/api/ps`));
  }
  return windowOf(objectsIn(models).find(isOurs)?.context_length, OLLAMA_REMEDY);
}

function entryFor(model: string, list: unknown): JsonObject | undefined {
  return objectsIn(list).find(({ id }) => id === model);
}

function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isObject) : [];
}

function windowOf(tokens: unknown, windowRemedy?: string): ServerWindow | undefined {
  return typeof tokens === "number" && tokens > 0 ? { contextWindow: tokens, windowRemedy } : undefined;
}

function asker(route: ProviderRow, { secret }: Authorization, fetch: Fetch, signal: AbortSignal): Ask {
  const key = secret && { [route.keyHeader ?? "authorization"]: `${route.keyHeader ? "" : "Bearer "}${secret.value}` };
  const headers = { "content-type": "application/json", ...key, ...route.headers };
  return async (url, body) => {
    const request = new AbortController();
    const stopListening = onAbort(signal, () => request.abort());
    const timer = setTimeout(() => request.abort(), body ? MODEL_LOAD_MS : ANSWER_MS);
    try {
      const post = body && { method: "POST", body: JSON.stringify(body) };
      const init = { headers, compress: false, repeatable: true, signal: request.signal, ...post };
      const answer = await (await fetch(url, init)).json();
      return isObject(answer) ? answer : {};
    } catch {
      return {};
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  };
}
