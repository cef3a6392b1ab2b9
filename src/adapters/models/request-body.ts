// Every request repeats the whole history. Translating and encoding it afresh would be most of the cost of a long run,
// so both are remembered for as long as the messages stay the same objects. Nothing depends on that but speed.
import type { Message } from "../../ports/message.js";

/** Remembers what `translate` made of each message. `variant` must name all else that it depends on. */
export function rememberedFor<T>(): (message: Message, variant: unknown, translate: () => T) => T {
  const made = new WeakMap<Message, { readonly variant: unknown; readonly value: T }>();
  return (message, variant, translate) => {
    const known = made.get(message);
    if (known && known.variant === variant) return known.value;
    const value = translate();
    made.set(message, { variant, value });
    return value;
  };
}

/** By a conversation's first message. */
const buffers = new WeakMap<Message, BodyBuffer>();

/** A body as JSON, whose field `listKey` holds the history. The bytes hold until the conversation's next request. */
export function encodeBody(body: object, listKey: string, [first]: readonly Message[]): Uint8Array {
  const { [listKey]: items, ...fields } = body as Record<string, readonly object[]>;
  const buffer = (first && buffers.get(first)) ?? new BodyBuffer();
  if (first) buffers.set(first, buffer);
  return buffer.encode(`{${JSON.stringify(listKey)}:[`, items ?? [], `],${JSON.stringify(fields).slice(1)}`);
}

class BodyBuffer {
  #bytes = Buffer.alloc(0);
  #opening = "";
  /** The items that are in the buffer, and where each ends. */
  #written: { readonly item: object; readonly end: number }[] = [];

  encode(opening: string, items: readonly object[], closing: string): Uint8Array {
    const changed = opening === this.#opening ? this.#written.findIndex(({ item }, index) => item !== items[index]) : 0;
    if (changed !== -1) this.#written.length = changed;
    this.#opening = opening;
    let end = this.#written.at(-1)?.end ?? this.#write(opening, 0);
    for (const item of items.slice(this.#written.length)) {
      end = this.#write(`${this.#written.length > 0 ? "," : ""}${JSON.stringify(item)}`, end);
      this.#written.push({ item, end });
    }
    end = this.#write(closing, end);
    return this.#bytes.subarray(0, end);
  }

  #write(text: string, at: number): number {
    const end = at + Buffer.byteLength(text);
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes.subarray(0, at)], Math.ceil(end * 1.5));
    this.#bytes.write(text, at);
    return end;
  }
}
