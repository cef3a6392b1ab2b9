import { StringDecoder } from "node:string_decoder";
import { createParser, type EventSourceMessage } from "eventsource-parser";

/** The events of a stream, grouped as they arrived, so that a reader waits once for a group and not for each event. */
export type ServerEvents = AsyncIterable<readonly EventSourceMessage[]>;

/**
 * Reads server-sent events. The SDKs' own readers take several times as long, and OpenAI's hides `[DONE]`, without which
 * a whole reply can't be told from a broken one.
 */
export async function* serverEvents(body: AsyncIterable<Buffer>): ServerEvents {
  const decoder = new StringDecoder();
  const ready: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => event.data && ready.push(event) });
  let hasBegun = false;
  for await (const chunk of body) {
    const text = decoder.write(chunk);
    parser.feed(hasBegun ? text : text.replace(/^\uFEFF/, ""));
    hasBegun ||= text !== "";
    yield ready.splice(0);
  }
  // Some servers leave out the blank line after the last event.
  parser.feed("\n\n");
  yield ready;
}
