import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../src/adapters/base/process/find-program.js";
import { eventually } from "../support/processes.js";
import { git, scratchFolder, scratchRepository } from "../support/scratch.js";
import { BACKENDS, COMMIT, sandboxed } from "./sandboxes.js";

const SERVER = `node -e 'const s = http.createServer((_, r) => r.end("served"));
  s.listen(0, "127.0.0.1", () => fs.writeFileSync("port", s.address().port + "\\n"))'`;

/** Where rustup keeps its toolchains, which it would otherwise look for in the scratch home. */
function rustup() {
  const RUSTUP_HOME = join(findProgram("cargo", process.env) ?? "/", "../../../.rustup");
  return existsSync(RUSTUP_HOME) ? { RUSTUP_HOME } : {};
}

describe.each(BACKENDS)("everyday work under %s", (backend) => {
  it("npm install and npm test", async () => {
    const source = scratchFolder({
      "package/package.json": JSON.stringify({ name: "dep", version: "1.0.0", bin: "cli.js" }),
      "package/cli.js": "#!/usr/bin/env node\nconsole.log('dep ran')",
    });
    execFileSync("tar", ["czf", "dep.tgz", "package"], { cwd: source });
    const folder = scratchFolder({ "package.json": JSON.stringify({ scripts: { test: "dep" } }) });
    const { succeeds, home } = await sandboxed(backend, { folder, env: { npm_config_offline: "true" } });
    await succeeds(`npm install --no-audit ${source}/dep.tgz`);
    expect(await succeeds("npm test")).toContain("dep ran");
    expect(existsSync(join(home, ".npm"))).toBe(false);
  });

  it("git branches, stashes and commits", async () => {
    const { succeeds, folder } = await sandboxed(backend, { folder: scratchRepository({ a: "a" }) });
    await succeeds(`git switch -qc work && echo b >a && git stash -q && git stash pop -q && ${COMMIT} -am changed`);
    expect(git(folder, "log", "-1", "--format=%s")).toBe("changed\n");
  });

  it("a Python virtual environment", async () => {
    const { succeeds, folder } = await sandboxed(backend);
    expect(await succeeds("python3 -m venv .venv && .venv/bin/pip --version")).toContain(folder);
  });

  it("cargo build", async () => {
    const { succeeds } = await sandboxed(backend, { home: scratchFolder({ ".cargo/config.toml": "" }), env: rustup() });
    expect(await succeeds("cargo init -q --name app && cargo run -q --offline")).toBe("Hello, world!\n");
  });

  it("go build", async () => {
    const folder = scratchFolder({
      "go.mod": "module app\n",
      "main.go": 'package main\nfunc main() { print("built") }',
    });
    const { succeeds } = await sandboxed(backend, { folder, env: { GOPROXY: "off" } });
    expect(await succeeds("go build && ./app")).toBe("built");
  });

  it.each([`${SERVER} &`, SERVER])("a dev server that a later command calls (%#)", async (command) => {
    const { start, succeeds, run, folder } = await sandboxed(backend);
    const server = await start(command);
    if (command.endsWith("&")) await server.exit;
    await eventually(() => expect(readFileSync(join(folder, "port"), "utf8")).toMatch(/\n$/));
    const call = `node -e 'http.get("http://127.0.0.1:" + process.argv[1], (r) => r.pipe(process.stdout))' $(cat port)`;
    expect(await succeeds(call)).toBe("served");
    await server.stop();
    expect((await run(call)).output).toContain("ECONNREFUSED");
  });
});
