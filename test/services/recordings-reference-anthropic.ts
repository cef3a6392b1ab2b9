import { MessageStream } from "@anthropic-ai/sdk/lib/MessageStream";
import { BROKEN, eventsOf, jsonLines } from "./recordings-reference-shared.js";

const STOPS = { end_turn: "end", stop_sequence: "end", tool_use: "end", max_tokens: "length", pause_turn: "pause" };

export async function readAnthropic(body) {
  const events = eventsOf(body);
  const error = events.find(({ type }) => type === "error")?.error;
  const [start, ...restarts] = events.filter(({ type }) => type === "message_start");
  // The SDK refuses any second start. A repeat of the first is harmless, but another id is another reply.
  const spliced = restarts.find(({ message }) => message.id !== start.message.id);
  if (error || spliced || events.at(-1).type !== "message_stop") {
    return { failure: error ? { says: error.message } : BROKEN, usage: start && usageOf(start.message) };
  }

  const stream = MessageStream.fromReadableStream(jsonLines(events.filter((event) => !restarts.includes(event))));
  const message = await stream.finalMessage();
  const usage = usageOf(message);
  if (message.stop_reason === "refusal") {
    return { failure: { kind: "fatal", says: message.stop_details?.explanation }, usage };
  }
  const blocks = (type) => message.content.filter((block) => block.type === type);
  const joined = (type) =>
    blocks(type)
      .map((block) => block[type])
      .join("");
  return {
    text: joined("text"),
    thinking: joined("thinking"),
    calls: blocks("tool_use").map(({ id, name, input }) => ({ id, name, input })),
    stop: STOPS[message.stop_reason],
    usage,
  };
}

function usageOf({ usage }) {
  return {
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cacheReadTokens: usage.cache_read_input_tokens ?? 0,
    cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
  };
}
