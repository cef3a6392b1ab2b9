import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";

/**
 * The data of each server-sent event. The OpenAI SDK's reader hides `[DONE]`, without which a whole reply can't be told
 * from a broken one, and copies its buffer again for every event.
 */
export async function* serverEvents(body: AsyncIterable<Buffer>): AsyncIterable<string> {
  const decoder = new StringDecoder();
  const ready: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data && ready.push(data) });
  for await (const chunk of body) {
    parser.feed(decoder.write(chunk));
    for (const data of ready.splice(0)) yield data;
  }
  // Some servers leave out the blank line after the last event.
  parser.feed("\n\n");
  yield* ready;
}
