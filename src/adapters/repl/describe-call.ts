import { pathsInPatch } from "../../domain/files/patch-format.js";
import { count } from "../../domain/text/amounts.js";

export interface CallDescription {
  readonly verb: string;
  /** Untrusted, and possibly of many lines: escape it before showing it. */
  readonly subject: string;
}

/** The verb for each built-in tool, then the inputs that make up its subject. */
const PHRASES = new Map<string, readonly [string, ...string[]]>([
  ["read_file", ["read", "path"]],
  ["list_directory", ["list", "path"]],
  ["search_files", ["search", "content_pattern", "file_pattern", "path"]],
  ["web_search", ["search web", "query"]],
  ["web_fetch", ["fetch", "url"]],
  ["update_task_list", ["plan"]],
  ["write_file", ["write", "path"]],
  ["edit_file", ["edit", "path"]],
  ["run_command", ["run", "command"]],
  ["manage_job", ["job", "id", "action"]],
  ["recall_output", ["recall", "id"]],
  ["delegate", ["delegate", "prompt"]],
  ["ask_user", ["ask", "question"]],
  ["team_board", ["board", "note"]],
  ["report_outcome", ["report", "status", "reason"]],
]);

/** A call in a few words, the same in every view. The input may not have been validated. */
export function describeCall(name: string, input: unknown): CallDescription {
  if (name === "apply_patch") return { verb: "edit", subject: pathsInPatch(String(Object(input).input)).join(", ") };
  if (name === "spawn_agent_team") return { verb: "team", subject: count(Object(input).tasks?.length ?? 0, "task") };
  if (name === "manage_team") return { verb: "team", subject: describeChanges(Object(input)) };
  const phrase = PHRASES.get(name);
  if (!phrase) return { verb: name, subject: JSON.stringify(input) ?? "" };
  const [verb, ...keys] = phrase;
  const values = keys.map((key) => (input as Record<string, unknown> | undefined)?.[key]);
  return { verb, subject: values.filter((value) => value !== undefined && value !== null).join(" ") };
}

/** The model counts tasks from 0, and every screen from 1. */
function describeChanges({ add, retry, cancel, message }: Record<string, unknown>): string {
  const list = (verb: string, items: unknown, word: (item: unknown) => string) =>
    Array.isArray(items) && items.length > 0 ? `${verb} ${items.map(word).join(", ")}` : [];
  const numbered = (index: unknown) => `task ${Number(index) + 1}`;
  const changes = [
    list("add", add, (task) => `"${Object(task).title}"`),
    list("retry", retry, numbered),
    list("cancel", cancel, numbered),
    message ? `say "${message}"` : [],
  ];
  return changes.flat().join("; ") || "wait";
}
