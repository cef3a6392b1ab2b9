import { applyRecord, type FoldedState } from "../../domain/conversation/fold.js";
import { NOTHING_SPENT } from "../../domain/conversation/usage.js";
import type { ConversationLog, ConversationRecord, ConversationState } from "../../ports/conversation.js";
import { succeeded } from "./contract-case.js";

const spent = { usage: { inputTokens: 120, outputTokens: 30, cacheReadTokens: 80 }, cost: 0.25 };

export function began(id: string, fields: Partial<ConversationState> = {}): ConversationRecord {
  const state: ConversationState = {
    id,
    folder: "/project",
    createdAt: 1_800_000_000_000,
    title: 'Fix "größe"',
    model: "scripted/sample",
    system: "Be brief.",
    tools: [],
    briefing: { folder: "/project", platform: "linux", date: "2027-01-15", rules: "" },
    messages: [],
    tasks: [],
    spent: NOTHING_SPENT,
    ...fields,
  };
  return { version: 1, type: "began", state };
}

export function said(text: string): ConversationRecord {
  return { type: "user", message: { role: "user", blocks: [{ kind: "text", text }] } };
}

/** A turn with every kind of block, and text that trips line readers and encoders. */
export const TURN: readonly ConversationRecord[] = [
  said("one\ntwo\r\nthree\u2028four\u2029 \0 😀 \ud83d"),
  {
    type: "assistant",
    spent,
    message: {
      role: "assistant",
      origin: "scripted",
      blocks: [
        { kind: "thinking", text: "Look first.", signature: "c2ln" },
        { kind: "text", text: "Reading.", native: { id: "m1" } },
        { kind: "tool_call", id: "a", name: "read_file", input: { path: "a.png" } },
        { kind: "tool_call", id: "b", name: "update_task_list", input: {} },
      ],
    },
  },
  {
    type: "result",
    result: {
      kind: "tool_result",
      callId: "a",
      output: "an image",
      isError: false,
      images: [{ kind: "image", mediaType: "image/png", data: "aGk=" }],
    },
  },
  {
    type: "result",
    result: { kind: "tool_result", callId: "b", output: "noted", isError: false },
    tasks: [{ title: "Fix it", status: "in_progress" }],
  },
  { type: "spent", spent },
];

/** Appends as an agent does, and returns the last state. */
export async function appendAll(
  log: ConversationLog,
  records: readonly ConversationRecord[],
  from?: ConversationState,
) {
  let state: FoldedState | undefined = from && { ...from, messages: [...from.messages] };
  for (const record of records) {
    state = applyRecord(state, record);
    succeeded(await log.append(record, state));
  }
  return state;
}
