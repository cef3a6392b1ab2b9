import { requestOf, textOf } from "../../domain/conversation/history.js";
import { hashText } from "../../domain/text/hash.js";
import type { RunError } from "../../ports/events.js";
import type { Message } from "../../ports/message.js";
import type { ApprovalRequest } from "../../ports/permission.js";

/** The last event of a stream. */
export type ChatEnd =
  | { readonly kind: "done" }
  | ({ readonly kind: "approval_requested"; readonly id: string } & Omit<ApprovalRequest, "folder">)
  | ({ readonly kind: "failed" } & Pick<RunError, "code" | "retryable"> & { readonly reason: RunError["kind"] })
  /** The turn has no answer, and nobody is working on it. A run without input carries it on. */
  | { readonly kind: "interrupted" };

/** What a browser is sent. It holds no tool's input or result, no thinking, and no error's text. */
export type ChatEvent =
  | { readonly kind: "prompt"; readonly text: string }
  /** Adds to the text that is being written. */
  | { readonly kind: "text_delta"; readonly delta: string }
  /** That text is whole, and stored. */
  | { readonly kind: "text_end" }
  /** Drop the text that has had no `text_end`. */
  | { readonly kind: "text_reset" }
  | { readonly kind: "tool_started"; readonly id: string; readonly name: string }
  | { readonly kind: "tool_finished"; readonly id: string; readonly isError: boolean }
  /** The client's place is no longer in the history. Drop everything: what is stored follows. */
  | { readonly kind: "reset" }
  | ChatEnd;

/** A stored event. Its `id` is the same in every process, and outlasts a compaction of what came before it. */
export interface Entry {
  readonly id: string;
  readonly event: ChatEvent;
  /** For `text_end`, the text that it ends. */
  readonly text?: string;
}

export function entriesOf(messages: readonly Message[]): Entry[] {
  const entries: Entry[] = [];
  // An id counts from the latest run or call, since those have ids of their own. Before the first of them it counts from
  // the opening text, so that an id from before a compaction never names a place after it.
  let [anchor, count] = [hashText(textOf(messages[0])), 0];
  const add = (event: ChatEvent, newAnchor?: string, text?: string) => {
    if (newAnchor) [anchor, count] = [encodeURIComponent(newAnchor.toWellFormed()), 0];
    entries.push({ id: `${anchor}:${count++}`, event, text });
  };
  for (const message of messages) {
    if (message.role === "user") {
      const text = requestOf(message);
      if (text || message.runId) add({ kind: "prompt", text }, message.runId);
      continue;
    }
    const text = textOf(message);
    if (text) add({ kind: "text_end" }, undefined, text);
    for (const block of message.blocks) {
      if (block.kind === "tool_call") add({ kind: "tool_started", id: block.id, name: block.name }, block.id);
      if (block.kind === "tool_result") add({ kind: "tool_finished", id: block.callId, isError: block.isError });
    }
  }
  return entries;
}

/** How a conversation stands when no run is active. */
export function endOf(messages: readonly Message[], approval?: { id: string; request: ApprovalRequest }): ChatEnd {
  if (approval) {
    const { folder: _, ...request } = approval.request;
    return { kind: "approval_requested", id: approval.id, ...request };
  }
  const last = messages.at(-1);
  const isAnswered = !last || (last.role === "assistant" && last.blocks.every(({ kind }) => kind !== "tool_call"));
  return { kind: isAnswered ? "done" : "interrupted" };
}
