// Git under the built command, with default settings, on each backend.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, it, onTestFinished } from "vitest";
import { standInSsh } from "../adapters/shell/git/stand-in-ssh.js";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { git, scratchFolder } from "../support/scratch.js";
import { BACKENDS, pathFor } from "./sandboxes.js";

const SUCCEEDED = /\[exit code 0\]/;
const FAILED = /\[exit code [1-9]/;
const GITCONFIG = '[user]\nname = Test\nemail = test@example.com\n[protocol "file"]\nallow = always\n';

/** A clone of a repository on a server that takes the key in the home folder. */
function project(backend) {
  const ssh = standInSsh();
  const remote = ssh.serve("app.git");
  const home = scratchFolder({ ".ssh/id": "a dummy private key", ".gitconfig": GITCONFIG });
  const cwd = scratchFolder();
  git(cwd, "clone", "-q", remote, ".");
  git(cwd, "remote", "set-url", "origin", "git@code.test:app.git");

  /** Has the model run the commands in turn. With `answers`, a user is there to give them. */
  async function run(commands, { flags = [], answers = undefined } = {}) {
    const inputs = commands.map((command) => (typeof command === "string" ? { command } : command));
    const steps = inputs.map((input) => ({ calls: [{ name: "run_command", input }] }));
    const server = await modelServer([...steps, { text: "Done." }]);
    const places = { home, cwd, env: { ...server.env, PATH: `${ssh.folder}:${pathFor(backend)}` } };
    const ended = answers ? await attended(places, flags, answers) : await runCli("indusagi", [...flags, "go"], places);
    return { ...ended, results: server.requests.at(-1).results };
  }
  return { ssh, remote, home, cwd, run };
}

/** Runs one prompt over the wire protocol, and gives the subjects of the questions that came up. */
async function attended(places, flags, answers) {
  const { child, ended } = startCli("indusagi", ["--json", ...flags], places);
  const send = (request) => child.stdin.write(`${JSON.stringify(request)}\n`);
  const questions = [];
  send({ type: "submit", input: "go", approvals: true });
  createInterface(child.stdout).on("line", (line) => {
    const { type, event } = JSON.parse(line);
    if (type === "result") child.stdin.end();
    if (!event?.request) return;
    send({ type: "approve", id: event.id, allow: answers[questions.length] ?? false });
    questions.push(event.request.subject);
  });
  return { ...(await ended), questions };
}

function expectSuccess(results) {
  expect(results).toEqual(results.map(() => expect.stringMatching(SUCCEEDED)));
}

describe.each(BACKENDS)("git under %s", (backend) => {
  it("adds remotes, tracks branches, and makes submodules and worktrees, all unasked", async () => {
    const { ssh, remote, cwd, run } = project(backend);
    git(remote, "branch", "topic");
    const library = git(ssh.serve("lib.git"), "rev-parse", "HEAD").trim();
    git(cwd, "config", "-f", ".gitmodules", "submodule.lib.path", "lib");
    git(cwd, "config", "-f", ".gitmodules", "submodule.lib.url", "../lib.git");
    git(cwd, "update-index", "--add", "--cacheinfo", `160000,${library},lib`, ".gitmodules");
    git(cwd, "commit", "-qm", "library");

    const { results, stderr } = await run([
      "git remote add mirror https://mirror.test/app.git && git config user.name Ada",
      "git fetch && git switch topic && git switch main",
      "git submodule update --init",
      "git worktree add linked topic",
    ]);
    expectSuccess(results);
    expect(stderr).not.toContain("undone");
    expect(git(cwd, "config", "--local", "--list")).toMatch(/mirror\.url.*name=Ada.*topic\.remote=origin/s);
    expect(readFileSync(join(cwd, "lib/a.txt"), "utf8")).toBe("lib.git");
    expect(git(join(cwd, "linked"), "branch", "--show-current")).toBe("topic\n");
  });

  it("keeps no key that runs a program, and tells the user and the model", async () => {
    const { cwd, run } = project(backend);
    const { results, stderr } = await run([`git config core.fsmonitor 'touch ran' && git config user.name Ada`]);
    for (const text of [results[0], stderr]) expect(text).toMatch(/core\.fsmonitor in .* was undone/);
    expect(readFileSync(/kept at (.+)\./.exec(stderr)[1], "utf8")).toContain("touch ran");
    git(cwd, "status");
    expect(existsSync(join(cwd, "ran"))).toBe(false);
    expect(git(cwd, "config", "--local", "user.name")).toBe("Ada\n");
  });

  it("keeps nothing that a background process plants, up to the agent's last moment", async () => {
    const { cwd, run } = project(backend);
    const { results } = await run([
      `(trap 'git config alias.last !x; touch ended; exit' TERM; sleep 0.3; git config alias.first !x; touch planted
        while :; do sleep 0.1; done) >/dev/null 2>&1 &`,
      "until [ -e planted ]; do sleep 0.1; done; while git config alias.first; do sleep 0.1; done",
    ]);
    expect(results[1]).toMatch(SUCCEEDED);
    expect(existsSync(join(cwd, "ended"))).toBe(true);
    expect(git(cwd, "config", "--local", "--list")).not.toContain("alias");
  });

  it("keeps a key that the user approved, though a job is running", async () => {
    const { cwd, run } = project(backend);
    const approved = { command: "git config core.hooksPath .husky; sleep 1.2", unsandboxed: true };
    await run(["sleep 77 &", approved, "true"], { answers: [true] });
    expect(git(cwd, "config", "core.hooksPath")).toBe(".husky\n");
  });

  it("keeps no hook in a repository that a command made", async () => {
    const { cwd, run } = project(backend);
    rmSync(join(cwd, ".git"), { recursive: true });
    await run(["git init -q && echo x >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit"]);
    expect([".git/HEAD", ".git/hooks/pre-commit"].map((path) => existsSync(join(cwd, path)))).toEqual([true, false]);
  });

  it("fetches from another host only once that is allowed, and from none in read-only mode", async () => {
    const { ssh, run } = project(backend);
    const script = "echo 'git ls-remote other.test:app.git' | sh";
    const refused = await run([script, "cat ~/.ssh/id"]);
    expect(refused.results).toEqual([expect.stringMatching(FAILED), expect.stringMatching(FAILED)]);
    expect(refused.stderr).toContain("--allow-host other.test");
    expect((await run(["git ls-remote"], { flags: ["--permissions", "read-only"] })).results[0]).not.toMatch(SUCCEEDED);
    expect(ssh.calls()).toEqual([]);
    expectSuccess((await run([script], { flags: ["--allow-host", "other.test"] })).results);
  });

  it("pushes and records the upstream after one question", async () => {
    const { remote, cwd, run } = project(backend);
    const { results, questions } = await run(["git switch -c work", "git push -u origin work"], { answers: [true] });
    expectSuccess(results);
    expect(questions).toEqual(["git push -u origin work"]);
    expect(git(remote, "branch", "--list", "work")).toContain("work");
    expect(git(cwd, "config", "branch.work.remote")).toBe("origin\n");
  });

  it("forces a push only if the user or a rule allows it", async () => {
    const { remote, cwd, run } = project(backend);
    git(cwd, "commit", "-q", "--amend", "-m", "rewritten");
    const push = "git status && git push --force origin HEAD";
    const subject = () => git(remote, "log", "-1", "--format=%s");

    expect((await run([push], { answers: [false] })).questions).toEqual([push]);
    const unattended = await run([push, "echo 'git push --force origin HEAD' >push.sh", "sh push.sh"]);
    expect(unattended.stderr).toContain("Bash(git push:*)");
    expect(unattended.results[2]).toContain("Run `git push` as a command of its own");
    expect(subject()).toBe("start\n");

    expectSuccess((await run([push], { flags: ["--allow", "Bash(git push:*)"] })).results);
    expect(subject()).toBe("rewritten\n");
  });

  it("signs a commit after one question", async () => {
    const { home, cwd, run } = project(backend);
    const options = { cwd, env: { PATH: process.env.PATH, HOME: home }, stdio: "pipe" };
    const newKey = ["--quick-generate-key", "Test <test@example.com>", "ed25519", "sign"];
    execFileSync("gpg", ["--batch", "--passphrase", "", ...newKey], options);
    onTestFinished(() => void execFileSync("gpgconf", ["--kill", "all"], options));
    execFileSync("git", ["config", "--global", "commit.gpgsign", "true"], options);

    const commit = "git add -A && git commit -m signed";
    const { results, questions } = await run(["echo b >b.txt", commit], { answers: [true] });
    expectSuccess(results);
    expect(questions).toEqual([commit]);
    expect(String(execFileSync("git", ["log", "-1", "--format=%G? %s"], options))).toBe("G signed\n");
  });
});
