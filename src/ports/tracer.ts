/** Named as in OpenTelemetry's conventions. One that is undefined is left out. */
export type SpanAttributes = Readonly<Record<string, string | number | boolean | string[] | undefined>>;

export interface SpanStart {
  readonly name: string;
  /** By default `internal`. */
  readonly kind?: "internal" | "client" | "consumer";
  readonly attributes: SpanAttributes;
  /** A parent in another process. By default the parent is the caller's active span. */
  readonly traceparent?: string;
}

export interface SpanError {
  /** One of a few fixed words, or an HTTP status. */
  readonly type: string;
  readonly message?: string;
}

export interface Span {
  /** False if it was sampled out, so that what is added to it would be dropped. */
  readonly isRecording: boolean;
  /** Names it to another process, in the W3C format. */
  readonly traceparent: string;
  /** Makes it the active span for `work`, and for everything asynchronous that `work` starts. */
  within<T>(work: () => T): T;
  setAttributes(attributes: SpanAttributes): void;
  addEvent(name: string, attributes: SpanAttributes): void;
  end(error?: SpanError): void;
}

/** Records how long each piece of work took, and what it was part of. It never throws. */
export interface Tracer {
  /** Whether spans may hold prompts, answers, arguments, results and error messages. They come masked. */
  readonly capturesContent: boolean;
  /** Asked before each span, so it must be cheap. While it is false, nothing is prepared for one. */
  isEnabled(): boolean;
  start(span: SpanStart): Promise<Span>;
}
