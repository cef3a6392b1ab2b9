import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { foldersDown, isInside } from "../../../domain/paths.js";
import { tryOr } from "../../base/files/file-failures.js";
import { pathUnder } from "../../base/files/path-under.js";
import { realPath } from "../../base/files/real-path.js";
import type { Locator } from "../../base/locator.js";
import type { DefinitionFile, DefinitionKind, DefinitionOptions, Definitions } from "./definition.js";

export interface DefinitionSearch extends DefinitionOptions {
  readonly locator: Locator;
  readonly cwd: string;
}

/** A skill wins a name from a command of the same place. */
const FOLDERS: readonly (readonly [kind: DefinitionKind, name: string])[] = [
  ["skill", "skills"],
  ["command", "commands"],
  ["agent", "agents"],
];
const PARENTS = [".agents", ".claude"];
const MAX_DEPTH = 3;

/** The user's and the project's skills, commands and agents. The user's own wins a name, and then the nearest to `cwd`. */
export async function loadDefinitions(search: DefinitionSearch): Promise<Definitions> {
  const files = findFiles(search);
  if (files.length === 0) return { skills: [], agents: [], notices: [], unused: [] };
  const { readDefinitions } = await import("./read-definitions.js");
  return readDefinitions(files, search);
}

function findFiles({ locator, project, cwd }: DefinitionSearch): DefinitionFile[] {
  const under = (folder: string) => PARENTS.map((name) => pathUnder(folder, name));
  const folders = new Set([...foldersDown(project, cwd).reverse(), project]);
  folders.delete(realPath(locator.home) ?? locator.home);
  const filesOf = (parent: string, isOwn: boolean) =>
    (isFolder(parent) ? FOLDERS : []).flatMap(([kind, name]) => filesIn(pathUnder(parent, name), kind, isOwn, project));
  return [
    ...[locator.profileDir(), ...under(locator.home)].flatMap((parent) => filesOf(parent, true)),
    ...filesIn(pathUnder(locator.home, ".codex/prompts"), "command", true, project),
    ...[...folders].flatMap(under).flatMap((parent) => filesOf(parent, false)),
  ];
}

function filesIn(root: string, kind: DefinitionKind, isOwn: boolean, project: string): DefinitionFile[] {
  const namesIn = (folder: string) => (isFolder(folder) ? tryOr([], () => readdirSync(folder)).sort() : []);
  if (kind === "skill") return namesIn(root).map((name) => ({ kind, isOwn, name, path: join(root, name, "SKILL.md") }));

  const walk = (parts: readonly string[]): DefinitionFile[] => {
    const path = join(root, ...parts);
    if (path.endsWith(".md")) return [{ kind, isOwn, name: parts.join(":").slice(0, -".md".length), path }];
    const names = parts.length > MAX_DEPTH ? [] : namesIn(path).filter((name) => !/^\.|^readme\.md$/i.test(name));
    const leadsOut = names.length > 0 && parts.length > 0 && !isOwn && !isInside(realPath(path) ?? path, project);
    return leadsOut ? [] : names.flatMap((name) => walk([...parts, name]));
  };
  return isFolder(root) ? walk([]) : [];
}

/** Asking first is much cheaper than the exception of a failed listing, which most starts would pay for. */
function isFolder(path: string): boolean {
  return tryOr(false, () => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true);
}
