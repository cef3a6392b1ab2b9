import { type ClientOptions, OpenAI } from "openai/client";
import { type Invoke, ProviderCall, type StreamedResponse } from "../provider-call.js";
import { serverEvents } from "../server-events.js";
import { chatRequest } from "./chat-request.js";
import { readChatStream } from "./chat-stream.js";
import { responsesRequest } from "./responses-request.js";
import { readResponsesStream } from "./responses-stream.js";

const CHAT = { path: "/chat/completions", listKey: "messages", write: chatRequest, read: readChatStream };
const RESPONSES = { path: "/responses", listKey: "input", write: responsesRequest, read: readResponsesStream };

/** A client that reads no settings from the process's environment. */
class Client extends OpenAI {
  constructor(options: ClientOptions) {
    super({ ...options, adminAPIKey: null, organization: null, project: null, webhookSecret: null });
    // No option turns OPENAI_CUSTOM_HEADERS off, and those would go to other providers too.
    this._options.defaultHeaders = undefined;
  }
}

export const invoke: Invoke = (context) => {
  const { route, access } = context;
  const isChatGptSignIn = route.id === "openai" && access.secret?.kind === "oauth";
  const api = route.protocol === "openai-responses" || isChatGptSignIn ? RESPONSES : CHAT;
  const call = new ProviderCall(context);
  return call.run(async () => {
    // The SDK insists on a key even where its header is removed.
    const client = new Client({ ...call.sdkOptions(), apiKey: access.secret?.value ?? "none" });
    const body = api.write(context, isChatGptSignIn);
    const response: unknown = await client
      .post(api.path, {
        stream: true,
        headers: { "content-type": "application/json", ...(!access.secret && { authorization: null }) },
        body: call.encode(body, api.listKey),
      })
      .asResponse();
    return api.read(serverEvents((response as StreamedResponse).body), call.draft, context);
  });
};
