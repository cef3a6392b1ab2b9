import type { Usage } from "../../src/ports/message.js";

/** What the proxy must know of a protocol. An event is one object of a stream, or a whole reply that wasn't streamed. */
export interface Dialect {
  path: RegExp;
  /** Lowers the request's output limit, or sets it if there is none. */
  limitOutput(body, most: number): void;
  /** Absent if the protocol has no seed. */
  withSeed?(body, seed: number): object;
  usage(events): Usage | undefined;
  countCalls(events): number;
  /** Whether this event shows that the reply is whole. */
  isLast(event): boolean;
}

const lower = (fields, name, most) => Object.assign(fields, { [name]: Math.min(fields[name] ?? most, most) });
const count = (items, type) => items.filter((item) => type.test(item?.type)).length;
const lastOf = (events, read) => events.map(read).findLast(Boolean);

/** Converts counts in which the cached tokens are part of the input. */
function disjoint(input, outputTokens, cacheReadTokens, cacheWriteTokens?): Usage {
  const cached = { cacheReadTokens: cacheReadTokens ?? 0, cacheWriteTokens: cacheWriteTokens ?? 0 };
  return { inputTokens: input - cached.cacheReadTokens - cached.cacheWriteTokens, outputTokens, ...cached };
}

const messages: Dialect = {
  path: /^\/messages$/,
  limitOutput: (body, most) => lower(body, "max_tokens", most),
  usage(events) {
    const reports = events.flatMap((event) => event.message?.usage ?? event.usage ?? []);
    const latest = (name) => lastOf(reports, (report) => report[name]) ?? 0;
    if (reports.length === 0) return undefined;
    return {
      inputTokens: latest("input_tokens"),
      outputTokens: latest("output_tokens"),
      cacheReadTokens: latest("cache_read_input_tokens"),
      cacheWriteTokens: latest("cache_creation_input_tokens"),
    };
  },
  countCalls(events) {
    const blocks = events.flatMap((event) => event.content_block ?? event.content ?? []);
    return count(blocks, /^tool_use$/);
  },
  isLast: (event) => Boolean(event.delta?.stop_reason ?? event.stop_reason),
};

const chatCompletions: Dialect = {
  path: /^\/chat\/completions$/,
  limitOutput: (body, most) =>
    lower(body, "max_completion_tokens" in body ? "max_completion_tokens" : "max_tokens", most),
  withSeed: (body, seed) => ({ ...body, seed }),
  usage(events) {
    const usage = lastOf(events, (event) => event.usage ?? event.choices?.[0]?.usage);
    if (!usage) return undefined;
    const details = usage.prompt_tokens_details;
    // Some servers count reasoning in the total only.
    const output = Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - usage.prompt_tokens);
    return disjoint(
      usage.prompt_tokens,
      output,
      details?.cached_tokens ?? usage.cached_tokens,
      details?.cache_write_tokens,
    );
  },
  countCalls(events) {
    const choices = events.flatMap((event) => event.choices ?? []);
    const pieces = choices.flatMap(({ delta, message }) => (delta ?? message)?.tool_calls ?? []);
    // Some servers repeat the name in every piece of a call.
    const named = pieces.filter((piece) => (piece.function ?? piece.custom)?.name);
    return new Set(named.map((piece) => piece.id || piece.index)).size;
  },
  isLast: (event) => Boolean(event.choices?.[0]?.finish_reason),
};

const responses: Dialect = {
  path: /^\/responses$/,
  limitOutput: (body, most) => lower(body, "max_output_tokens", most),
  usage(events) {
    const usage = lastOf(events, (event) => (event.response ?? event).usage);
    const details = usage?.input_tokens_details;
    return (
      usage && disjoint(usage.input_tokens, usage.output_tokens, details?.cached_tokens, details?.cache_write_tokens)
    );
  },
  countCalls(events) {
    const items = events.flatMap((event) =>
      event.type === "response.output_item.done" ? event.item : (event.output ?? []),
    );
    return count(items, /_call$/);
  },
  isLast: (event) => /^(response\.)?(completed|incomplete)$/.test(event.type ?? event.status),
};

const gemini: Dialect = {
  path: /^\/models\/[^/]+:(streamG|g)enerateContent$/,
  limitOutput(body, most) {
    body.generationConfig = lower({ ...body.generationConfig }, "maxOutputTokens", most);
  },
  withSeed: (body, seed) => ({ ...body, generationConfig: { ...body.generationConfig, seed } }),
  usage(events) {
    const usage = lastOf(events, (event) => event.usageMetadata);
    const output = (usage?.candidatesTokenCount ?? 0) + (usage?.thoughtsTokenCount ?? 0);
    return usage && disjoint(usage.promptTokenCount ?? 0, output, usage.cachedContentTokenCount);
  },
  countCalls(events) {
    return events.flatMap((event) => event.candidates?.[0]?.content?.parts ?? []).filter((part) => part.functionCall)
      .length;
  },
  isLast: (event) => Boolean(event.candidates?.[0]?.finishReason ?? event.promptFeedback?.blockReason),
};

export function dialectAt(path: string) {
  return [messages, chatCompletions, responses, gemini].find((dialect) => dialect.path.test(path));
}
