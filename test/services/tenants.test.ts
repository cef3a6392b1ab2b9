import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { closeContainer, createAgent, createEmbeddedContainer, runTeam } from "../../src/app/index.js";
import { scriptedModel } from "../../src/app/testing.js";
import { call, ROOT, resultsOf, runNode } from "../library/programs.js";
import { git, scratchFolder, writeFiles } from "../support/scratch.js";
import { BACKENDS, pathFor } from "./sandboxes.js";

const DONE = { text: "done" };
const LINUX = process.platform === "linux";
/** Where `unshare` is missing, Landlock shares the machine's loopback and temp folders. */
const WITHOUT_NAMESPACES = "landlock without namespaces";

function pathOf(backend) {
  if (backend !== WITHOUT_NAMESPACES) return pathFor(backend);
  return `${programs({ unshare: "exit 1" })}:${pathFor("landlock")}`;
}

function programs(scripts, folder = join(scratchFolder(), "programs")) {
  for (const [name, script] of Object.entries(scripts)) {
    writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(folder, name), 0o755);
  }
  return folder;
}

/** A server's folder, which holds its secrets, its store and two tenants' folders. */
function scratchServer(backend) {
  const root = scratchFolder({
    "package.json": '{"type":"module"}',
    ".env": "SECRET",
    "lib/server.js": "SECRET",
    "store/ticket.jsonl": "SECRET",
    "tenants/a/own.txt": "mine",
    "tenants/b/own.txt": "SECRET",
  });
  const home = scratchFolder({ "notes.txt": "SECRET", ".gitconfig": "[user]\nname = Bot\nemail = bot@example.com\n" });
  const env = { PATH: pathOf(backend), HOME: home };
  const folderOf = (tenant) => join(root, "tenants", tenant);

  /** An agent, and ways to have it make one call. */
  function tenant(name, options = {}) {
    const replies = [];
    const place = options.container ? {} : { folder: folderOf(name), env };
    const model = scriptedModel(() => replies.shift() ?? DONE);
    const agent = createAgent({ model, collection: "coding", ...place, ...options });
    onTestFinished(() => agent.close());
    async function use(tool, input, runOptions = {}) {
      replies.push(call(tool, input));
      return resultsOf(await agent.submit("go", runOptions)).at(-1).output;
    }
    return { agent, use, run: (command) => use("run_command", { command }) };
  }
  return { root, home, env, folderOf, tenant };
}

async function localService() {
  const server = createServer((_request, response) => response.end("SECRET")).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return (server.address() as { port: number }).port;
}

describe.each([...BACKENDS, ...(LINUX ? [WITHOUT_NAMESPACES] : [])])("a tenant on %s", (backend) => {
  test.each(["workspace", "read-only"])("sees its own folder and nothing of the server's, in %s mode", async (mode) => {
    const { root, home, folderOf, tenant } = scratchServer(backend);
    const inTemp = join(scratchFolder({ "upload.txt": "SECRET" }), "upload.txt");
    symlinkSync(folderOf("b"), join(folderOf("a"), "link"));
    const { run } = tenant("a", { mode });

    expect(await run("cat own.txt")).toContain("mine");
    const others = ["../b/own.txt", "link/own.txt", "../../.env", "../../lib/server.js", "../../store/ticket.jsonl"];
    for (const path of [...others, `${home}/notes.txt`, inTemp, import.meta.filename]) {
      expect(await run(`cat ${path}`), path).toMatch(/No such file|not permitted/);
      expect(await run(`node -e 'fs.statSync("${path}")'`), path).toMatch(/ENOENT|EPERM/);
    }
    expect(await run(`ls .. ${root} ${home}; echo listed`)).not.toMatch(/^(b|store|notes.txt)$/m);
  });

  test("changes nothing outside its folder", async () => {
    const { root, folderOf, tenant } = scratchServer(backend);
    await tenant("a").run("echo x >../b/own.txt; echo x >../new; rm -rf ../../store; echo x >made.txt");
    expect(readFileSync(join(folderOf("b"), "own.txt"), "utf8")).toBe("SECRET");
    expect(readdirSync(join(root, "tenants"))).toEqual(["a", "b"]);
    expect(readdirSync(join(root, "store"))).toEqual(["ticket.jsonl"]);
    expect(readdirSync(folderOf("a"))).toContain("made.txt");
  });

  test("reads and writes what the settings list, with the file tools too", async () => {
    const { root, tenant } = scratchServer(backend);
    const [docs, out] = [scratchFolder({ "a.txt": "listed", "private/b.txt": "SECRET" }), join(root, "store")];
    const sandbox = { read: [docs], write: [out], hide: [join(docs, "private")] };
    const { run, use } = tenant("a", { settings: { sandbox } });
    const output = await run(`cat ${docs}/a.txt ${docs}/private/b.txt; touch ${docs}/new ${out}/new`);
    expect(output).toContain("listed");
    expect(output).not.toContain("SECRET");
    expect([existsSync(join(docs, "new")), existsSync(join(out, "new"))]).toEqual([false, true]);
    expect(await use("read_file", { path: join(docs, "a.txt") })).toContain("listed");
  });

  test("has a home and a temp folder of its own, which go when it closes", async () => {
    const { tenant } = scratchServer(backend);
    const [a, b] = [tenant("a"), tenant("b")];
    const made = await b.run('for f in "$HOME/cache" "$TMPDIR/t"; do echo SECRET >"$f" && echo "$f"; done');
    const paths = made.match(/^\/.*/gm);
    expect(paths).toHaveLength(2);
    await b.run("echo SECRET >/tmp/tenant-note");
    expect(await b.run(`cat ${paths.join(" ")}`)).toContain("SECRET\nSECRET");
    expect(await a.run(`cat ${paths.join(" ")} /tmp/tenant-note ~/cache`)).not.toContain("SECRET");
    await b.agent.close();
    expect([...paths, "/tmp/tenant-note"].filter(existsSync)).toEqual([]);
  });

  test("keeps a cache where `env` puts it, only if the settings list that place", async () => {
    const { env, tenant } = scratchServer(backend);
    const [listed, shared] = [scratchFolder(), scratchFolder()];
    const caches = { GOCACHE: join(listed, "go"), PIP_CACHE_DIR: shared };
    const { run } = tenant("a", { env: { ...env, ...caches }, settings: { sandbox: { write: [listed] } } });
    expect(await run('echo "[$GOCACHE][$PIP_CACHE_DIR]"')).toContain(`[${caches.GOCACHE}][]`);
  });

  test("reads its own long output, and not that of another agent in its container", async () => {
    const { env, folderOf, tenant } = scratchServer(backend);
    const container = createEmbeddedContainer({ folder: folderOf("a"), env });
    onTestFinished(() => closeContainer(container));
    const [one, other] = [tenant("a", { container }), tenant("a", { container })];
    const [path] = /\/\S+\/embedded\/[\w./-]*\w/.exec(await one.run("seq 100000"));
    expect(await one.run(`grep -x 54321 ${path}`)).toContain("54321");
    expect(await one.use("read_file", { path, limit: 3 })).not.toContain("Refused");
    expect(await other.run(`grep -x 54321 ${path}`)).toMatch(/No such file|not permitted/);
    expect(await other.use("read_file", { path })).toContain("Refused");
    await one.agent.close();
    expect(existsSync(path)).toBe(false);
  });

  test.runIf(LINUX)("sees its own processes, and no others", async () => {
    const { run } = scratchServer(backend).tenant("a");
    expect(await run(`cat /proc/${process.pid}/cmdline`)).toContain("No such file");
    expect(await run("sleep 9 & sleep 0.2; tr '\\0' ' ' </proc/$!/cmdline; kill $!")).toContain("sleep 9");
    expect(await run("head -1 /proc/self/status /proc/meminfo")).toMatch(/Name:[\s\S]*MemTotal/);
  });

  test.each([undefined, true])("reaches only the listed loopback ports, with network: %s", async (network) => {
    const [closed, listed] = [await localService(), await localService()];
    const { run } = scratchServer(backend).tenant("a", { settings: { sandbox: { ports: [listed], network } } });
    for (const way of ["--noproxy '*'", "--noproxy '' -x $HTTP_PROXY"]) {
      expect(await run(`curl -sS ${way} http://127.0.0.1:${listed}`)).toContain("SECRET");
      expect(await run(`curl -sS ${way} http://127.0.0.1:${closed}`)).not.toContain("SECRET");
    }
    const spelledOtherwise = `curl -sS --noproxy '' -x $HTTP_PROXY 'http://[::ffff:127.0.0.1]:${closed}'`;
    expect(await run(spelledOtherwise)).toMatch(network ? /port is closed/ : /Refused/);
  });

  test("runs the toolchains on PATH, without their logins or the server that put itself there", async () => {
    const { root, env, tenant } = scratchServer(backend);
    const tools = scratchFolder({
      "kit/lib/data": "from lib",
      "kit/credentials.toml": "SECRET",
      "kit/var/db": "SECRET",
    });
    programs({ kit: 'cat "$(dirname "$0")/../lib/data"' }, join(tools, "kit/bin"));
    symlinkSync("kit", join(tools, "current"));
    const servers = ["node_modules/.bin", "bin", "."].map((name) =>
      programs({ admin: "echo SECRET" }, join(root, name)),
    );
    const PATH = [join(tools, "current/bin"), ...servers, env.PATH].join(":");
    const { run } = tenant("a", { env: { ...env, PATH } });
    expect(await run("kit")).toContain("from lib");
    const attempts = `admin; cat ${tools}/kit/credentials.toml ${tools}/kit/var/db ${root}/.env ${root}/lib/server.js`;
    expect(await run(attempts)).not.toContain("SECRET");
  });

  test("doesn't see a server that is installed among a toolchain's files", async () => {
    const { env, folderOf } = scratchServer(backend);
    const tools = scratchFolder({
      "lib/data": "from lib",
      "lib/server/package.json": "{}",
      "lib/server/.env": "SECRET",
    });
    const command = `cat ${tools}/lib/data ${tools}/lib/server/.env`;
    const source = `
      import { createAgent } from "${ROOT}/dist/lib/app/index.js";
      import { scriptedModel } from "${ROOT}/dist/lib/app/testing.js";
      const model = scriptedModel(${JSON.stringify([call("run_command", { command }), DONE])});
      const agent = createAgent({ model, folder: "${folderOf("a")}", collection: "coding" });
      console.log(JSON.stringify((await agent.submit("go")).messages));
      await agent.close();`;
    writeFiles(tools, { "lib/server/main.mjs": source, "include/node/node.h": "" });
    const PATH = `${env.PATH}:${programs({ node: "exit 1" }, join(tools, "bin"))}`;
    const { stdout } = await runNode([join(tools, "lib/server/main.mjs")], { env: { PATH } });
    expect(stdout).toContain("from lib");
    expect(stdout).not.toContain("SECRET");
  });

  test("commits, and runs its tests, inside the server's own repository", async () => {
    const { root, folderOf, tenant } = scratchServer(backend);
    git(root, "init", "-q");
    writeFiles(folderOf("a"), { "a.test.js": 'require("node:test")("adds", () => {});' });
    const { run } = tenant("a");
    expect(await run("git status")).toContain("not a git repository");
    expect(await run("git init -q && git add -A && git commit -qm first && node --test")).toMatch(/pass 1/);
    expect(git(folderOf("a"), "log", "--format=%an %s")).toBe("Bot first\n");
  });

  test("keeps its hooks and subagents to the folder too", async () => {
    const { env, folderOf } = scratchServer(backend);
    const hook = (name) => [{ command: `cat own.txt ../b/own.txt >${name}.tmp 2>&1; mv ${name}.tmp ${name}.txt` }];
    const model = scriptedModel([
      call("delegate", { prompt: "look" }),
      call("run_command", { command: "cat own.txt ../b/own.txt" }),
      DONE,
      DONE,
    ]);
    const settings = { hooks: { beforeTool: hook("before"), notify: hook("notify") } };
    const agent = createAgent({ model, folder: folderOf("a"), env, collection: "coding", settings });
    onTestFinished(() => agent.close());
    const events = [];
    await agent.submit("go", { approvals: true, onEvent: (event) => void events.push(event) });
    const ofSubagent = JSON.stringify(events.filter(({ kind }) => kind === "subagent"));
    const written = (name) => vi.waitFor(() => readFileSync(join(folderOf("a"), name), "utf8"), 20_000);
    for (const output of [ofSubagent, await written("before.txt"), await written("notify.txt")]) {
      expect(output).toContain("mine");
      expect(output).not.toContain("SECRET");
    }
  });

  test("keeps its teammates and checks to the folder, whatever its links and git pointers lead to", async () => {
    const { root, env, folderOf } = scratchServer(backend);
    const folder = folderOf("a");
    writeFiles(root, { "node_modules/private/index.js": "SECRET" });
    writeFiles(folder, { ".gitignore": "node_modules\nnested\n", "nested/.git": `gitdir: ${folderOf("b")}/.git\n` });
    symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
    for (const one of [folder, folderOf("b")]) {
      git(one, "init", "-q");
      git(one, "add", "-A");
      git(one, "commit", "-qm", "start");
    }
    git(folder, "config", "core.excludesFile", join(root, ".env"));
    const files = `own.txt ${folderOf("b")}/own.txt node_modules/private/index.js .git/info/exclude`;
    const look = `cat ${files}; git -C nested show HEAD:own.txt`;
    const command = `(${look}; git log --format=%s) >seen.txt 2>&1`;
    const model = scriptedModel([call("run_command", { command }), DONE]);
    const tasks = [{ title: "Look", description: "Look around.", verify: `! (${look}) | grep SECRET` }];
    const report = await runTeam({ teammates: [{ name: "a", role: "any" }], tasks }, { model, folder, env });
    expect(report).toMatchObject({ value: { status: "completed" } });
    const seen = readFileSync(join(folder, "seen.txt"), "utf8");
    expect(seen).toMatch(/mine[\s\S]*start/);
    expect(seen).not.toContain("SECRET");
  });

  test.each([{ isolated: false }, { mode: "full" }])("has the reach of the process with %o", async (options) => {
    const port = await localService();
    const { run } = scratchServer(backend).tenant("a", options);
    expect(await run(`cat ../b/own.txt; curl -sS http://127.0.0.1:${port}`)).toContain("SECRETSECRET");
  });
});
