import type { ImageBlock } from "../../../ports/message.js";
import type { ModelRequest } from "../../../ports/model.js";

export function dataUrl({ mediaType, data }: ImageBlock): string {
  return `data:${mediaType};base64,${data}`;
}

/** The limit is 64 characters. Ids that share a start differ at the end. */
export function cacheKey({ sessionId }: ModelRequest): string {
  return sessionId.slice(-64);
}
