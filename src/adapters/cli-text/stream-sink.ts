import type { Writable } from "node:stream";
import type { OutputSink } from "../../ports/io.js";

const FLUSH_AT_CHARS = 32_768;

/**
 * Writes to standard output and error. Writes made in one turn of the event loop leave together, which matters for a
 * reply of many small deltas. The streams are asked for only when needed, since Node sets them up on first use.
 */
export class StreamSink implements OutputSink {
  #buffer = "";
  #written: Promise<void> = Promise.resolve();
  #errorsWritten: Promise<void> = Promise.resolve();
  readonly #watched = new Set<Writable>();
  readonly #broken = new Set<Writable>();

  /** `onClosed` is called when the reader of standard output closes it. */
  constructor(
    private readonly streams: { readonly stdout: Writable; readonly stderr: Writable },
    private readonly onClosed: (error: Error) => void = () => {},
  ) {}

  write(text: string): void | Promise<void> {
    if (this.#buffer === "") setImmediate(() => this.#flush());
    this.#buffer += text;
    if (this.#buffer.length >= FLUSH_AT_CHARS) this.#flush();
    if (this.streams.stdout.writableNeedDrain) return this.#written;
  }

  writeError(text: string): void {
    this.#flush();
    if (text !== "") this.#errorsWritten = this.#send(this.streams.stderr, text);
  }

  /** Resolves once everything is written, or the readers have closed. */
  async drained(): Promise<void> {
    this.#flush();
    await Promise.all([this.#written, this.#errorsWritten]);
  }

  #flush(): void {
    if (this.#buffer === "") return;
    this.#written = this.#send(this.streams.stdout, this.#buffer);
    this.#buffer = "";
  }

  #send(stream: Writable, text: string): Promise<void> {
    if (this.#broken.has(stream)) return Promise.resolve();
    // A failed write is handled in its callback, but its unhandled `error` event would crash the process.
    if (!this.#watched.has(stream)) this.#watched.add(stream.on("error", () => {}));
    return new Promise((resolve) => {
      stream.write(text, (error) => {
        if (error) this.#broken.add(stream);
        if (error && stream === this.streams.stdout) this.onClosed(error);
        resolve();
      });
    });
  }
}
