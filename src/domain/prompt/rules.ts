import type { FileSystem } from "../../ports/files.js";
import type { Skill } from "../../ports/skills.js";
import { decodeForReading } from "../files/encoding.js";
import { foldersDown, isInside, resolvePath } from "../paths.js";
import { clipMiddle, oneLine } from "../text/clip.js";

const RULES_FILES = ["AGENTS.md", "CLAUDE.md"];
const MAX_RULES_BYTES = 16 * 2 ** 20;
const MAX_RULES_CHARS = 40_000;
const MAX_SKILL_DESCRIPTION = 1024;

/**
 * The rules file of one folder, ready for a prompt. With `within`, a file that links out of that folder is passed
 * over, so that a cloned repository can't make us send one of the user's files.
 */
export async function readRules(files: FileSystem, folder: string, within?: string): Promise<string | undefined> {
  for (const name of RULES_FILES) {
    const path = resolvePath(folder, name);
    if ((await files.kindOf(path)) !== "file") continue;
    const real = await files.realPath(path);
    if (!real.ok || (within !== undefined && !isInside(real.value, within))) continue;
    const content = await files.read(real.value, MAX_RULES_BYTES);
    if (!content.ok) return `The rules in ${path} can't be read: ${content.error.message}. Tell the user.`;
    const text = decodeForReading(content.value.bytes).replaceAll("\r\n", "\n").trim();
    if (text) return `Rules from ${path}:\n${clipMiddle(text, MAX_RULES_CHARS, "Read the file for the rest")}`;
  }
  return undefined;
}

/** The profile's rules, those of each folder from the project down to the working one, and the list of skills. */
export async function standingRules(
  files: FileSystem,
  {
    folder,
    project = folder,
    profile,
    skills = [],
  }: { folder?: string; project?: string; profile?: string; skills?: readonly Skill[] },
): Promise<string> {
  const levels = folder === undefined || project === undefined ? [] : foldersDown(project, folder);
  const rules = await Promise.all([
    profile === undefined ? undefined : readRules(files, profile),
    ...levels.map((level) => readRules(files, level, project)),
  ]);
  return [...rules, skillList(skills)].filter(Boolean).join("\n\n");
}

function skillList(skills: readonly Skill[]): string | undefined {
  if (skills.length === 0) return undefined;
  const rows = skills.map(
    (skill) => `- ${skill.name} (${skill.path}): ${oneLine(skill.description, MAX_SKILL_DESCRIPTION)}`,
  );
  return ["Skills. When one fits the task, read its file and follow it:", ...rows].join("\n");
}
