import type { ImageBlock } from "../../../ports/message.js";
import type { ModelRequest } from "../../../ports/model.js";
import type { Compat } from "../../../ports/settings.js";
import type { ToolDescriptor } from "../../../ports/tool.js";
import { strictSchema } from "../strict-schema.js";

/** A tool as a function, strict if the endpoint and its schema allow that. */
export function functionOf({ name, description, inputSchema }: ToolDescriptor, { strictTools }: Compat) {
  const strict = strictTools ? strictSchema(inputSchema, "nullable") : undefined;
  return { name, description, parameters: strict ?? inputSchema, ...(strict && { strict: true }) };
}

export function dataUrl({ mediaType, data }: ImageBlock): string {
  return `data:${mediaType};base64,${data}`;
}

/** The key may have 64 characters. The id's end is used, because ids can share a prefix. */
export function cacheKey({ sessionId, cacheGroup = sessionId }: ModelRequest): string {
  return cacheGroup.slice(-64);
}
