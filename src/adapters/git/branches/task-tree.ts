import { parentsOf } from "../../../domain/paths.js";
import type { Change, FileState } from "../../../domain/undo/change.js";
import { writeInPlace } from "../../base/files/private-files.js";
import { splitRecords } from "../snapshots/file-names.js";
import type { Repository } from "../snapshots/repository.js";
import { GITLINK_MODE, isLink, parseStaged } from "../snapshots/trees.js";
import { pathList, storeCleaned } from "./clean-blobs.js";
import type { UserGit } from "./user-git.js";

const PLAIN_FILE = 0o100644;
const FILES_AT_ONCE = 200;

/** Makes trees in the user's repository, each a commit's tree with one task's change. */
export class TaskTrees {
  constructor(
    private readonly git: UserGit,
    private readonly store: Repository,
    private readonly scratch: string,
  ) {}

  /** `leftOut` names the changed files that the repository can't hold: ignored ones, and those in a submodule. */
  async build(parent: string | undefined, changes: readonly Change[]): Promise<{ tree: string; leftOut: string[] }> {
    const { git } = this;
    const env = { GIT_INDEX_FILE: `${this.scratch}/index` };
    await git.run(["read-tree", parent ?? "--empty"], { env });
    const staged = parseStaged(await git.run(["ls-files", "-z", "--stage"], { env }));
    const committed = new Map(staged.map((entry) => [entry.path, entry]));
    const leftOut = await this.#foreignPaths(changes, committed);
    const kept = changes.filter(({ path }) => !leftOut.has(path));
    const trustsModes = (await git.find(["config", "--type=bool", "core.fileMode"])) !== "false";

    const removals: string[] = [];
    const updates: string[] = [];
    for (let start = 0; start < kept.length; start += FILES_AT_ONCE) {
      for (const change of await this.#cleaned(kept.slice(start, start + FILES_AT_ONCE), committed)) {
        const { path, before, after } = change;
        const ours = committed.get(path);
        if (after) {
          const blob = await this.#merge(ours, before, after);
          updates.push(`${modeFor(ours, before, after, trustsModes).toString(8)} ${blob}\t${path}`);
        } else if (ours) removals.push(`0 ${ours.blob}\t${path}`);
      }
    }
    await git.run(["update-index", "-z", "--index-info"], { env, input: pathList([...removals, ...updates]) });
    return { tree: await git.text(["write-tree"], { env }), leftOut: [...leftOut] };
  }

  async #foreignPaths(changes: readonly Change[], committed: ReadonlyMap<string, FileState>): Promise<Set<string>> {
    const removed = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
    const isSubmodule = (path: string) => committed.get(path)?.mode === GITLINK_MODE && !removed.has(path);
    const inSubmodules = new Set(changes.map(({ path }) => path).filter((path) => parentsOf(path).some(isSubmodule)));
    // An ignored file that the user already had, such as `.env`, is theirs alone.
    const untracked = changes
      .filter(({ path, before, after }) => before && after && !committed.has(path) && !inSubmodules.has(path))
      .map(({ path }) => `./${path}`);
    if (untracked.length === 0) return inSubmodules;
    const options = { input: pathList(untracked), accept: [1] };
    const ignored = splitRecords(await this.git.run(["check-ignore", "-z", "--stdin", "--no-index"], options));
    return new Set([...inSubmodules, ...ignored.map((path) => path.slice("./".length))]);
  }

  /** The same changes, between blobs of the user's repository. `before` is null where no merge needs it. */
  async #cleaned(changes: readonly Change[], committed: ReadonlyMap<string, FileState>): Promise<Change[]> {
    const needed = changes.map((change) =>
      change.after && committed.has(change.path) ? change : { ...change, before: null },
    );
    const sides = needed.flatMap(({ path, before, after }) =>
      [before, after].flatMap((state) => (state && state.mode !== GITLINK_MODE ? [{ path, state }] : [])),
    );
    const contents = await this.store.readBlobs(sides.map(({ state }) => state.blob));
    const files = sides.map(({ path, state }) => {
      const ours = committed.get(path);
      const bytes = contents.get(state.blob) as Buffer;
      return { path, bytes, isLink: isLink(state), committed: isFile(ours) ? ours.blob : undefined };
    });
    const blobs = await storeCleaned(this.git, files, this.scratch);
    const blobOf = new Map(sides.map(({ state }, index) => [state, blobs[index]]));
    const cleaned = (state: FileState | null) => state && { ...state, blob: blobOf.get(state) ?? state.blob };
    return needed.map(({ path, before, after }) => ({ path, before: cleaned(before), after: cleaned(after) }));
  }

  /** The branch's version with the task's change, or the task's whole file if those conflict. */
  async #merge(ours: FileState | undefined, before: FileState | null, after: FileState): Promise<string> {
    if (ours && before?.blob === after.blob) return ours.blob;
    if (!isFile(ours) || !isFile(before) || !isFile(after) || ours.blob === before.blob) return after.blob;
    const paths: string[] = [];
    for (const [name, { blob }] of Object.entries({ ours, before, after })) {
      paths.push(`${this.scratch}/${name}`);
      writeInPlace(`${this.scratch}/${name}`, await this.git.run(["cat-file", "blob", blob]));
    }
    // It fails for a conflict, and for a binary file.
    const merged = await this.git.run(["merge-file", "--stdout", "--quiet", ...paths]).catch(() => undefined);
    return merged ? this.git.text(["hash-object", "-w", "--stdin", "--no-filters"], { input: merged }) : after.blob;
  }
}

function isFile(state: FileState | null | undefined): state is FileState {
  return state?.mode === PLAIN_FILE || state?.mode === 0o100755;
}

/** Whether a file is executable changes only if the task changed that, and the user's git heeds it. */
function modeFor(ours: FileState | undefined, before: FileState | null, after: FileState, trustsModes: boolean) {
  const { mode } = after;
  if (!isFile(after) || (trustsModes && before?.mode !== mode)) return mode;
  if (isFile(ours)) return ours.mode;
  return trustsModes ? mode : PLAIN_FILE;
}
