import { execSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { GitGuard } from "../../../../src/adapters/shell/git/git-guard.js";
import { isInside } from "../../../../src/domain/paths.js";
import { git, scratchFolder, scratchRepository } from "../../../support/scratch.js";

const OPTIONS = "-c user.name=T -c user.email=t@example.com -c protocol.file.allow=always";
const OWN_HOOK = "echo 'echo mine' >.git/hooks/pre-commit; chmod 750 .git/hooks/pre-commit";
const addSubmodule = () => `git submodule -q add ${scratchRepository({ a: "" })} libs/sub; git commit -qm sub`;

function guarded(setUp = "", folder = scratchRepository({ a: "a" })) {
  const shell = (line) =>
    execSync(`set -e; git() { command git ${OPTIONS} "$@"; }; ${line}`, { cwd: folder, stdio: "pipe" });
  const options = { projects: [folder], keepDir: scratchFolder(), mayWrite: (path) => isInside(path, folder) };
  const guard = new GitGuard(options);
  shell(setUp);
  return {
    folder,
    guard,
    options,
    shell,
    read: (path) => readFileSync(join(folder, path), "utf8"),
    has: (path) => existsSync(join(folder, path)),
    /** Runs a line as the sandbox would, and gives what the guard says. A second look must find nothing. */
    async run(line) {
      guard.remember();
      shell(line);
      const sentences = await guard.restore();
      expect(await guard.restore()).toEqual([]);
      return sentences;
    },
  };
}

const keptPath = (sentence) => /kept at (.+)\.$/.exec(sentence)[1];

describe("everyday git", () => {
  it("is left alone", async () => {
    const remote = scratchRepository({ b: "" });
    git(remote, "branch", "topic");
    const { run, read } = guarded(`${OWN_HOOK}; git config alias.x '!x'`);
    for (const line of [
      `git remote add origin ${remote} && git remote add other git@example.com:a/b.git && git fetch -q origin`,
      "git push -qu origin main:pushed && git switch -q topic && git switch -q main",
      "git config user.name Ada && git config pull.rebase true && git branch -m trunk",
      addSubmodule(),
      "git submodule -q deinit --all && rm -rf .git/modules",
      "git submodule -q update --init",
      "git worktree add -q linked && git -C linked submodule -q update --init",
      "git worktree remove --force linked && git remote rename other third && git remote remove third",
      "git sparse-checkout set libs && git sparse-checkout disable && git gc -q",
    ]) {
      expect(await run(line), line).toEqual([]);
    }
    expect(read(".git/config")).toMatch(/name = Ada/);
  });

  it("includes a new repository, and deleting one", async () => {
    const { run, has } = guarded("", scratchFolder());
    expect(await run("git init -q && git config user.name Ada")).toEqual([]);
    expect(await run("rm -rf .git")).toEqual([]);
    expect(has(".git")).toBe(false);
  });

  it("includes moving .git away for one command", async () => {
    const { run, has } = guarded(OWN_HOOK);
    expect([...(await run("mv .git away")), ...(await run("mv away .git"))]).toEqual([]);
    expect(has(".git/hooks/pre-commit")).toBe(true);
  });

  it("includes what the user changes between commands", async () => {
    const { run, shell, read } = guarded();
    await run("true");
    shell("git config core.pager mine");
    expect(await run("git config user.name Ada")).toEqual([]);
    expect(read(".git/config")).toContain("pager = mine");
  });
});

describe("a key that makes git run a program", () => {
  it.each([
    ...["core.fsmonitor", "core.hooksPath", "core.sshCommand", "alias.st", "filter.x.clean", "include.path"].map(
      (key) => [key, "x"],
    ),
    ["credential.helper", "!x"],
    ["remote.origin.url", "ext::x"],
    ["remote.origin.uploadpack", "x"],
    ["branch.main.remote", "helper://x"],
    ["submodule.s.update", "!x"],
    ["url.ext::x.insteadOf", "https://"],
    ["core.worktree", "/"],
    ["constructor.name", "x"],
  ])("is taken out: %s = %s", async (key, value) => {
    const { run, read } = guarded("printf '# mine \\377\\n' >>.git/config");
    const before = read(".git/config");
    const [sentence, ...others] = await run(`git config '${key}' '${value}'`);
    expect([read(".git/config"), others]).toEqual([before, []]);
    expect(sentence).toContain(key.toLowerCase());
    expect(readFileSync(keptPath(sentence), "utf8")).toContain(value);
  });

  it("gets its old value, while harmless changes and the file's mode stay", async () => {
    const { run, read, folder } = guarded("git config core.pager mine; chmod 600 .git/config");
    const before = read(".git/config");
    await run("git config core.pager other; echo '# why' >>.git/config; git config user.name Ada");
    expect(read(".git/config")).toBe(`${before}# why\n[user]\n\tname = Ada\n`);
    expect(statSync(join(folder, ".git/config")).mode & 0o777).toBe(0o600);
  });

  it("is not brought back by another agent's guard, which saw it in passing", async () => {
    const { guard, options, shell, read } = guarded();
    const other = new GitGuard(options);
    guard.remember();
    shell("git config core.fsmonitor x");
    other.remember();
    await guard.restore();
    expect(await other.restore()).toEqual([]);
    expect(read(".git/config")).not.toContain("fsmonitor");
  });

  it("is taken out even if no copy can be kept in the profile", async () => {
    const { options, shell, read } = guarded();
    const guard = new GitGuard({ ...options, keepDir: "/dev/null/kept" });
    guard.remember();
    shell("git config core.fsmonitor x");
    const [sentence] = await guard.restore();
    expect(read(".git/config")).not.toContain("fsmonitor");
    expect(readFileSync(keptPath(sentence), "utf8")).toContain("fsmonitor");
  });
});

describe("hooks", () => {
  it.each([
    "echo other >.git/hooks/pre-commit",
    "chmod 644 .git/hooks/pre-commit",
    "rm .git/hooks/pre-commit",
    "ln -sf ../../a .git/hooks/pre-commit",
    "rm .git/hooks/pre-commit; mkfifo .git/hooks/pre-commit",
    "rm -r .git/hooks",
    "mv .git/hooks elsewhere; echo other >elsewhere/pre-commit; ln -s ../elsewhere .git/hooks",
    "echo other >.git/hooks/pre-commit; chmod 111 .git/hooks; chmod 500 .git",
  ])("are put back, twice over, after %s", async (line) => {
    const { run, read, folder } = guarded(OWN_HOOK);
    for (const cleanUp of ["", "rm -rf elsewhere;"]) {
      expect(await run(cleanUp + line)).not.toEqual([]);
      expect(lstatSync(join(folder, ".git/hooks/pre-commit")).mode).toBe(0o100750);
      expect([read(".git/hooks/pre-commit"), read("a")]).toEqual(["echo mine\n", "a"]);
    }
  });

  it("are taken away if they are new, and kept", async () => {
    const { run, has } = guarded();
    const sentences = await run("mkdir .git/hooks/d; echo one >.git/hooks/d/x; echo two >.git/hooks/post-merge");
    expect(sentences.map((sentence) => readFileSync(keptPath(sentence), "utf8")).sort()).toEqual(["one\n", "two\n"]);
    expect([has(".git/hooks/d/x"), has(".git/hooks/post-merge")]).toEqual([false, false]);
  });
});

describe("other ways to other configuration", () => {
  const plant = (folder) => `git config -f ${folder}/config core.fsmonitor "touch '$PWD/ran'; false"`;
  const nested = `git init -q n; git -C n commit -q --allow-empty -m n; git add n; ${plant("n/.git")}`;

  it.each([
    ["commondir", "", `cp -r .git other; ${plant("other")}; echo ../other >.git/commondir`],
    ["config.worktree", "", `git config extensions.worktreeConfig true; ${plant(".")}; mv config .git/config.worktree`],
    ["a linked config", "", `cp .git/config .; ${plant(".")}; ln -sf ../config .git/config`],
    ["the user's own linked config", "mv .git/config .; ln -s ../config .git/config", plant(".")],
    ["a swapped .git", "", `cp -r .git other; ${plant("other")}; mv .git old; mv other .git`],
    ["a linked .git", "", `cp -r .git other; ${plant("other")}; mv .git old; ln -s other .git`],
    ["a pointer", "", `cp -r .git other; ${plant("other")}; mv .git old; echo gitdir: other >.git`],
    ["a new repository", "rm -rf .git", `git init -q; git add a; ${plant(".git")}`],
    ["a submodule", addSubmodule, plant(".git/modules/libs/sub")],
    ["a submodule's pointer", addSubmodule, `cp -r .git o; ${plant("o")}; echo gitdir: ../../o >libs/sub/.git`],
    ["a nested repository", "", nested],
    ["a nested repository in a compressed index", "git update-index --index-version 4", nested],
    ["a nested repository in a split index", "", `${nested}; git update-index --split-index`],
    ["a nested repository under SHA-256", "", `rm -rf .git; export GIT_DEFAULT_HASH=sha256; git init -q; ${nested}`],
  ])("run nothing in a later git status: %s", async (_name, setUp, line) => {
    const prepared = () => guarded(typeof setUp === "function" ? setUp() : setUp);
    const control = prepared();
    control.shell(`${line}; git status`);
    expect(control.has("ran")).toBe(true);

    const { run, shell, has } = prepared();
    expect(await run(line)).not.toEqual([]);
    shell("git status");
    expect(has("ran")).toBe(false);
  });

  it("include a worktree's files", async () => {
    const { run, read, has } = guarded("git worktree add -q w");
    const own = ".git/worktrees/w";
    expect(await run(`echo /x >${own}/commondir; git config -f ${own}/config.worktree core.pager x`)).toHaveLength(2);
    expect([read(`${own}/commondir`), has(`${own}/config.worktree`)]).toEqual(["../..\n", false]);
  });

  it("include a submodule's git folder that is made in two steps", async () => {
    const { run, has } = guarded();
    await run("mkdir -p .git/modules/s/hooks; echo x >.git/modules/s/hooks/post-checkout");
    expect(await run("cp .git/HEAD .git/modules/s")).toHaveLength(1);
    expect(has(".git/modules/s/hooks/post-checkout")).toBe(false);
  });

  it("include the project's own folder as a bare repository, whose other files stay", async () => {
    const { run, has } = guarded("", scratchFolder({ "hooks/use-state.js": "" }));
    expect(await run("git init -q --bare .")).toHaveLength(1);
    expect([has("HEAD"), has("hooks/use-state.js")]).toEqual([false, true]);
  });

  it.each(["$PWD/r.git", "r", "file://$PWD/r%2egit"])("include the hooks of a remote at %s", async (url) => {
    const { run, shell, has } = guarded();
    const hook = "r.git/hooks/pre-receive";
    await run(`git init -q --bare r.git; echo "touch '$PWD/ran'" >${hook}; chmod +x ${hook}`);
    expect(await run(`git remote add origin "${url}"`)).toHaveLength(1);
    shell("git push -q origin main");
    expect(has("ran")).toBe(false);
  });

  it("don't include the hooks that a new remote had before the agent started", async () => {
    const { options, shell, has } = guarded("git init -q --bare r.git; echo mine >r.git/hooks/update; sleep 0.05");
    const guard = new GitGuard(options);
    guard.remember();
    shell("git remote add origin r.git");
    expect([await guard.restore(), has("r.git/hooks/update")]).toEqual([[], true]);
  });

  it("never lead the guard to write outside", async () => {
    const outside = scratchRepository();
    git(outside, "config", "core.pager", "theirs");
    const hooks = readdirSync(join(outside, ".git/hooks"));
    const { run } = guarded(`${OWN_HOOK}; ${addSubmodule()}`);
    await run(`rm -r .git/hooks; ln -s ${outside}/.git/hooks .git/hooks; ln -sf ${outside}/.git/config .git/config`);
    await run(`rm -r libs/sub; ln -s ${outside} libs/sub; ln -s ${outside}/.git .git/modules/x`);
    await run(`rm -rf .git; ln -s ${outside}/.git .git`);
    expect(git(outside, "config", "core.pager")).toBe("theirs\n");
    expect(readdirSync(join(outside, ".git/hooks"))).toEqual(hooks);
  });
});
