import { note } from "../../domain/conversation/history.js";
import { resolvePath } from "../../domain/paths.js";
import type { UserBlock } from "../../ports/message.js";
import type { Skill } from "../../ports/skills.js";

const PLACEHOLDER = /\\?\$(?:ARGUMENTS\[(\d+)\]|\{(\w+)\}|(ARGUMENTS|\d+(?:\.\d+)?|\w+))/g;
const WORD = /"[^"]*"(?!\S)|'[^']*'(?!\S)|\S+/g;
const INLINE_COMMAND = /(^|\s)!`[^`]+`|^```!/m;
const RUN_INLINE_COMMANDS = "Above, each command that is marked with ! stands for its output. Run those first.";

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
  const skill = skills.find(({ name, onlyFor }) => name === called?.name && onlyFor !== "model");
  if (!called || !skill) return undefined;
  const heading = `Follow this ${skill.isCommand ? "command" : "skill"}, from ${skill.path}:`;
  // The model runs them, so that they pass the gate as any command does.
  const advice = INLINE_COMMAND.test(skill.instructions) ? [RUN_INLINE_COMMANDS] : [];
  return note([heading, filledIn(skill, called.args), ...advice].join("\n\n"));
}

/** A placeholder with no argument stays as written, since `$2` may be a price or a part of a script. */
function filledIn({ instructions, path, argumentNames = [] }: Skill, args: string): string {
  const words = (args.match(WORD) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/s, "$2"));
  // Claude Code counts from `$0`. Codex counts from `$1`, as Claude Code once did.
  const first = /(?<!\\)\$(?:0(?!\w|\.\d)|ARGUMENTS\[)/.test(instructions) ? 0 : 1;
  return instructions.replace(PLACEHOLDER, (written, index?: string, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    if (written.startsWith("\\")) {
      // A backslash keeps a placeholder as text. Before anything else, as in `\$HOME`, it is the script's own.
      const isPlaceholder = index !== undefined || /^(\d|ARGUMENTS$)/.test(name) || argumentNames.includes(name);
      return isPlaceholder ? written.slice(1) : written;
    }
    if (index !== undefined) return words[Number(index)] ?? written;
    if (name === "ARGUMENTS") return args;
    if (name === "CLAUDE_SKILL_DIR") return resolvePath(path, "..");
    if (argumentNames.includes(name)) return words[argumentNames.indexOf(name)] ?? "";
    return (/^\d+$/.test(bare ?? "") ? words[Number(name) - first] : undefined) ?? written;
  });
}
