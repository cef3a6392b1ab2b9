import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

/** Each cache is replaced by a rename, so a new one has another inode or time. */
function cachesIn(home: string): string[] {
  const folder = join(home, ".indusagi/code-cache");
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => {
    const { ino, mtimeMs } = statSync(join(folder, name));
    return `${name} ${ino} ${mtimeMs}`;
  });
}

it("V8 accepts the code caches of the run before", async () => {
  const { env } = await modelServer([{ text: "one" }, { text: "two" }]);
  const home = scratchFolder();
  await runCli("indusagi", ["-p", "go"], { home, env });
  const saved = cachesIn(home);
  expect(await runCli("indusagi", ["-p", "go"], { home, env })).toMatchObject({ stdout: "two\n", stderr: "" });
  expect(cachesIn(home)).toEqual(saved);
});

it("a run that goes on saves its code caches before it ends", async () => {
  const { env } = await modelServer([]);
  const home = scratchFolder();
  const { child } = startCli("indusagi", ["--json"], { home, env });
  await vi.waitFor(() => expect(cachesIn(home).join()).toContain("wire"), { timeout: 15_000 });
  expect(child.exitCode).toBe(null);
});

it("commands find the packaged ripgrep", async () => {
  const server = await modelServer([
    { calls: [{ name: "run_command", input: { command: "echo $PATH" } }] },
    { text: "ok" },
  ]);
  const env = { ...server.env, PATH: scratchFolder() };
  await runCli("indusagi", ["--permissions", "full", "-p", "go"], { env });
  expect(JSON.stringify(server.requests[1].body)).toContain("@vscode/ripgrep-");
});
