export const BROKEN = { kind: "transient" };

/** The JSON events of a body. */
export function eventsOf(body) {
  const data = body.split(/\r?\n/).flatMap((line) => (line.startsWith("data:") ? line.slice(5).trim() : []));
  return data.filter((text) => text && text !== "[DONE]").map((text) => JSON.parse(text));
}

/** Events in the form that an SDK's `fromReadableStream` takes. */
export function jsonLines(events) {
  return new Blob(events.map((event) => `${JSON.stringify(event)}\n`)).stream();
}

export function callOf(id, name, json) {
  return { id, name, input: JSON.parse(json || "{}") };
}

/** For a provider whose input count includes the cached tokens. */
export function disjoint(input, output, cacheRead, cacheWrite) {
  const cacheReadTokens = cacheRead ?? 0;
  const cacheWriteTokens = cacheWrite ?? 0;
  const inputTokens = input - cacheReadTokens - cacheWriteTokens;
  return { inputTokens, outputTokens: output, cacheReadTokens, cacheWriteTokens };
}
