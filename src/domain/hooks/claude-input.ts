// What a hook that was written for Claude Code expects on its standard input.
import type { JsonObject } from "../../ports/message.js";
import type { HookEvent } from "../../ports/settings.js";
import { resolvePath } from "../paths.js";
import { claudeToolNames } from "../tools/claude-names.js";
import type { HookFacts } from "./hook-format.js";

export const CLAUDE_EVENTS: Readonly<Record<HookEvent, string>> = {
  sessionStart: "SessionStart",
  promptSubmit: "UserPromptSubmit",
  beforeTool: "PreToolUse",
  afterTool: "PostToolUse",
  turnEnd: "Stop",
  notify: "Notification",
};

export const NOTIFICATION_TYPES = {
  approval: "permission_prompt",
  question: "elicitation_dialog",
  finished: "idle_prompt",
} as const;

/** Claude Code's names for the fields of our tools' inputs. */
const FIELD_NAMES = new Map([
  ["old_text", "old_string"],
  ["new_text", "new_string"],
  ["max_lines", "limit"],
  ["background", "run_in_background"],
  ["content_pattern", "pattern"],
  ["file_pattern", "glob"],
  ["agent", "subagent_type"],
]);
const FILE_TOOLS = ["read_file", "edit_file", "write_file"];

export function claudeInput(facts: HookFacts): Record<string, unknown> {
  const { event, sessionId, folder, tool, input = {}, output, reason, objections } = facts;
  const toolInput = tool === undefined ? undefined : claudeToolInput(tool, input, folder);
  return {
    session_id: sessionId,
    // Our conversations aren't in the format that such a hook would read.
    transcript_path: "/dev/null",
    cwd: folder,
    hook_event_name: CLAUDE_EVENTS[event],
    source: facts.source,
    prompt: facts.prompt,
    tool_name: tool && claudeToolNames(tool)[0],
    tool_input: toolInput,
    tool_response:
      output === undefined ? undefined : { success: true, stdout: output, stderr: "", filePath: toolInput?.file_path },
    stop_hook_active: objections === undefined ? undefined : objections > 0,
    last_assistant_message: facts.answer,
    notification_type: reason && NOTIFICATION_TYPES[reason],
    message: facts.message,
  };
}

/** The input that a hook's `updatedInput` stands for. A field of a built-in tool that it leaves out keeps its value. */
export function inputFromClaude({ tool = "", input = {}, folder }: HookFacts, updated: JsonObject): JsonObject {
  if (tool.includes("__")) return updated;
  const given = claudeToolInput(tool, input, folder);
  const ourNames = new Map([...FIELD_NAMES].map(([ours, theirs]) => [theirs, ours])).set("file_path", "path");
  // Only Claude Code shows a call's description.
  const changed = Object.entries(updated).filter(([name, value]) => name !== "description" && value !== given[name]);
  return { ...input, ...Object.fromEntries(changed.map(([name, value]) => [ourNames.get(name) ?? name, value])) };
}

function claudeToolInput(tool: string, input: JsonObject, folder: string): Record<string, unknown> {
  if (tool.includes("__")) return input;
  const renamed = Object.entries(input).map(([name, value]) => [FIELD_NAMES.get(name) ?? name, value]);
  const isOnFile = FILE_TOOLS.includes(tool) && typeof input.path === "string";
  return { ...Object.fromEntries(renamed), ...(isOnFile && { file_path: resolvePath(folder, String(input.path)) }) };
}
