import { fail, messageOf, ok } from "../../domain/result.js";
import type { RunEvent, Snapshot } from "../../ports/events.js";
import type { Message } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import { violationsOf } from "../base/validation/violation.js";
import { isRequest, REQUEST_FIELDS, type WireRequest } from "./request.schema.js";

export function parseRequest(line: string): Result<WireRequest> {
  let request: unknown;
  try {
    request = JSON.parse(line);
  } catch (thrown) {
    return fail(`the line is not JSON: ${messageOf(thrown)}`);
  }
  if (!isRequest(request)) return fail(firstMistake(Object(request).type));
  const { input } = Object(request);
  return typeof input === "string" && input.trim() === "" ? fail(`"input" is empty`) : ok(request);
}

/** Words the errors of the latest `isRequest`. An error in no field means that the type is unknown. */
function firstMistake(type: WireRequest["type"]): string {
  const invalid = violationsOf(isRequest.errors).map(({ path }) => path[0]);
  const fields = typeof type === "string" ? Object.entries(REQUEST_FIELDS[type] ?? {}) : [];
  const [name, schema] = fields.find(([field]) => invalid.includes(field)) ?? [];
  if (Array.isArray(schema?.enum)) return `in ${type} requests, "${name}" must be one of: ${schema.enum.join(", ")}`;
  if (schema) return `in ${type} requests, "${name}" must be a ${schema.type}`;
  return `a request is an object whose "type" is one of: ${Object.keys(REQUEST_FIELDS).join(", ")}`;
}

export function eventLine(event: RunEvent): string {
  return lineOf({
    type: "event",
    event: "snapshot" in event ? { ...event, snapshot: publicSnapshot(event.snapshot) } : event,
  });
}

export function resultLine(snapshot: Snapshot): string {
  return lineOf({ type: "result", snapshot: publicSnapshot(snapshot) });
}

export function errorLine(message: string): string {
  return lineOf({ type: "error", message });
}

/** Some clients take U+2028 and U+2029 for line ends. */
function lineOf(response: object): string {
  return `${JSON.stringify(response).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`)}\n`;
}

/** Spells out every key, because the protocol fixes their order, and providers' own data is no part of it. */
function publicSnapshot({ runId, sessionId, phase, messages, pending, usageTotal, model, error }: Snapshot) {
  const shown = messages.map(({ role, blocks }) => ({ role, blocks: blocks.map(publicBlock) }));
  return { runId, sessionId, phase, messages: shown, pending: pending.map(publicBlock), usageTotal, model, error };
}

function publicBlock(block: Message["blocks"][number]): object {
  const { kind } = block;
  switch (kind) {
    case "text":
      return { kind, text: block.text };
    case "thinking":
      return { kind, text: block.text, signature: block.signature };
    case "tool_call":
      return { kind, id: block.id, name: block.name, input: block.input };
    case "tool_result":
      return { kind, callId: block.callId, output: block.output, isError: block.isError, images: block.images };
    case "image":
      return { kind, mediaType: block.mediaType, data: block.data };
  }
}
