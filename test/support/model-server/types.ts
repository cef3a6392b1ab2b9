export interface Reply {
  text?: string;
  thinking?: string;
  /** An `input` that is a string is sent as it is, for malformed arguments. */
  calls?: { name: string; input?: unknown; id?: string }[];
  /** Disjoint counts, which each protocol reports in its own way. Estimated from the sizes if absent. */
  usage?: { inputTokens?: number; outputTokens?: number; cacheReadTokens?: number; cacheWriteTokens?: number };
  /** The wait before the first byte. */
  delayMs?: number;
  /** The pieces of the text, or how many to make. A number with no `text` gives that many words. */
  deltas?: number | string[];
  /** The wait between events. */
  deltaDelayMs?: number;

  /** Answers with this HTTP error, whose body is `body`, or `message` in the protocol's own form. */
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  message?: string;
  /** Answers that the prompt is too long, in the protocol's own words. */
  overflow?: boolean;
  /** After the content, in place of the last events: break the connection, end the body, fall silent or send an error. */
  drop?: boolean;
  truncate?: boolean;
  stall?: boolean;
  streamError?: string;
  /** The output limit ends the reply, halfway through the last call's arguments if there is one. */
  cutOff?: boolean;
  /** The whole stream. A string is sent as it is, and an object as one event. */
  raw?: (string | Uint8Array | object)[];
}

export interface ViewMessage {
  role: "user" | "assistant" | "tool";
  text: string;
  thinking: string[];
  calls: { id: string; name: string; input: unknown }[];
  results: { callId: string; output: string; isError: boolean }[];
  images: number;
}

export interface SeenRequest {
  protocol: "anthropic" | "openai-chat" | "openai-responses" | "gemini";
  path: string;
  headers: Record<string, string>;
  // biome-ignore lint/suspicious/noExplicitAny: tests reach into each protocol's own JSON
  body: any;
  bytes: number;
  /** Resolves when the reply has ended or the client has hung up. */
  closed: Promise<void>;

  model: string;
  maxTokens?: number;
  system: string;
  tools: string[];
  messages: ViewMessage[];
  /** The text of all user messages, joined by line breaks. */
  userText: string;
  /** The outputs of all tool calls so far. */
  results: string[];
  /** The number of assistant messages so far. */
  step: number;
}

/** An array is served in order, one reply for each request that isn't refused. */
export type Script = Reply[] | ((request: SeenRequest) => Reply | Promise<Reply>);
