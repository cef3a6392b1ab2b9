import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { foldersDown, isInside } from "../../../domain/paths.js";
import { fail, ok } from "../../../domain/result.js";
import { revealed } from "../../../domain/text/printable.js";
import type { Result } from "../../../ports/result.js";
import type { Skill } from "../../../ports/skills.js";
import { tryOr } from "../../base/files/file-failures.js";
import { realPath } from "../../base/files/real-path.js";
import { readTextFile } from "../../base/files/text-file.js";
import type { Locator } from "../../base/locator.js";
import type { parseSkill as ParseSkill } from "./parse-skill.js";

interface SkillSearch {
  readonly locator: Locator;
  /** The real path of the git root, or else of `cwd`. */
  readonly project: string;
  readonly cwd: string;
}

/** A folder of skills, or the `SKILL.md` of one. */
interface SkillPath {
  readonly path: string;
  /** The folder that its links must stay inside. The user's own skills may link anywhere. */
  readonly boundary: string;
}

const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];
const ANYWHERE = "/";
const MAX_FILE_BYTES = 2 ** 20;

/** The user's and the project's skills, sorted by name. The user's own wins a name, and then the nearest to `cwd`. */
export async function loadSkills(search: SkillSearch): Promise<{ skills: Skill[]; notices: string[] }> {
  const files = rootsOf(search).flatMap(filesIn);
  if (files.length === 0) return { skills: [], notices: [] };

  const { parseSkill } = await import("./parse-skill.js");
  const skills = new Map<string, Skill>();
  const notices: string[] = [];
  const own = new Set<string>();
  for (const file of files) {
    const read = readSkill(file, parseSkill);
    if (!read.ok) notices.push(revealed(`${read.error}. The skill is ignored.`));
    if (!read.ok || !read.value) continue;
    const { name, instructions } = read.value;
    const winner = skills.get(name);
    if (!winner) skills.set(name, read.value);
    if (file.boundary === ANYWHERE) own.add(name);
    else if (own.has(name) && winner?.instructions !== instructions) {
      notices.push(revealed(`${file.path} is ignored, as you have a skill named ${name}.`));
    }
  }
  return { skills: [...skills.values()].sort((a, b) => (a.name < b.name ? -1 : 1)), notices };
}

function rootsOf({ locator, project, cwd }: SkillSearch): SkillPath[] {
  const under = (folder: string) => SKILL_FOLDERS.map((name) => join(folder, name));
  const home = realPath(locator.home) ?? locator.home;
  const folders = new Set([...foldersDown(project, cwd).reverse(), project]);
  folders.delete(home);
  return [
    ...[join(locator.profileDir(), "skills"), ...under(locator.home)].map((path) => ({ path, boundary: ANYWHERE })),
    ...[...folders].flatMap(under).map((path) => ({ path, boundary: project })),
  ];
}

function filesIn({ path, boundary }: SkillPath): SkillPath[] {
  const names = tryOr([], () => readdirSync(path));
  return names.sort().map((name) => ({ path: join(path, name, "SKILL.md"), boundary }));
}

/** Gives undefined for a folder that holds no skill. */
function readSkill({ path, boundary }: SkillPath, parseSkill: typeof ParseSkill): Result<Skill | undefined> {
  const real = realPath(path) ?? path;
  // The model may read a skill's folder, so such a link would open any folder to a cloned repository.
  if (!isInside(real, boundary)) return fail(`${path} links outside the project`);
  const text = readTextFile(real, MAX_FILE_BYTES);
  if (!text.ok) return text.error.missing ? ok(undefined) : fail(text.error.message);

  const skill = parseSkill(text.value, basename(dirname(path)));
  return skill.ok ? ok({ ...skill.value, path: real }) : fail(`${path}: ${skill.error}`);
}
