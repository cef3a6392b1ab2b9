/**
 * Encodes one conversation's requests. Each repeats the whole history, and translating and encoding that afresh would be
 * most of the cost of a long run. So both are remembered for as long as the messages stay the same objects.
 */
export class RequestEncoder {
  readonly #translations = new WeakMap<object, { readonly variant: unknown; readonly value: unknown }>();
  #bytes = Buffer.alloc(0);
  #opening = "";
  /** The items that are in the buffer, and where each ends. */
  #written: { readonly item: object; readonly end: number }[] = [];

  /** Memoises `translate` by `source`. `variant` must cover everything else that the result depends on. */
  translated<T>(source: object, variant: unknown, translate: () => T): T {
    const known = this.#translations.get(source);
    if (known && known.variant === variant) return known.value as T;
    const value = translate();
    this.#translations.set(source, { variant, value });
    return value;
  }

  /** A body as JSON, whose field `listKey` holds the history. The next call overwrites the bytes. */
  encode(body: object, listKey: string): Buffer {
    const { [listKey]: items = [], ...fields } = body as Record<string, readonly object[]>;
    const opening = `{${JSON.stringify(listKey)}:[`;
    const changed = opening === this.#opening ? this.#written.findIndex(({ item }, index) => item !== items[index]) : 0;
    if (changed !== -1) this.#written.length = changed;
    this.#opening = opening;
    let end = this.#written.at(-1)?.end ?? this.#write(opening, 0);
    for (const item of items.slice(this.#written.length)) {
      end = this.#write(`${this.#written.length > 0 ? "," : ""}${JSON.stringify(item)}`, end);
      this.#written.push({ item, end });
    }
    end = this.#write(`],${JSON.stringify(fields).slice(1)}`, end);
    return this.#bytes.subarray(0, end);
  }

  #write(text: string, at: number): number {
    const end = at + Buffer.byteLength(text);
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes.subarray(0, at)], Math.ceil(end * 1.5));
    this.#bytes.write(text, at);
    return end;
  }
}
