import type { Message } from "../../ports/message.js";

/**
 * Encodes one conversation's requests. Each repeats the whole history, and translating and encoding that afresh would be
 * most of the cost of a long run. So both are remembered for as long as the messages stay the same objects.
 */
export class RequestEncoder {
  readonly #translations = new WeakMap<object, { readonly variant: unknown; readonly value: unknown }>();
  #history: { readonly variant: unknown; readonly messages: Message[]; readonly items: unknown[] } | undefined;
  readonly #fields = new Map<string, { readonly value: unknown; readonly json: string }>();
  #bytes = Buffer.alloc(0);
  #opening = "";
  /** The items that are in the buffer, and where each ends. */
  readonly #items: object[] = [];
  readonly #ends: number[] = [];

  /** Memoises `translate` by `source`. `variant` must cover everything else that the result depends on. */
  translated<T>(source: object, variant: unknown, translate: () => T): T {
    const known = this.#translations.get(source);
    if (known && known.variant === variant) return known.value as T;
    const value = translate();
    this.#translations.set(source, { variant, value });
    return value;
  }

  /**
   * A history in a protocol's terms. `add` puts one message's items on the list, and is called only for the messages
   * that are new. `variant` must cover everything else that it depends on. The next call changes the list.
   */
  history<T>(
    messages: readonly Message[],
    variant: unknown,
    add: (items: T[], message: Message, previous?: Message) => void,
  ): readonly T[] {
    const last = this.#history;
    const hasGrown = last && last.variant === variant && sharedStart(last.messages, messages) === last.messages.length;
    const history = hasGrown ? last : { variant, messages: [], items: [] };
    this.#history = history;
    for (const message of messages.slice(history.messages.length)) {
      add(history.items as T[], message, history.messages.at(-1));
      history.messages.push(message);
    }
    return history.items as T[];
  }

  /** A body as JSON, whose field `listKey` holds the history. The next call overwrites the bytes. */
  encode(body: object, listKey: string): Buffer {
    const { [listKey]: items = [], ...fields } = body as Record<string, readonly object[]>;
    const opening = `{${JSON.stringify(listKey)}:[`;
    const kept = opening === this.#opening ? sharedStart(this.#items, items) : 0;
    this.#items.length = kept;
    this.#ends.length = kept;
    this.#opening = opening;
    let end = this.#ends.at(-1) ?? this.#write(opening, 0);
    for (const item of items.slice(kept)) {
      if (this.#items.length > 0) end = this.#write(",", end);
      end = this.#write(JSON.stringify(item), end);
      this.#items.push(item);
      this.#ends.push(end);
    }
    end = this.#write("]", end);
    for (const [name, value] of Object.entries(fields)) {
      if (value !== undefined) end = this.#write(this.#field(name, value), end);
    }
    end = this.#write("}", end);
    return this.#bytes.subarray(0, end);
  }

  /** The tools, which are most of a short request, are the same object every time. */
  #field(name: string, value: unknown): string {
    const last = this.#fields.get(name);
    if (last && last.value === value) return last.json;
    const json = `,${JSON.stringify(name)}:${JSON.stringify(value)}`;
    this.#fields.set(name, { value, json });
    return json;
  }

  #write(text: string, at: number): number {
    const end = at + Buffer.byteLength(text);
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes.subarray(0, at)], Math.ceil(end * 1.5));
    this.#bytes.write(text, at);
    return end;
  }
}

function sharedStart(a: readonly object[], b: readonly object[]): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
