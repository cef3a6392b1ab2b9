import { Exchange, type Invoke } from "../exchange.js";
import { serverEvents } from "../server-events.js";
import { geminiRequest } from "./request.js";
import { readGeminiStream } from "./stream.js";

/** Speaks the REST API itself: it is one request, and Google's SDK takes longer to load than a short run. */
export const invoke: Invoke = (attempt) => {
  const { card, route, access } = attempt;
  const publisher = route.cloud ? "/publishers/google" : "";
  const url = `${access.baseUrl}${publisher}/models/${encodeURIComponent(card.id)}:streamGenerateContent?alt=sse`;
  const key = access.secret?.kind === "api-key" && { "x-goog-api-key": access.secret.value };
  const headers = { "content-type": "application/json", ...key };
  const exchange = new Exchange(attempt);
  return exchange.run(async () => {
    const { body } = await exchange.post(url, headers, exchange.encode(geminiRequest(attempt), "contents"));
    return readGeminiStream(serverEvents(body), exchange.draft, attempt);
  });
};
