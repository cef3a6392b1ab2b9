import { copyFileSync, readFileSync } from "node:fs";
import { isUnder } from "../../../domain/paths.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import type { Change } from "../../../domain/undo/change.js";
import type { Gitlink, TreeId } from "../../../ports/snapshots.js";
import { ifPresent } from "../../base/files/file-failures.js";
import { makePrivateFolderSync } from "../../base/files/private-files.js";
import { encodePath, splitRecords } from "../snapshots/file-names.js";
import { withGitlinks } from "../snapshots/gitlinks.js";
import type { Repository } from "../snapshots/repository.js";
import { diffTrees, GITLINK_MODE, writeTreeObject } from "../snapshots/trees.js";
import { withReaderOf } from "../snapshots/user-repository.js";
import { type BaseCommit, headOf } from "./private-git.js";
import type { Replica } from "./replica.js";

const NO_OBJECT = "0".repeat(40);
const PERSON = "indusagi <indusagi@localhost>";
/** Only the last few are of use, since the base moves on as tasks land. */
const MAX_CACHED = 4;

type IsHidden = (path: string) => boolean;
type Git = (args: readonly string[], input?: Uint8Array | string) => Promise<Buffer>;

/**
 * Makes the commit that a workspace's `git diff` is against: the user's HEAD, with whatever else `base` holds on top.
 * The objects that this adds go in a folder of the team's, so that no teammate needs to read the snapshot store.
 */
export class BaseCommits {
  readonly #made = new Map<string, Promise<BaseCommit>>();
  readonly #lent = new Set<string>();
  readonly #queue = new SerialQueue();

  constructor(
    private readonly repository: Repository,
    readonly objects: string,
  ) {}

  /** The content of a hidden path is never lent. */
  of(replica: Replica, base: TreeId, isHidden: IsHidden, gitlinks: readonly Gitlink[] = []): Promise<BaseCommit> {
    const head = replica.objects === undefined ? undefined : headOf(replica.root);
    const key = JSON.stringify([head, base, gitlinks.map(({ path, commit }) => [path, commit])]);
    const made = this.#made.get(key) ?? this.#queue.run(() => this.#make(replica, head, base, isHidden, gitlinks));
    this.#made.set(key, made);
    made.catch(() => this.#made.delete(key));
    for (const old of [...this.#made.keys()].slice(0, -MAX_CACHED)) this.#made.delete(old);
    return made;
  }

  #make(replica: Replica, head: string | undefined, base: TreeId, isHidden: IsHidden, gitlinks: readonly Gitlink[]) {
    const { repository } = this;
    const own = `${replica.root}/.git`;
    makePrivateFolderSync(`${this.objects}/pack`);
    const make = async (gitDir: string, index: string): Promise<BaseCommit> => {
      const env = { GIT_DIR: gitDir, GIT_WORK_TREE: replica.root, GIT_INDEX_FILE: index };
      const gitOn = (objects: object): Git => {
        return (args, input) => repository.git(args, { cwd: replica.root, env: { ...env, ...objects }, input });
      };
      // Git touches an object that it would have written, so what writes never sees the user's objects.
      const write = gitOn({ GIT_OBJECT_DIRECTORY: this.objects });
      const read = gitOn({ GIT_OBJECT_DIRECTORY: repository.objects, ...alternate(replica.objects) });
      if (head) ifPresent(() => copyFileSync(`${own}/index`, index));
      const all = head
        ? await this.#changesSince(head, base, replica, read)
        : await diffTrees(repository, writeTreeObject(repository, []), base);
      const changes = (await withGitlinks(repository, all, base, gitlinks)).filter(({ path }) => !isHidden(path));
      if (head && changes.length === 0) return { commit: head, index: readFileSync(index), hasHistory: true };
      const commit = await this.#commit(changes, head, write);
      return { commit, index: readFileSync(index), hasHistory: head !== undefined };
    };
    return repository.withScratch((index) =>
      head
        ? withReaderOf(repository, { own, shared: own }, (gitDir) => make(gitDir, index))
        : make(repository.gitDir, index),
    );
  }

  /** Resets the index to `head`. A file that differs only by a filter, by its line ends or by a sparse checkout is no change. */
  async #changesSince(head: string, base: TreeId, replica: Replica, git: Git): Promise<Change[]> {
    await git(["-c", "core.splitIndex=false", "read-tree", "--reset", head]);
    const all = await diffTrees(this.repository, head, base, alternate(replica.objects));
    const submodules = new Set(all.flatMap(({ path, before }) => (before?.mode === GITLINK_MODE ? path : [])));
    const changes = all.filter(({ path }) => !isUnder(path, submodules));
    if (changes.every(({ before }) => !before)) return changes;
    const lenient = ["-c", "core.checkStat=minimal", "-c", "core.trustctime=false"];
    const [dirty, later] = await Promise.all([
      git([...lenient, "diff-files", "-z", "--name-only", "--ignore-submodules=all"]),
      diffTrees(this.repository, replica.tree, base),
    ]);
    const edited = new Set([...splitRecords(dirty), ...later.map(({ path }) => path)]);
    return changes.filter(({ path, before }) => !before || edited.has(path));
  }

  async #commit(changes: readonly Change[], parent: string | undefined, git: Git): Promise<string> {
    const rows = changes
      .toSorted((one, other) => Number(Boolean(one.after)) - Number(Boolean(other.after)))
      .map(({ path, after }) => `${after ? `${after.mode.toString(8)} ${after.blob}` : `0 ${NO_OBJECT}`}\t${path}\0`);
    const record = async () => {
      await git(["update-index", "-z", "--force-write-index", "--index-info"], encodePath(rows.join("")));
      return (await git(["write-tree", "--missing-ok"])).toString().trim();
    };
    const blobs = changes.flatMap(({ after }) => (after && after.mode !== GITLINK_MODE ? after.blob : []));
    const [tree] = await Promise.all([record(), this.#lend(blobs)]);
    const signature = `${PERSON} ${Math.floor(Date.now() / 1000)} +0000`;
    const head = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), `author ${signature}`];
    const text = `${head.join("\n")}\ncommitter ${signature}\n\nWork that isn't committed yet\n`;
    return (await git(["hash-object", "-w", "-t", "commit", "--stdin"], text)).toString().trim();
  }

  async #lend(blobs: readonly string[]): Promise<void> {
    const needed = [...new Set(blobs)].filter((blob) => !this.#lent.has(blob));
    if (needed.length === 0) return;
    const pack = ["pack-objects", "--quiet", "--window=0", `${this.objects}/pack/pack`];
    await this.repository.git(pack, { input: `${needed.join("\n")}\n` });
    for (const blob of needed) this.#lent.add(blob);
  }
}

function alternate(objects: string | undefined) {
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: objects && JSON.stringify(objects) };
}
