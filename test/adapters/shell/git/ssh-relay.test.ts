import { exec } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { ProcessSupervisor } from "../../../../src/adapters/base/process/supervisor.js";
import { ProjectRemotes } from "../../../../src/adapters/shell/git/project-remotes.js";
import { SshRelay } from "../../../../src/adapters/shell/git/ssh-relay.js";
import { sshRequestOf, sshTargetOf } from "../../../../src/adapters/shell/git/ssh-request.js";
import { fail, ok } from "../../../../src/domain/result.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "../../../support/scratch.js";
import { standInSsh } from "./stand-in-ssh.js";

const ORIGIN = "git@code.test:team/app.git";

function relayed({ origin = ORIGIN, files = {}, gitconfig = "", env = {}, permitted = [] } = {}) {
  const ssh = standInSsh();
  const project = scratchRepository(files);
  git(project, "remote", "add", "origin", origin);
  const home = scratchFolder({ ".ssh/id": "a dummy key", ".gitconfig": gitconfig });
  const supervisor = new ProcessSupervisor();
  const asked = [];
  async function permitHost(host) {
    asked.push(host);
    return permitted.includes(host) ? ok(undefined) : fail(`${host} is not allowed`);
  }
  const folder = join(scratchFolder(), process.platform === "linux" ? "it's long ".repeat(12) : "");
  mkdirSync(folder, { recursive: true });
  const PATH = `${project}:${ssh.folder}:${process.env.PATH}`;
  const host = { supervisor, env: { PATH, HOME: home, ...env }, home, project };
  const relay = new SshRelay({ host, owner: { permitHost }, remotes: new ProjectRemotes(project), folder });
  onTestFinished(() => {
    relay.close();
    return supervisor.stopAll();
  });
  const inside = { PATH: process.env.PATH, HOME: scratchFolder({ ".gitconfig": gitconfig }), ...relay.environment };
  const run = (line) => promisify(exec)(line, { cwd: project, env: inside });
  return { ssh, project, asked, run };
}

describe("the ssh relay", () => {
  it("fetches a large remote unasked, in batch mode and with protocol 2", async () => {
    const { ssh, run, asked, project } = relayed();
    const big = randomBytes(8_000_000);
    ssh.serve("team/app.git", scratchRepository({ big }));
    await run("git fetch origin && git checkout origin/main");
    expect(readFileSync(join(project, "big")).equals(big)).toBe(true);
    expect(asked).toEqual([]);
    expect(ssh.calls()).toEqual([
      expect.stringMatching(/^version=2 -o BatchMode=yes .* git@code.test git-upload-pack/),
    ]);
  });

  it("knows submodules, relative ones too, and the user's rewritten URLs", async () => {
    const { ssh, run, asked } = relayed({
      origin: "https://code.test/team/app.git",
      gitconfig: '[url "git@code.test:"]\n\tinsteadOf = https://code.test/\n',
      files: { ".gitmodules": '[submodule "a"]\nurl = ../lib.git\n[submodule "b"]\nurl = other.test:b.git\n' },
    });
    for (const name of ["team/app.git", "team/lib.git", "b.git"]) ssh.serve(name);
    await run("git fetch && git ls-remote https://code.test/team/lib.git && git ls-remote other.test:b.git");
    expect([asked, ssh.calls().length]).toEqual([[], 3]);
  });

  it("asks about any other repository, even one that a command made the origin", async () => {
    const { ssh, run, asked } = relayed({ permitted: ["open.test"] });
    ssh.serve("private.git");
    const refused = run("git remote set-url origin git@code.test:private.git && git fetch");
    await expect(refused).rejects.toThrow("code.test is not allowed");
    expect(ssh.calls()).toEqual([]);
    expect((await run("git ls-remote open.test:private.git")).stdout).toContain("refs/heads/main");
    expect(asked).toEqual(["code.test", "open.test"]);
  });

  it("refuses a push, and says how to make one", async () => {
    const { ssh, run } = relayed();
    await expect(run("git push origin main")).rejects.toThrow("Run `git push` as a command of its own");
    await expect(run("git fetch --upload-pack='touch x' origin")).rejects.toThrow("relays only a plain");
    expect(ssh.calls()).toEqual([]);
  });

  it("passes on what ssh says when it fails", async () => {
    await expect(relayed().run("git fetch")).rejects.toThrow("'team/app.git' does not appear to be a git repository");
  });

  it.each([
    [{ gitconfig: "[core]\n\tsshCommand = ssh -i global\n" }, "-i global"],
    [
      { gitconfig: "[core]\n\tsshCommand = ssh -i global\n", env: { GIT_SSH_COMMAND: "ssh -i variable" } },
      "-i variable",
    ],
  ])("runs the user's own ssh command, and nothing of the project's", async (options, expected) => {
    const { ssh, run, project } = relayed(options);
    ssh.serve("team/app.git");
    writeFiles(project, { ssh: `#!/bin/sh\ntouch '${project}/ran'` });
    chmodSync(join(project, "ssh"), 0o755);
    await run('git config core.sshCommand "$PWD/ssh" && git fetch');
    expect(ssh.calls()[0]).toContain(expected);
    expect(existsSync(join(project, "ran"))).toBe(false);
  });
});

describe("a request for ssh", () => {
  const FETCH = "git-upload-pack 'a.git'";

  it.each([
    [["-o", "ProxyCommand=x", "host", FETCH]],
    [["-F", "file", "host", FETCH]],
    [["-p", "22 -v", "host", FETCH]],
    [["-oProxyCommand=x", FETCH]],
    [["-user@host", FETCH]],
    [["user@-host", FETCH]],
    [["$(x)", FETCH]],
    [["host\n", FETCH]],
    [["host", "git-upload-pack 'a'; x 'b'"]],
    [["host", "git-upload-pack '--help'"]],
    [["host", `${FETCH}\nx`]],
    [[]],
  ])("is refused: %j", (args) => {
    expect(sshRequestOf(args)).toBeUndefined();
  });

  it.each([
    "host.test:a/b.git",
    "git@host.test:/srv/a b.git",
    "host.test:/~ada/a",
    "git@[::1]:a",
    "ssh://git@host.test:2222/a%20é.git",
    "ssh://ada@corp@host.test:/~/a",
    "git+ssh://[::1]:22/a",
  ])("is what git makes of %s", (url) => {
    const folder = scratchFolder({ ssh: '#!/bin/sh\nprintf "%s\\n" "$@" >args\nprintf 0000; cat >/dev/null' });
    chmodSync(join(folder, "ssh"), 0o755);
    git(folder, "-c", `core.sshCommand=${folder}/ssh`, "ls-remote", url);
    const args = readFileSync(join(folder, "args"), "utf8").trimEnd().split("\n");
    expect(sshRequestOf(args)).toEqual({ ...sshTargetOf(url), service: "git-upload-pack" });
  });
});
