import type { SessionUpdate, ToolCallContent } from "@agentclientprotocol/sdk";
import { printable } from "../../domain/text/printable.js";
import type { DiffHunk } from "../../ports/files.js";

type ChunkKind = "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk";

export function chunk(sessionUpdate: ChunkKind, text: string): SessionUpdate {
  return { sessionUpdate, content: { type: "text", text } };
}

/** A message from the program, set apart from the model's text. */
export function programMessage(text: string): SessionUpdate {
  return chunk("agent_message_chunk", `\n\n${text.includes("\n") ? codeBlock(text) : printable(text)}\n\n`);
}

export function verbatim(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text: codeBlock(text) } };
}

/** One diff for each hunk, so that a small change to a large file stays small. */
export function diffs(path: string, hunks: readonly DiffHunk[], created = false): ToolCallContent[] {
  return hunks.map(({ lines }) => {
    const without = (mark: string) => lines.flatMap((line) => (line[0] === mark ? [] : `${line.slice(1)}\n`)).join("");
    return { type: "diff", path, oldText: created ? null : without("+"), newText: without("-") };
  });
}

/** Editors render Markdown. Nothing in an indented block can end it, so untrusted text stays text. */
function codeBlock(text: string): string {
  return printable(text).trimEnd().replace(/^/gm, "    ");
}
