import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { systemClock, systemRandomness } from "../../adapters/base/clock.js";
import { causeOf } from "../../adapters/base/files/file-failures.js";
import { gitRootOf } from "../../adapters/base/files/project.js";
import { realPath } from "../../adapters/base/files/real-path.js";
import type { Locator } from "../../adapters/base/locator.js";
import { journalStore } from "../../adapters/stores/conversations/journal-store.js";
import { isInside, withHome } from "../../domain/paths.js";
import { fail, ok } from "../../domain/result.js";
import { shellQuoted } from "../../domain/text/shell-quote.js";
import type { Result } from "../../ports/result.js";
import { listFlag, textFlag } from "../invocation/parse.js";
import type { BootStart, Located } from "./context.js";

/** These are often kept out of git, and a worktree without them would lose the user's limits and rules. */
const SETUP_FILES = [
  ".indusagi/settings.json",
  ".claude/settings.json",
  ".claude/settings.local.json",
  ".mcp.json",
  "AGENTS.md",
  "CLAUDE.md",
  "CLAUDE.local.md",
];

/** The real path of the folder to work in. With `--worktree`, this makes it. */
export async function workingFolder(context: BootStart, locator: Locator): Promise<Result<string>> {
  const { invocation, io } = context;
  const given = textFlag(invocation, "cwd") ?? textFlag(invocation, "dir") ?? ".";
  try {
    const folder = realpathSync.native(resolve(io.cwd ?? ".", given));
    if (!statSync(folder).isDirectory()) return fail(`the working folder "${given}" is not a folder.`);
    return invocation.flags.worktree ? enterWorktree(folder, context, locator) : ok(folder);
  } catch (thrown) {
    return fail(`can't work in the folder "${given}": ${causeOf(thrown)}. Start in another, or name one.`);
  }
}

/** The real paths that `--add-dir` names. They are relative to where the command was typed, as `--cwd` is. */
export function addedFolders({ invocation, io, locator }: Located): Result<string[]> {
  const folders: string[] = [];
  for (const given of listFlag(invocation, "add-dir")) {
    const expanded = withHome(given, locator.home);
    const folder = realPath(resolve(io.cwd ?? ".", expanded));
    if (!folder || !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      return fail(`flag "--add-dir" expects a folder but got "${given}".`);
    if (isInside(folder, realPath(locator.profileDir()) ?? locator.profileDir()))
      return fail(`flag "--add-dir" can't open the profile, which holds your keys.`);
    folders.push(folder);
  }
  return ok(folders);
}

async function enterWorktree(from: string, context: BootStart, locator: Locator): Promise<Result<string>> {
  const { env, notices, closables } = context;
  const project = gitRootOf(from);
  if (!project) return fail(`flag "--worktree" needs a git repository, and ${from} is not in one.`);
  const { addWorktree } = await import("../../adapters/git/worktree.js");
  const name = `${systemClock.today()}-${systemRandomness.id().slice(-4)}`;
  const carried = [...new Set([project, from])].flatMap((place) => SETUP_FILES.map((file) => join(place, file)));
  const added = await addWorktree({ project, folder: from, name, carried, env });
  if (!added.ok) return fail(`can't make a worktree: ${added.error}.`);

  const { root, folder, branch, leavesChanges, removeIfUntouched } = added.value;
  const leftBehind = leavesChanges ? ` Your uncommitted changes stay in ${project}.` : "";
  notices.post(`Working in ${root}, on the new branch ${branch}.${leftBehind}`, "info");
  closables.push(async () => {
    // A stored conversation needs its folder in order to be resumed.
    const stored = await journalStore(locator.sessionsDir()).list({ folder, limit: 1 });
    if (stored.length === 0 && (await removeIfUntouched())) return notices.post("Removed the unused worktree.", "info");
    const removal = `git worktree remove ${shellQuoted(root)}`;
    notices.post(`The worktree and its branch ${branch} are kept. When you are done with it: ${removal}`, "info");
  });
  return ok(folder);
}
