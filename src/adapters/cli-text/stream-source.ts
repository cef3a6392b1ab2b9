import type { Readable } from "node:stream";
import type { InputSource, OversizedLine } from "../../ports/io.js";

export const MAX_INPUT_BYTES = 32 * 2 ** 20;

const LF = 0x0a;

/** Reads lines as bytes, so that a character split between chunks stays whole, and only as fast as they are asked for. */
export class StreamSource implements InputSource {
  #chunks: AsyncIterator<Buffer> | undefined;
  #rest: Buffer = Buffer.alloc(0);

  constructor(
    private readonly streams: { readonly stdin: Readable },
    private readonly limitBytes = MAX_INPUT_BYTES,
  ) {}

  async nextLine(): Promise<string | OversizedLine | undefined> {
    const pieces: Buffer[] = [];
    let size = 0;
    let ended = false;
    while (!ended) {
      const chunk = this.#rest.length > 0 ? this.#rest : await this.#nextChunk();
      if (!chunk) break;
      const end = chunk.indexOf(LF);
      const piece = end === -1 ? chunk : chunk.subarray(0, end);
      this.#rest = chunk.subarray(piece.length + 1);
      ended = end !== -1;
      size += piece.length;
      if (size <= this.limitBytes) pieces.push(piece);
    }
    if (size > this.limitBytes) return { limitBytes: this.limitBytes };
    if (size === 0 && !ended) return undefined;
    return new TextDecoder().decode(Buffer.concat(pieces)).replace(/\r$/, "");
  }

  /** A read error, as from a closed terminal, counts as the end of input. */
  async #nextChunk(): Promise<Buffer | undefined> {
    this.#chunks ??= this.streams.stdin[Symbol.asyncIterator]();
    const next = await this.#chunks.next().catch(() => undefined);
    return next?.value;
  }
}
