import type { Socket } from "node:net";
import { StringDecoder } from "node:string_decoder";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { formatBytes } from "../../domain/text/amounts.js";
import { tail } from "../../domain/text/clip.js";
import { BoundedOutput } from "./bounded-output.js";

const LIVE_INTERVAL_MS = 100;
const LIVE_CHARACTERS = 8000;
const UNDECODABLE = "\ufffd";

/** Decodes a command's output, masks secrets and drops binary stretches, then buffers and streams the text. */
export class CommandOutput {
  readonly #mask: SecretMask;
  readonly #kept: BoundedOutput;
  readonly #onOutput: ((text: string) => void) | undefined;
  /** Each stream, with a promise of its closing. */
  readonly #streams = new Map<Socket, Promise<void>>();
  #binaryBytes = 0;
  #unshown = "";
  #throttle: NodeJS.Timeout | undefined;

  constructor(mask: SecretMask, spillDir: string, onOutput?: (text: string) => void) {
    this.#mask = mask;
    this.#kept = new BoundedOutput(spillDir);
    this.#onOutput = onOutput;
  }

  read(stream: Socket): void {
    const decoder = new StringDecoder("utf8");
    const masker = this.#mask.stream();
    stream.on("data", (bytes: Buffer) => this.#classify(masker.push(decoder.write(bytes)), bytes.length));
    const closed = new Promise<void>((resolve) => {
      stream.on("error", () => {});
      stream.on("close", () => {
        this.#classify(masker.push(decoder.end()) + masker.flush(), 0);
        resolve();
      });
    });
    this.#streams.set(stream, closed);
  }

  /** Resolves when every stream has closed, which a background child can delay for ever. */
  closed(): Promise<unknown> {
    return Promise.all(this.#streams.values());
  }

  /** Stops the streams from keeping this process alive. */
  unref(): void {
    for (const stream of this.#streams.keys()) stream.unref();
  }

  take(): string {
    this.#describeBinary();
    return this.#kept.take();
  }

  /** Shows what the throttle is holding back. */
  flush(): void {
    this.#describeBinary();
    this.#show();
  }

  #classify(text: string, bytes: number): void {
    const binary = this.#binaryBytes > 0 ? text.includes("\0") || text.includes(UNDECODABLE) : looksBinary(text);
    const [before, after] = binary ? textAround(text) : [text, ""];
    this.#addText(before);
    if (binary) this.#binaryBytes += Math.max(0, bytes - Buffer.byteLength(before + after));
    this.#addText(after);
  }

  #addText(text: string): void {
    if (text === "") return;
    this.#describeBinary();
    this.#add(text.replaceAll("\0", "␀"));
  }

  #describeBinary(): void {
    const bytes = this.#binaryBytes;
    this.#binaryBytes = 0;
    if (bytes > 0) this.#add(`[${formatBytes(bytes)} of binary output not shown. Send it to a file, or through od.]\n`);
  }

  #add(text: string): void {
    this.#kept.append(text);
    if (!this.#onOutput) return;
    this.#unshown = tail(this.#unshown + tail(text, LIVE_CHARACTERS), LIVE_CHARACTERS);
    if (!this.#throttle) this.#show();
  }

  #show(): void {
    const text = this.#unshown;
    this.#unshown = "";
    clearTimeout(this.#throttle);
    this.#throttle = text === "" ? undefined : setTimeout(() => this.#show(), LIVE_INTERVAL_MS).unref();
    if (text !== "") this.#onOutput?.(text);
  }
}

/** Neither the separators of `find -print0` nor the odd bytes of a legacy encoding are enough alone. */
function looksBinary(text: string): boolean {
  return text.includes("\0") && (text.includes(UNDECODABLE) || text.includes("\0\0\0\0"));
}

/** The whole lines of text before and after a binary stretch. */
function textAround(text: string): [string, string] {
  const first = text.search(/[\0\ufffd]/);
  const last = Math.max(text.lastIndexOf("\0"), text.lastIndexOf(UNDECODABLE));
  return [text.slice(0, text.lastIndexOf("\n", first) + 1), text.endsWith("\n") ? text.slice(last + 1) : ""];
}
