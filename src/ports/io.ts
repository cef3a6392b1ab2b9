/** Raw, unframed writes. After the reader has gone, they do nothing. */
export interface OutputSink {
  /** Returns a promise only while the reader is behind; await it before writing much more. */
  write(text: string): void | Promise<void>;
  writeError(text: string): void;
}

/** Stands for a line that was longer than the source's limit, and was dropped. */
export interface OversizedLine {
  readonly limitBytes: number;
}

export interface InputSource {
  /** Splits on LF alone and drops a final CR. Undefined at the end of input. */
  nextLine(): Promise<string | OversizedLine | undefined>;
  /** At a terminal, a line that is not echoed. */
  nextSecret?(): Promise<string | undefined>;
}

export type Environment = Readonly<Record<string, string | undefined>>;
