import { type Invoke, ProviderCall } from "../provider-call.js";
import { serverEvents } from "../server-events.js";
import { geminiRequest } from "./request.js";
import { readGeminiStream } from "./stream.js";

/** Calls the REST API directly: it is one request, and Google's SDK takes longer to load than a short run. */
export const invoke: Invoke = (context) => {
  const { card, route, access } = context;
  const publisher = route.cloud ? "/publishers/google" : "";
  const url = `${access.baseUrl}${publisher}/models/${encodeURIComponent(card.id)}:streamGenerateContent?alt=sse`;
  const key = access.secret?.kind === "api-key" && { "x-goog-api-key": access.secret.value };
  const headers = { "content-type": "application/json", ...key };
  const call = new ProviderCall(context);
  return call.run(async () => {
    const { body } = await call.post(url, headers, call.encode(geminiRequest(context), "contents"));
    return readGeminiStream(serverEvents(body), call.draft, context);
  });
};
