// What a stream means, read without any of our code.
import { readAnthropic } from "./recordings-reference-anthropic.js";
import { readChat } from "./recordings-reference-chat.js";
import { readGemini } from "./recordings-reference-gemini.js";
import { readResponses } from "./recordings-reference-responses.js";

const READERS = {
  anthropic: readAnthropic,
  "openai-chat": readChat,
  "openai-responses": readResponses,
  gemini: readGemini,
};

/**
 * Gives `{ text, thinking, calls, stop, usage }` or `{ failure, usage }`. A failure has its `kind` where the protocol
 * decides that, and in `says` the provider's own words. `lacksDeltas` is set if the text's deltas don't add up to it.
 */
export function referenceReading({ protocol, body }) {
  return READERS[protocol](body);
}
