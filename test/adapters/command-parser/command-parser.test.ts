import { describe, expect, it } from "vitest";
import { git, scratchRepository } from "../../support/scratch.js";
import { linesOf, parse } from "./parsing.js";

describe("the parts of a command line", () => {
  it.each([
    ["a | b && (c; { d; }) &", ["a", "b", "c", "d"]],
    ["if a; then b; elif c; then d; else e; fi", ["a", "b", "c", "d", "e"]],
    ["case $(a) in x) b;; esac; while c; do d; done", ["a", "b", "c", "d"]],
    ["cat <(a) > $(b) <<E\n`c`\nE", ["a", "b", "c", "cat /dev/fd/63"]],
    ["cat <<'E'\n$(a)\nE", ["cat"]],
    [`g\\it "pu"$'\\x73'h x{a,b} ~/*.ts`, ["git push xa xb ~/*.ts"]],
    ['G="git push"; $G', ["git push"]],
    ["for x in a b; do git $x; done", ["git a", "git b"]],
    ["c=push; a && c=status; git $c", ["a", "git ?"]],
    ["c=push; (c=status); git $c", ["git push"]],
    ["c=status; while a; do git $c; c=push; done", ["a", "git status", "git ?"]],
    ["c=status; read c; git $c", ["read c", "git ?"]],
    ["c=status; c=push git $c", ["git status"]],
    ["c=status; declare -n r=c; r=push; git $c", ["declare -n r=c", "git ?"]],
    ["c=status; sh -c 'git $c'", ["git ?"]],
    ["IFS=,; c=push,x; git $c", ["git ?"]],
    ["x='a[$(b)]'; echo $((x))", ["let ?", "b", ": ?", "echo ?"]],
    ['f() { git "$@"; }; f log -1', ["git log -1", "f log -1"]],
    ["f() { git $1; }", ["git ?"]],
    ["bash -lc 'git $1' _ push", ["git push"]],
    ['sh -c "cd $d && make"', ["sh -c ?", "cd ?", "make"]],
    ["sh <<E\nmake\nE", ["sh", "make"]],
    ["echo make | sh", ["echo make", "sh", "make"]],
    ["time timeout -k 1 5 nice -n 3 env A=$B nohup make", ["make"]],
    ["./env make", ["./env make", "make"]],
    ["command -v git", ["command -v git"]],
    ["sudo -u x A=1 make", ["sudo -u x A=1 make", "make"]],
    ["xargs -n1 rm", ["xargs -n1 rm", "rm ?"]],
    ["find . -exec rm {} +", ["find . -exec rm {} +", "rm ?"]],
    ["npx -y vercel@latest deploy", ["npx -y vercel@latest deploy", "vercel deploy"]],
    ["uv run python3 -m twine", ["uv run python3 -m twine", "python3 -m twine", "twine"]],
    ["git rebase -x 'make a' main", ["git rebase -x make a main", "make a"]],
    ["git submodule -q foreach git gc", ["git submodule -q foreach git gc", "git gc"]],
  ])("%j", async (command, lines) => {
    expect(await linesOf(command)).toEqual(lines);
  });

  it("has the files of redirections, without descriptors", async () => {
    const { parts } = await parse("{ a <in 2>&1 2>/dev/null; } >>out; >$x");
    expect(parts).toMatchObject([
      { words: ["a"], reads: ["in"], writes: ["out"] },
      { words: [], writes: [undefined] },
    ]);
  });

  it("has the variables that reach each program", async () => {
    const { parts } = await parse("x=1; A=1 env B=2 a; b; PATH=.; c; export D=1; d");
    expect(parts.map(({ assignments }) => assignments)).toEqual([["A", "B"], [], ["PATH"], ["PATH"], ["PATH", "D"]]);
  });

  it.each([
    ["an open quote", "echo 'a"],
    ["an error in inner text", "sh -c 'if a'"],
    ["deep substitutions", `${"$(".repeat(5000)}a${")".repeat(5000)}`],
    ["endless evaluation", `x='eval "$x"'; eval "$x"`],
    ["loops that multiply", `${"for x in {1..30}; do ".repeat(9)}a;${" done;".repeat(9)}`],
    ["a chain of wrappers", `${"nice ".repeat(50_000)}a`],
  ])("is incomplete after %s", async (_name, command) => {
    expect((await parse(command)).isComplete).toBe(false);
  });
});

it("stops expanding variables that multiply, and still reads on", async () => {
  const lines = await linesOf(`a='x x '; ${"a=$a$a; ".repeat(13)}echo ${"$a".repeat(3000)}; git push`);
  expect(lines.at(-1)).toBe("git push");
});

describe("git's settings", () => {
  it("replace aliases, wherever the line leads git", async () => {
    const folder = scratchRepository();
    git(folder, "config", "alias.p", "push '--force'");
    git(folder, "config", "alias.again", "p origin");
    git(folder, "config", "alias.ship", "!make && git p");
    git(folder, "config", "alias.status", "push");
    expect(await linesOf("git again; git status", folder)).toEqual(["git push --force origin", "git status"]);
    expect(await linesOf("git ship x", folder)).toEqual(["git ship x", "make", "git push --force x"]);
    expect(await linesOf(`cd ${folder} && git p`)).toContain("git push --force");
    expect(await linesOf(`git -C ${folder} p`)).toEqual([`git -C ${folder} push --force`]);
    expect(await linesOf("git -c alias.q=push q")).toEqual(["git -c alias.q=push push"]);
    expect(await linesOf("git config alias.q push; git q")).toContain("git push");
    expect(await linesOf("GIT_CONFIG_GLOBAL=x git q")).toEqual(["git ?"]);
  });

  it.each([
    ["git commit -m -S", false],
    ["git commit -aSkey -m x", true],
    ["git -c commit.gpgsign commit", true],
    ["git -c commit.gpgSign=true pull", true],
    ["git -c commit.gpgsign=true commit --no-gpg-sign", false],
    ["git -c commit.gpgsign=true rebase --abort", false],
    ["git tag -s v1", true],
    ["git -c tag.gpgsign=true tag -l 'v*'", false],
    ["git -c tag.gpgsign=true tag v1", true],
  ])("and flags tell whether `%s` signs", async (command, signs) => {
    expect((await parse(command)).parts[0].signs ?? false).toBe(signs);
  });

  it("make a commit sign, unless the line turns that off", async () => {
    const folder = scratchRepository();
    git(folder, "config", "commit.gpgsign", "yes");
    const { parts } = await parse("git add .; git commit -m x; git -c commit.gpgsign=0 commit", folder);
    expect(parts.map(({ signs }) => signs)).toEqual([undefined, true, undefined]);
  });
});
