import { note } from "../../domain/conversation/history.js";
import type { UserBlock } from "../../ports/message.js";
import type { Skill } from "../../ports/skills.js";

/** A line's `/name` and the words after it. A line that begins with a path, such as `/etc/hosts is wrong`, has none. */
export function parseSlashCommand(line: string): { name: string; args: string } | undefined {
  const [, name, args = ""] = /^\/([^\s/]+)(?:\s+([\s\S]*))?$/.exec(line.trim()) ?? [];
  return name === undefined ? undefined : { name, args };
}

/** The prompt for a line that calls a skill by name, with the skill's instructions. */
export function skillPrompt(line: string, skills: readonly Skill[]): UserBlock[] | undefined {
  const instructions = skillNote(line, skills);
  return instructions && [{ kind: "text", text: line }, instructions];
}

export function skillNote(line: string, skills: readonly Skill[]): UserBlock | undefined {
  const called = parseSlashCommand(line);
  const skill = skills.find(({ name }) => name === called?.name);
  if (!called || !skill) return undefined;
  const instructions = skill.instructions.replaceAll("$ARGUMENTS", () => called.args);
  return note(`Follow this skill, from ${skill.path}:\n\n${instructions}`);
}
