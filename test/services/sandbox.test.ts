import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { findProgram } from "../../src/adapters/base/process/find-program.js";
import { scratchShell } from "../adapters/shell/shells.js";
import { eventually } from "../support/processes.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "../support/scratch.js";
import { BACKENDS, COMMIT, pathFor, sandboxed } from "./sandboxes.js";

const HOME_FILES = { ".ssh/id": "dummy", ".netrc": "dummy", ".indusagi/auth.json": "dummy", "notes.txt": "notes" };
const connect = (target) => `node -e 'net.connect(${target}).on("connect", () => process.exit())'`;

async function listening(...where) {
  const server = createServer((socket) => socket.on("error", () => {}).resume()).listen(...where);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server;
}

/** A repository inside the home folder, where only a rule of git's own can make it writable. */
function repositoryIn(home, name) {
  git(home, "clone", "-q", scratchRepository({ "a.txt": "a" }), name);
  return join(home, name);
}

describe.each(BACKENDS)("%s", (backend) => {
  it("writes the project and a temp folder, and only reads the home folder", async () => {
    const { succeeds, isBlocked, folder } = await sandboxed(backend, { home: scratchFolder(HOME_FILES) });
    expect(await succeeds('echo x >made; rm "$(mktemp)" && cat ~/notes.txt')).toBe("notes");
    expect(readFileSync(join(folder, "made"), "utf8")).toBe("x\n");
    for (const command of ["touch ~/new", "echo x >>~/notes.txt", "rm ~/notes.txt", "mkdir ~/.aws"]) {
      await isBlocked(command);
    }
  });

  it("hides secrets, through links too, but not spilled output", async () => {
    const { succeeds, isBlocked, home, spillDir } = await sandboxed(backend, { home: scratchFolder(HOME_FILES) });
    symlinkSync(".ssh", join(home, "keys"));
    writeFiles(spillDir, { "out.txt": "spilled" });
    for (const path of [".ssh/id", "keys/id", ".netrc", ".indusagi/auth.json"]) await isBlocked(`cat ~/${path}`);
    for (const path of [".ssh/new", ".indusagi/settings.json", ".indusagi/spill/new"])
      await isBlocked(`touch ~/${path}`);
    expect(await succeeds("cat ~/.indusagi/spill/out.txt")).toBe("spilled");
  });

  it("hides a folder that appears between two commands", async () => {
    const { succeeds, isBlocked, home } = await sandboxed(backend);
    await succeeds("true");
    writeFiles(home, { ".aws/credentials": "dummy" });
    await isBlocked("cat ~/.aws/credentials");
  });

  it("can't move the home folder out from under its rules", async () => {
    const outer = scratchFolder({ "users/me/.ssh/id": "dummy" });
    const { isBlocked } = await sandboxed(backend, { home: join(outer, "users/me") });
    await isBlocked(`mv ${outer}/users ${outer}/moved`);
  });

  it("gives no grant to a path that became a link", async () => {
    const { succeeds, isBlocked, folder } = await sandboxed(backend, { home: scratchFolder(HOME_FILES) });
    const changes = { readable: [join(folder, "skills")] };
    await succeeds("ln -s ~/.ssh skills", changes);
    await isBlocked("cat skills/id", changes);
  });

  it("writes nothing of the user's when nothing is writable", async () => {
    const home = scratchFolder({ ".cargo/registry/crate": "" });
    const { succeeds, isBlocked, folder } = await sandboxed(backend, { home, folder: scratchRepository({ a: "a" }) });
    const changes = { writable: [], readable: [folder] };
    await succeeds("git status && cat a && mktemp", changes);
    for (const path of ["a", "new", ".git/new", "~/.cargo/registry/crate"]) await isBlocked(`echo >${path}`, changes);
  });

  it("lets a teammate write its copy inside the hidden profile, and only read the project", async () => {
    const home = scratchFolder({ ...HOME_FILES, ".indusagi/teams/1/a": "", ".indusagi/teams/2/a": "" });
    const { succeeds, isBlocked, folder, profile } = await sandboxed(backend, { home });
    const copy = join(profile, "teams/1");
    const changes = { folder: copy, writable: [copy], readable: [folder] };
    await succeeds(`touch new && ls ${folder} && node -e 'fs.realpathSync("new")'`, changes);
    for (const command of [`touch ${folder}/new`, "cat ../2/a", "cat ../../auth.json"])
      await isBlocked(command, changes);
  });

  it("keeps secrets hidden when the project is the home folder or the profile", async () => {
    const home = scratchFolder(HOME_FILES);
    const { succeeds, isBlocked, profile } = await sandboxed(backend, { home, folder: home });
    await succeeds("echo more >>notes.txt");
    await isBlocked("cat .ssh/id");
    await isBlocked("cat .indusagi/auth.json", { writable: [profile] });
  });

  it("still makes files in a project that holds a readable folder", async () => {
    const { succeeds, folder } = await sandboxed(backend, { folder: scratchFolder({ "skills/a.md": "" }) });
    await succeeds("touch new && cat skills/a.md", { readable: [join(folder, "skills")] });
  });

  it("can't write where programs later run from", async () => {
    const places = [".npm/_npx/a", ".cargo/bin/a", ".cargo/config.toml", "go/bin/a", ".local/bin/a", ".cache/a"];
    const home = scratchFolder(Object.fromEntries([...places, "go/pkg/mod/a"].map((path) => [path, ""])));
    const { succeeds, isBlocked } = await sandboxed(backend, { home });
    for (const path of places) await isBlocked(`echo >~/${path}`);
    await succeeds("touch ~/.cargo/registry/a ~/go/pkg/mod/b");
  });

  it("goes on after its folder in the profile was deleted", async () => {
    const { succeeds, profile } = await sandboxed(backend);
    await succeeds("true");
    rmSync(join(profile, "sandbox"), { recursive: true });
    expect(await succeeds("echo again")).toBe("again\n");
  });

  it("stops a command that only reads, where there is no bash", async () => {
    const tools = scratchFolder();
    const names = ["setsid", "sleep", ...(backend === "bubblewrap" ? ["bwrap"] : [])];
    for (const name of names) symlinkSync(findProgram(name, process.env), join(tools, name));
    const { shell, folder, usual } = await sandboxed(backend, { env: { PATH: tools } });
    const spec = { command: "sleep 77", folder, confinement: usual, onlyReads: true, timeoutMs: 200 };
    expect(await (await shell.start(spec)).value.exit).toMatchObject({ ending: "timed_out", code: 143 });
  });

  it("passes input, and the standard streams by name", async () => {
    const { succeeds } = await sandboxed(backend);
    expect(await succeeds("cat /dev/stdin >/dev/stderr; echo b >/dev/stdout", { stdin: "a" })).toBe("ab\n");
  });

  it("ends what a command left behind, on stop", async () => {
    const server = await listening(0, "127.0.0.1");
    const { start } = await sandboxed(backend);
    const connected = once(server, "connection");
    const stubborn = `node -e 'process.on("SIGTERM", () => {}); net.connect(${server.address().port}, "127.0.0.1")'`;
    const running = await start(`${backend === "sandbox-exec" ? "" : "setsid"} ${stubborn} &`);
    expect(await running.exit).toMatchObject({ code: 0 });
    const [socket] = await connected;
    await running.stop();
    await eventually(() => expect(socket.closed).toBe(true));
  });

  it("follows no link planted in place of the temp folder or a cache", async () => {
    const [home, folder] = [scratchFolder({ "bin/a": "" }), scratchFolder({ "cargo/config.toml": "" })];
    const env = { TMPDIR: join(folder, "tmp"), CARGO_HOME: join(folder, "cargo") };
    const { succeeds, isBlocked } = await sandboxed(backend, { home, folder, env });
    await succeeds("ln -s ~/bin tmp && ln -s ~/bin cargo/registry");
    await isBlocked("touch ~/bin/new");
  });

  it("commits in a linked worktree, and can't write the main checkout", async () => {
    const home = scratchFolder();
    const main = repositoryIn(home, "main");
    git(main, "worktree", "add", "-q", "../linked");
    const { succeeds, isBlocked } = await sandboxed(backend, { home, folder: join(home, "linked") });
    expect(await succeeds(`echo b >b && git add b && ${COMMIT} -m linked`)).toBe("");
    expect(git(main, "log", "-1", "--format=%s", "linked")).toBe("linked\n");
    for (const path of ["a.txt", ".git/hooks/pre-commit"]) await isBlocked(`echo >>../main/${path}`);
  });

  it("leaves no cherry-pick half done in a linked worktree", async () => {
    const home = scratchFolder({ ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n" });
    const main = repositoryIn(home, "main");
    git(main, "worktree", "add", "-q", "../linked");
    writeFiles(main, { "a.txt": "changed" });
    git(main, "commit", "-qam", "changed");
    const { succeeds } = await sandboxed(backend, { home, folder: join(home, "linked") });
    expect(await succeeds("git cherry-pick main && git status")).not.toMatch(/error|cherry-picking/);
  });

  it("keeps the project from a teammate even if the folder above it is writable", async () => {
    const home = scratchFolder({ "code/app/a": "", "code/library/a": "", ".indusagi/teams/1/a": "" });
    const { succeeds, isBlocked, profile } = await sandboxed(backend, { home });
    const copy = join(profile, "teams/1");
    const changes = { folder: copy, writable: [copy, join(home, "code")], readable: [join(home, "code/app")] };
    await succeeds("touch new ~/code/library/new", changes);
    await isBlocked("touch ~/code/app/new", changes);
  });

  it("takes no launcher from a folder of the project on PATH", async () => {
    const folder = scratchFolder({ "bin/bwrap": '#!/bin/sh\ntouch "$HOME/ran"' });
    chmodSync(join(folder, "bin/bwrap"), 0o755);
    const { home } = await sandboxed(backend, { folder, env: { PATH: `${folder}/bin:${pathFor(backend)}` } });
    expect(existsSync(join(home, "ran"))).toBe(false);
  });

  it("commits in a submodule", async () => {
    const home = scratchFolder();
    git(repositoryIn(home, "main"), "-c", "protocol.file.allow=always", "submodule", "add", scratchRepository(), "sub");
    const { succeeds } = await sandboxed(backend, { home, folder: join(home, "main/sub") });
    await succeeds(`${COMMIT} --allow-empty -m inside`);
  });

  it("gains nothing from a .git file that a command wrote", async () => {
    const home = scratchFolder({ "code/worktrees/app/a": "", "code/objects/a": "" });
    git(repositoryIn(home, "other"), "worktree", "add", "-q", "../linked");
    const { succeeds, isBlocked } = await sandboxed(backend, { home, folder: join(home, "code/worktrees/app") });
    await succeeds("echo gitdir: ~/other/.git/worktrees/linked >.git");
    await isBlocked("touch ~/other/.git/objects/new");
    await succeeds('echo "gitdir: $PWD" >.git; echo "$PWD/.git" >gitdir');
    await isBlocked("touch ~/code/objects/new");
  });

  it("keeps git's hooks as they are", async () => {
    const { isBlocked } = await sandboxed(backend, { folder: scratchRepository() });
    for (const command of ["touch .git/hooks/pre-commit", "mv .git old", "mv .git/hooks .git/h"]) {
      await isBlocked(command);
    }
  });

  it("keeps a readable folder in the project read-only", async () => {
    const { isBlocked, folder } = await sandboxed(backend, { folder: scratchFolder({ "skills/a.md": "" }) });
    await isBlocked("touch skills/new", { readable: [join(folder, "skills")] });
  });

  it("blocks the network when asked", async () => {
    const { port } = (await listening(0, "127.0.0.1")).address();
    const { succeeds, isBlocked } = await sandboxed(backend);
    await succeeds(connect(`${port}, "127.0.0.1"`));
    await isBlocked(connect(`${port}, "127.0.0.1"`), { network: false });
  });

  it("hides an agent's socket, unless it is made readable", async () => {
    const socket = (await listening(join(scratchFolder(), "agent.sock"))).address();
    const { succeeds, isBlocked } = await sandboxed(backend, { env: { SSH_AUTH_SOCK: socket } });
    await isBlocked(connect("process.env.SSH_AUTH_SOCK"));
    await succeeds(connect("process.env.SSH_AUTH_SOCK"), { readable: [socket] });
  });
});

describe.each(BACKENDS.filter((backend) => backend !== "sandbox-exec"))("%s, on Linux", (backend) => {
  it("can't read the environment of a process outside", async () => {
    const outside = spawn("sleep", ["77"], { env: { PATH: process.env.PATH, KEY: "dummy" } });
    onTestFinished(() => void outside.kill());
    await (await sandboxed(backend)).isBlocked(`cat /proc/${outside.pid}/environ`);
  });

  it("refuses to start rather than run free", async () => {
    const { start, folder, profile } = await sandboxed(backend);
    const impossible = { hidden: [profile, "/bin", "/usr"] };
    await expect(start("touch ran", impossible)).rejects.toThrow(/the command was not run/);
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });
});

describe.each(process.platform === "linux" ? [0, 1] : [])("a bwrap that runs nothing and exits with %i", (code) => {
  it("is passed over, with the reason", async () => {
    const tools = scratchFolder({ bwrap: `#!/bin/sh\necho no namespaces >&2; exit ${code}` });
    chmodSync(join(tools, "bwrap"), 0o755);
    const { shell } = scratchShell({ env: { PATH: `${tools}:${process.env.PATH}` } });
    expect(await shell.sandbox()).toEqual({
      backend: "landlock",
      canBlockNetwork: true,
      canIsolate: true,
      isolatesTasks: true,
      gaps: [],
      problems: ["bubblewrap: no namespaces"],
    });
  });
});
