import { fail, messageOf, ok } from "../../domain/result.js";
import type { RunEvent, Snapshot } from "../../ports/events.js";
import type { Message } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";

export type WireRequest =
  | { readonly type: "submit"; readonly input: string; readonly approvals?: boolean }
  | { readonly type: "steer"; readonly input: string; readonly teammate?: string }
  | { readonly type: "abort"; readonly teammate?: string }
  | {
      readonly type: "approve";
      readonly id: string;
      readonly allow: boolean;
      readonly always?: boolean;
      readonly reason?: string;
    };

/** The fields of each request, and their types. A `?` marks one that may be left out. */
const FIELDS = new Map<unknown, Record<string, string>>([
  ["submit", { input: "string", approvals: "boolean?" }],
  ["steer", { input: "string", teammate: "string?" }],
  ["abort", { teammate: "string?" }],
  ["approve", { id: "string", allow: "boolean", always: "boolean?", reason: "string?" }],
]);

export function parseRequest(line: string): Result<WireRequest> {
  let request: Record<string, unknown> | null;
  try {
    request = JSON.parse(line);
  } catch (thrown) {
    return fail(`the line is not JSON: ${messageOf(thrown)}`);
  }
  const fields = FIELDS.get(request?.type);
  if (!request || !fields)
    return fail(`a request is an object whose "type" is one of: ${[...FIELDS.keys()].join(", ")}`);
  for (const [name, type] of Object.entries(fields)) {
    const value = request[name];
    const fits = value === undefined ? type.endsWith("?") : type.startsWith(typeof value);
    if (!fits) return fail(`in ${request.type} requests, "${name}" must be a ${type.replace("?", "")}`);
  }
  if (typeof request.input === "string" && request.input.trim() === "") return fail(`"input" is empty`);
  return ok(request as WireRequest);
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
