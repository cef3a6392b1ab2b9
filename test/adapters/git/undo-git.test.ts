import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { keyFor } from "../../../src/adapters/git/snapshots/object-ids.js";
import { LIMITS } from "../../../src/domain/undo/coverage.js";
import { scratchFolder, scratchRepository } from "../../support/scratch.js";
import { contentsOf, gitStateOf, must, read, setUp, sh } from "./fixtures.js";

/** Two commits on main, a branch that conflicts with it, a tag, a stash and a staged change. */
function busyRepository(init = "true") {
  const project = scratchRepository({ a: "a\n", b: "b\n" });
  sh(project, `${init}; git branch -M main; git checkout -qb other; echo other > a; git commit -qam other`);
  sh(project, "git checkout -q main; echo main > a; git commit -qam main; git tag -a v1 -m v1");
  sh(project, "echo stashed > b; git stash -q; echo staged > c; git add c");
  return project;
}

const stateOf = (project, repositories) => [contentsOf(project), gitStateOf(project, repositories)];
const commit = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name}`;
const PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now";

describe.each([
  ["loose", "true"],
  ["packed", "git gc -q"],
])("with %s refs and objects, undo and redo cover", (_, packing) => {
  it.each([
    "rm -rf .git",
    "rm -rf .git; git init -q; git add -A; git commit -qm new",
    "git branch -qD other; git stash drop -q; git tag -d v1",
    "git reset -q --hard HEAD~1",
    `git reset -q --hard HEAD~1; git branch -qD other; git tag -d v1; ${PRUNE}`,
    "git checkout -q other",
    "git stash -q; git merge other || true",
    "git stash -q; git rebase other || true",
    "git commit -q --amend -m changed; git config user.name Changed",
    "git reset -q --hard HEAD~1; chmod -R 777 .git",
    "git branch -m other feature/other",
    "git branch -m other tmp-other; git tag tmp_tag; git worktree add -q --detach tmp-tree",
    "find .git -type f -exec truncate -s 1 {} + 2>/dev/null || true",
  ])("%s", async (command) => {
    const project = busyRepository();
    sh(project, packing);
    const before = stateOf(project);
    const { turn, undo, redo } = setUp(project);
    await turn(command.split("; "));
    const after = stateOf(project);
    expect(await undo()).toMatchObject({ skipped: [], uncovered: [], notes: [] });
    expect(stateOf(project)).toEqual(before);
    await redo();
    expect(contentsOf(project)).toEqual(after[0]);
    if (!command.includes("truncate")) expect(gitStateOf(project)).toEqual(after[1]);
  });
});

describe("undo covers", () => {
  it("an unfinished merge that a turn aborted", async () => {
    const project = busyRepository();
    sh(project, "git stash -q; git merge other || true");
    const before = stateOf(project);
    const { turn, undo } = setUp(project);
    await turn(["git merge --abort"]);
    expect((await undo()).gitChanges).toContainEqual({ name: "an unfinished merge", action: "recreate" });
    expect(stateOf(project)).toEqual(before);
    expect(existsSync(join(project, ".git/MERGE_HEAD"))).toBe(true);
  });

  it("a history of many objects, which it links and doesn't copy", async () => {
    const project = scratchFolder();
    sh(project, "git init -q; for n in $(seq 1100); do echo $n > f$n; done; git add -A; git commit -qm many");
    const before = stateOf(project);
    const { turn, undo, stateDir } = setUp(project, { limits: LIMITS });
    await turn(["true"]);
    expect(sh(stateDir, "find snapshots/kept -type f -links 1")).toBe("");
    await turn(["rm -rf .git"]);
    expect((await undo()).gitChanges).toEqual([{ name: "the repository .git", action: "recreate" }]);
    expect(stateOf(project)).toEqual(before);
  });

  it("a pack that is overwritten in place, beside many loose objects", async () => {
    const project = busyRepository();
    sh(project, "git gc -q; mkdir many; (cd many; seq 600 | split -l 1); git add many");
    const before = stateOf(project);
    const { turn, undo } = setUp(project);
    await turn(["cd .git/objects/pack; chmod u+w *.pack; truncate -s 1 *.pack"]);
    await undo();
    expect(stateOf(project)).toEqual(before);
  });

  it("a linked worktree's main repository", async () => {
    const main = busyRepository();
    const project = join(scratchFolder(), "linked");
    sh(main, `git worktree add -q ${project} other`);
    const before = [stateOf(main), stateOf(project)];
    const { turn, undo } = setUp(project);
    await turn([commit("new"), `rm -rf ${main}/.git`]);
    await undo();
    expect([stateOf(main), stateOf(project)]).toEqual(before);
  });

  it("a submodule and a nested repository", async () => {
    const [project, library] = [busyRepository(), busyRepository()];
    sh(project, `git -c protocol.file.allow=always submodule -q add ${library} sub; git clone -q ${library} nested`);
    sh(project, `cd sub; ${commit("s")}; cd ../nested; ${commit("n")}`);
    const all = [".", "sub", "nested"];
    const before = stateOf(project, all);
    const { turn, undo } = setUp(project);
    await turn([
      "git -C sub reset -q --hard HEAD~1",
      "rm -rf nested; git submodule -q deinit -f sub; rm -rf .git/modules",
    ]);
    await undo();
    expect(stateOf(project, all)).toEqual(before);
  });

  it.each([
    "git update-index --index-version 4",
    "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm a",
  ])("staging, though git has refreshed the index since: %s", async (init) => {
    const project = busyRepository(init);
    const before = stateOf(project);
    const { turn, undo } = setUp(project);
    const refresh = "touch -d 2001-01-01 a b; touch a; git status";
    await turn(["git reset -q", { user: refresh }, "echo d > d; git add d"]);
    sh(project, refresh);
    expect((await undo()).notes).toEqual([]);
    expect(stateOf(project)).toEqual(before);
  });

  it("no turn that only refreshed the index", async () => {
    const project = busyRepository();
    const { turn, history } = setUp(project);
    await turn(["touch -d 2001-01-01 a; git status"]);
    expect(must(await history.list())).toEqual([]);
  });
});

describe("what the user did in git since", () => {
  it("a commit on top of the turn's stays, with HEAD and the index", async () => {
    const project = busyRepository();
    const { turn, undo } = setUp(project);
    await turn([`${commit("ours")}; git branch -qD other`]);
    sh(project, commit("mine"));
    const { notes } = await undo();
    expect(notes).toContain("Left as it is, because you have changed it since: branch main.");
    expect(sh(project, "git log -2 --format=%s; git branch --format='%(refname:short)'")).toBe(
      "mine\nours\nmain\nother\n",
    );
    expect(sh(project, "git status --porcelain")).toBe(" D ours\n");
  });

  it("a commit after the turn's reset stays, and the lost commit gets a branch", async () => {
    const project = busyRepository();
    const lost = sh(project, "git tag -d v1 >/dev/null; git stash clear; git rev-parse HEAD").slice(0, 7);
    const { turn, undo } = setUp(project);
    await turn(["git reset -q --hard HEAD~1"]);
    sh(project, `${commit("mine")}; ${PRUNE}`);
    expect((await undo()).notes).toContain(`What the branch main held is kept as the branch main-${lost}.`);
    expect(sh(project, `git log -1 --format=%s; git log -1 --format=%s main-${lost}`)).toBe("mine\nmain\n");
    sh(project, "git fsck --no-dangling");
  });

  it("a large file that Git LFS stored in the turn stays for a later commit", async () => {
    const project = busyRepository();
    const { turn, undo } = setUp(project);
    await turn(["mkdir -p .git/lfs/objects/ab/cd; echo large > .git/lfs/objects/ab/cd/abcd; touch pointer"]);
    sh(project, "git add pointer; git commit -qm mine");
    await undo();
    expect(read(project, ".git/lfs/objects/ab/cd/abcd")).toBe("large\n");
  });

  it("a collection of garbage loses nothing", async () => {
    const project = busyRepository();
    const before = stateOf(project);
    const { turn, undo } = setUp(project);
    await turn(["git branch -qD other; git branch new; git reset -q --hard"]);
    sh(project, "git gc -q --prune=now");
    await undo();
    expect(stateOf(project)).toEqual(before);
  });

  it("staging, a stash and a setting stay beside what comes back", async () => {
    const project = busyRepository();
    const { turn, undo } = setUp(project);
    await turn(["git stash drop -q; git rm -qf c; git config core.filemode false"]);
    sh(project, "echo x > a; git stash push -qm mine; echo d > d; git add d; git config alias.s status");
    expect(await undo()).toMatchObject({ skipped: [], notes: [] });
    expect(sh(project, "git status --porcelain")).toBe("A  c\nA  d\n");
    expect(sh(project, "git stash list")).toMatch(/^stash@\{0\}: On main: mine\nstash@\{1\}: WIP on main/);
    expect(sh(project, "git config core.filemode; git config alias.s")).toBe("true\nstatus\n");
  });

  it("a repository that the turn made stays once it has the user's commit", async () => {
    const project = scratchFolder({ a: "a" });
    const { turn, undo } = setUp(project);
    await turn(["git init -q; git add a; git commit -qm ours"]);
    sh(project, commit("mine"));
    const before = stateOf(project);
    expect((await undo()).notes).toEqual(["The repository .git stays, as it has been used since."]);
    expect(stateOf(project)).toEqual(before);
  });

  it.each([
    ["the turn", "git push -q origin main", "true"],
    ["the user", "true", "git push -q origin main"],
  ])("a push by %s is named, and the remote branch goes on telling the truth", async (_, ours, theirs) => {
    const [project, remote] = [busyRepository(), scratchFolder()];
    sh(project, `git init -q --bare ${remote}; git remote add origin ${remote}; git push -q origin main`);
    const { turn, undo } = setUp(project);
    await turn([`${commit("ours")}; ${ours}`]);
    sh(project, theirs);
    expect((await undo()).notes).toContain("Commits of the branch main are on a remote already, and stay there.");
    expect(sh(project, "git log -1 --format=%s; git log -1 --format=%s origin/main")).toBe("main\nours\n");
    expect(read(project, "c")).toBe("staged\n");
  });
});

it("a branch that is named like one of git's temporary files comes back", async () => {
  const project = busyRepository();
  sh(project, "git branch -m other tmp-other");
  const before = stateOf(project);
  const { turn, undo } = setUp(project);
  await turn(["git branch -qD tmp-other"]);
  await undo();
  expect(stateOf(project)).toEqual(before);
});

it.each(["git reset -q --hard HEAD~1", "git checkout -qf other", `git checkout -qb new; ${commit("ours")}`])(
  "an undo of `%s` that was cut short is finished by the next",
  async (command) => {
    const project = busyRepository();
    sh(project, "mkdir sub; echo s > sub/s");
    const before = stateOf(project);
    const { turn, undo, history } = setUp(project);
    await turn([`${command}; rm sub/s`]);
    // A folder in the place of a file's draft stops the undo at that file.
    const obstacles = [".git/index", "sub/s"].map((path) => join(project, path));
    const drafts = obstacles.map((path) => `${dirname(path)}/.indusagi-${keyFor(path)}.tmp`).join(" ");
    sh(project, `mkdir ${drafts}`);
    expect((await must(await history.undo()).apply()).error).toContain("undo again");
    sh(project, `rmdir ${drafts}`);
    expect((await undo()).notes).toEqual([]);
    expect(stateOf(project)).toEqual(before);
  },
);
