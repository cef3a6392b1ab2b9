import { parentsOf } from "../../domain/paths.js";
import { SerialQueue } from "../../domain/serial-queue.js";
import type { Branches, TaskCommit } from "../../ports/branches.js";
import { asResult, tryOr } from "../base/files/file-failures.js";
import { makePrivateFolderSync } from "../base/files/private-files.js";
import { TaskTrees } from "./branches/task-tree.js";
import { UserGit } from "./branches/user-git.js";
import { textOrEmpty } from "./snapshots/disk.js";
import { namesIn } from "./snapshots/file-names.js";
import { withGitlinks } from "./snapshots/gitlinks.js";
import { isObjectId } from "./snapshots/object-ids.js";
import { Repository, type StoreOptions } from "./snapshots/repository.js";
import { diffTrees } from "./snapshots/trees.js";
import { type GitDirs, gitDirsOf, isRepositoryInReach } from "./snapshots/user-repository.js";

const HEADS = "refs/heads/";
/** Ends each of our commits' messages, so that the branch itself says which tasks it has. */
const TRAILER = "Indusagi-Task: ";
/** Where a rebase or a bisection names the branch that it will return to. */
const HELD_BRANCH_FILES = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];

export function createBranches(options: StoreOptions & { project: string }): Branches {
  return new GitBranches(options);
}

class GitBranches implements Branches {
  readonly #project: string;
  readonly #reach: StoreOptions["reach"];
  readonly #store: Repository;
  readonly #git: UserGit;
  readonly #queue = new SerialQueue();

  constructor(options: StoreOptions & { project: string }) {
    this.#project = options.project;
    this.#reach = options.reach;
    this.#store = new Repository(options);
    this.#git = new UserGit(this.#store.runner, options.project, options.env);
  }

  async current(): Promise<string | undefined> {
    const dirs = tryOr(undefined, () => gitDirsOf(this.#project));
    if (!dirs) return undefined;
    const head = tryOr("", () => textOrEmpty(`${dirs.own}/HEAD`)).trim();
    const named = /^ref: refs\/heads\/(.+)$/.exec(head)?.[1] ?? /^[0-9a-f]{40,64}$/.exec(head)?.[0];
    // With refs in a reftable, the file names `.invalid`.
    if (named && named !== ".invalid") return named;
    const ask = async () => (await this.#git.find(["branch", "--show-current"])) ?? this.#git.commitAt("HEAD");
    return ask().catch(() => undefined);
  }

  checkNew(name: string) {
    return asResult(`make the branch ${JSON.stringify(name)}`, async () => {
      const dirs = await this.#checkName(name);
      const branches = await this.#git.text(["for-each-ref", "--format=%(refname:lstrip=2)", HEADS]);
      const clashes = (other: string) => parentsOf(name).includes(other) || parentsOf(other).includes(name);
      const taken = branches.split("\n").find((other) => other === name || clashes(other));
      if (taken) throw new Error(`the branch ${taken} exists already; choose another name`);
      if (await this.#isCheckedOut(name, dirs)) throw new Error("it is checked out; choose another name");
    });
  }

  record(name: string, commits: readonly TaskCommit[]) {
    const goal = `record the tasks on the branch ${JSON.stringify(name)}`;
    return this.#queue.run(() => asResult(goal, () => this.#record(name, commits)));
  }

  async #record(name: string, commits: readonly TaskCommit[]): Promise<void> {
    const dirs = await this.#checkName(name);
    const old = await this.#git.commitAt(HEADS + name);
    const start = old ?? (await this.#git.commitAt("HEAD"));
    const tip = await this.#commitAll(start, await this.#lacking(start, commits));
    if (!tip || tip === old) return;
    if (await this.#isCheckedOut(name, dirs)) throw new Error("it is checked out; switch to another branch first");
    // Naming the old commit makes this fail if the user has moved the branch meanwhile.
    await this.#git.run(["update-ref", "--no-deref", "-m", "indusagi: team", HEADS + name, tip, old ?? ""], {
      env: await this.#git.missingIdentity(),
    });
  }

  async #checkName(name: string): Promise<GitDirs> {
    const dirs = gitDirsOf(this.#project);
    if (!dirs) throw new Error("the project is not a git repository; run `git init` first");
    if (!isRepositoryInReach(this.#project, { reach: this.#reach })) {
      throw new Error("its git folder lies outside the project; list that in sandbox.write");
    }
    const isUsable = !/^(-|HEAD$|@$)|\0/.test(name);
    const normal = isUsable && (await this.#git.find(["check-ref-format", "--normalize", HEADS + name]));
    if (normal !== HEADS + name) throw new Error("git doesn't allow that name; choose one such as team/login");
    return dirs;
  }

  async #isCheckedOut(name: string, { shared }: GitDirs): Promise<boolean> {
    const worktrees = await this.#git.text(["worktree", "list", "--porcelain"]);
    if (worktrees.split("\n").includes(`branch ${HEADS}${name}`)) return true;
    const linked = tryOr([], () => namesIn(`${shared}/worktrees`)).map((id) => `${shared}/worktrees/${id}`);
    const held = [shared, ...linked].flatMap((dir) => HELD_BRANCH_FILES.map((file) => textOrEmpty(`${dir}/${file}`)));
    return held.some((text) => [name, HEADS + name].includes(text.trim()));
  }

  async #lacking(tip: string | undefined, commits: readonly TaskCommit[]): Promise<TaskCommit[]> {
    const search = ["rev-list", "--format=%B", "--fixed-strings", `--grep=${TRAILER}`];
    const present = new Set(tip ? (await this.#git.text([...search, tip, "--"])).split("\n") : []);
    return [...new Map(commits.map((commit) => [commit.id, commit])).values()].filter(
      (commit) => !present.has(trailerOf(commit)),
    );
  }

  async #commitAll(start: string | undefined, commits: readonly TaskCommit[]): Promise<string | undefined> {
    if (commits.length === 0) return start;
    const malformed = commits.flatMap(({ base, tree }) => [base, tree]).find((tree) => !isObjectId(tree));
    if (malformed !== undefined) throw new Error(`${JSON.stringify(malformed)} is not the id of a snapshot`);
    const env = await this.#git.missingIdentity();
    this.#store.open();
    return this.#store.withScratch(async (scratch) => {
      makePrivateFolderSync(scratch);
      const trees = new TaskTrees(this.#git, this.#store, scratch);
      let tip = start;
      for (const commit of commits) {
        const files = await diffTrees(this.#store, commit.base, commit.tree);
        const changes = await withGitlinks(this.#store, files, commit.tree, commit.gitlinks ?? []);
        const { tree, leftOut } = await trees.build(tip, changes);
        const args = ["commit-tree", "--no-gpg-sign", ...(tip ? ["-p", tip] : []), tree];
        tip = await this.#git.text(args, { env, input: messageOf(commit, leftOut) });
      }
      return tip;
    });
  }
}

function trailerOf({ id }: TaskCommit): string {
  return TRAILER + id.replace(/[\s%]/g, encodeURIComponent);
}

function messageOf(commit: TaskCommit, leftOut: readonly string[]): string {
  const note = ["The task also changed these files, which are ignored or in a submodule:", ...leftOut].join("\n  ");
  const parts = [commit.message.replaceAll("\0", "").trim(), ...(leftOut.length > 0 ? [note] : []), trailerOf(commit)];
  return `${parts.join("\n\n")}\n`;
}
