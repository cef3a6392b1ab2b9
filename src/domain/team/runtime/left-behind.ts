import type { Gitlink } from "../../../ports/snapshots.js";
import type { LeftBehind } from "../../../ports/team.js";
import type { KeptLeftovers, WorkFacts } from "../../../ports/team-store.js";
import { someOf } from "../../text/amounts.js";
import { shellQuoted } from "../../text/shell-quote.js";

/** Undefined if the work left nothing. */
export function leftBehindBy({ leftovers = [] }: WorkFacts): LeftBehind[] | undefined {
  const named = leftovers.flatMap(({ paths, folder = "" }) => (paths.length > 0 ? { paths, folder } : []));
  return named.length > 0 ? named : undefined;
}

/** The submodules that the work moved, added or removed, each as its last job left it. */
export function gitlinksOf(...work: readonly WorkFacts[]): Gitlink[] {
  const all = work.flatMap(({ leftovers = [] }) => leftovers.flatMap(({ gitlinks = [] }) => gitlinks));
  return [...new Map(all.map((gitlink) => [gitlink.path, gitlink])).values()];
}

/** The submodules that this work changes, and that the others have put at a commit which it never saw. */
export function contestedSubmodules(work: WorkFacts, others: readonly WorkFacts[]): string[] {
  const own = (work.leftovers ?? []).flatMap(({ gitlinks = [] }) => gitlinks);
  return gitlinksOf(...others).flatMap(({ path, commit }) => {
    const known = own.flatMap((gitlink) => (gitlink.path === path ? [gitlink.from, gitlink.commit] : []));
    return known.length > 0 && !known.includes(commit) ? path : [];
  });
}

/** Tells the user how to record a submodule that has landed, since a team leaves their index alone. */
export function describeGitlink({ path, commit }: Gitlink): string {
  const name = shellQuoted(`./${path}`);
  if (!commit)
    return `The submodule ${path} was removed. To stage that, run \`git add .gitmodules && git rm --cached ${name}\`.`;
  const stage = `git add .gitmodules ${name} && git submodule init ${name} && git submodule sync ${name}`;
  return `The submodule ${path} is now at ${commit}. To stage that, run \`${stage}\` in the project's root.`;
}

/** Tells the user what one of a task's jobs left, and where. */
export function describeLeftovers(title: string, { paths, folder }: KeptLeftovers): string[] {
  if (paths.length === 0) return [];
  return [
    folder
      ? `"${title}" changed ${someOf(paths)}, which didn't land. Its version is in ${folder}`
      : `"${title}" deleted ${someOf(paths)}, which git ignores, so yours stays.`,
  ];
}
