import type { Readable } from "node:stream";
import type { InputSource, OversizedLine } from "../../ports/io.js";

export const MAX_INPUT_BYTES = 32 * 2 ** 20;

const LF = 0x0a;
const CR = 0x0d;
const CTRL_C = 0x03;
const CTRL_D = 0x04;

type Input = Readable & { setRawMode?(raw: boolean): unknown };

/** Reads lines as bytes, so that a character split between chunks stays whole, and only as fast as they are asked for. */
export class StreamSource implements InputSource {
  #chunks: AsyncIterator<Buffer> | undefined;
  #rest: Buffer = Buffer.alloc(0);

  constructor(
    private readonly streams: { readonly stdin: Input },
    private readonly limitBytes = MAX_INPUT_BYTES,
  ) {}

  async nextLine(): Promise<string | OversizedLine | undefined> {
    const line = await this.#readUntil((chunk) => chunk.indexOf(LF));
    return line && "text" in line ? line.text.replace(/\r$/, "") : line;
  }

  async nextSecret(): Promise<string | undefined> {
    const { stdin } = this.streams;
    stdin.setRawMode?.(true);
    const line = await this.#readUntil((chunk) => chunk.findIndex((byte) => [LF, CR, CTRL_C, CTRL_D].includes(byte)));
    stdin.setRawMode?.(false);
    if (!line || !("text" in line) || line.ending === CTRL_C) return undefined;
    return [...line.text].reduce((typed, key) => (key === "\x7f" ? typed.slice(0, -1) : typed + key), "");
  }

  async #readUntil(
    findEnd: (chunk: Buffer) => number,
  ): Promise<{ text: string; ending?: number } | OversizedLine | undefined> {
    const pieces: Buffer[] = [];
    let size = 0;
    let ending: number | undefined;
    while (ending === undefined) {
      const chunk = this.#rest.length > 0 ? this.#rest : await this.#nextChunk();
      if (!chunk) break;
      const end = findEnd(chunk);
      const piece = end === -1 ? chunk : chunk.subarray(0, end);
      this.#rest = chunk.subarray(piece.length + 1);
      ending = chunk[end];
      size += piece.length;
      if (size <= this.limitBytes) pieces.push(piece);
    }
    if (size > this.limitBytes) return { limitBytes: this.limitBytes };
    if (size === 0 && ending === undefined) return undefined;
    return { text: new TextDecoder().decode(Buffer.concat(pieces)), ending };
  }

  /** An input that fails, as a closed terminal does, has ended. */
  async #nextChunk(): Promise<Buffer | undefined> {
    this.#chunks ??= this.streams.stdin[Symbol.asyncIterator]();
    const next = await this.#chunks.next().catch(() => undefined);
    return next?.value;
  }
}
