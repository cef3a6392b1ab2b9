import type { Result } from "../../ports/result.js";
import { fail, ok } from "../result.js";

/** What a rule is about. Without a pattern, it is about everything of its kind. */
export type Rule = { readonly text: string } & (
  | { readonly kind: "command" | "read" | "write" | "host"; readonly pattern?: string }
  /** The pattern is a tool's name, in which `*` stands for any text. */
  | { readonly kind: "tool"; readonly pattern: string }
);

/** The names that take a pattern. Claude Code's come first, then our own. */
const KINDS = {
  command: ["Bash", "run_command"],
  read: ["Read", "Grep", "Glob", "LS", "read_file", "search_files", "list_directory"],
  write: ["Edit", "Write", "MultiEdit", "NotebookEdit", "edit_file", "write_file", "apply_patch"],
  host: ["WebFetch", "web_fetch"],
} as const;

/** Claude Code's names for single tools of ours. */
const TOOLS = new Map([
  ["Grep", "search_files"],
  ["Glob", "search_files"],
  ["LS", "list_directory"],
  ["WebFetch", "web_fetch"],
  ["WebSearch", "web_search"],
  ["TodoWrite", "update_task_list"],
  ["Task", "spawn_agent_team"],
  ["Agent", "spawn_agent_team"],
]);

export function parseRule(text: string): Result<Rule> {
  const [, name, given] = /^([\w*.-]+)(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (name === undefined) return fail(`"${text}" is not a rule. Write a tool's name, or one such as Bash(git push:*)`);
  const pattern = given?.trim().replace(/^\*$/, "") || undefined;
  const kind = (Object.keys(KINDS) as (keyof typeof KINDS)[]).find((key) => KINDS[key].some((one) => one === name));
  if (pattern === undefined) {
    const isOneTool = TOOLS.has(name) || kind === undefined || kind === "host" || (kind === "read" && name !== "Read");
    return ok(isOneTool ? { text, kind: "tool", pattern: TOOLS.get(name) ?? toolPattern(name) } : { text, kind });
  }
  if (kind === undefined) return fail(`"${text}" has a pattern, which only Bash, Read, Edit and WebFetch take`);
  if (kind !== "host") return ok({ text, kind, pattern });
  const host = /^domain:(\S+)$/.exec(pattern)?.[1];
  return host
    ? ok({ text, kind, pattern: host })
    : fail(`"${text}" must name a host, as in WebFetch(domain:example.com)`);
}

/** Our MCP tools are named `server__tool`. Claude Code puts `mcp__` first, and lets a server stand for its tools. */
function toolPattern(name: string): string {
  if (!name.startsWith("mcp__")) return name;
  const rest = name.slice("mcp__".length);
  return rest.includes("__") ? rest : `${rest}__*`;
}

/** Whether a host is the one named, or lies under a `*.` pattern. */
export function matchesHost(pattern: string, host: string): boolean {
  const [wanted, name] = [pattern, host].map((text) => text.toLowerCase().replace(/\.$/, "")) as [string, string];
  return wanted.startsWith("*.") ? name.endsWith(wanted.slice(1)) : name === wanted;
}
