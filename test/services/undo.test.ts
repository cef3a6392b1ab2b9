import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { runCli, runInShell } from "../support/cli.js";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.js";

const ROOT = join(import.meta.dirname, "../..");

function modelFor(command) {
  const script = [{ calls: [{ name: "run_command", input: { command } }] }, { text: "ok" }];
  return `scripted/${join(scratchFolder({ s: JSON.stringify(script) }), "s")}`;
}

it.each([
  ["git clean -xfd", true],
  ["echo > data/big.bin", true],
  ["cd data && rm *.bin", true],
  ["wc -c data/big.bin > size", false],
])("with a file too large to save, `%s` needs approval: %s", async (command, asks) => {
  const cwd = scratchRepository({ ".gitignore": "data\n" });
  writeFiles(cwd, { "data/big.bin": "" });
  truncateSync(join(cwd, "data/big.bin"), 600_000_000);
  const { stderr } = await runCli("indusagi", ["-m", modelFor(command), "-p", "go"], { cwd });
  expect(stderr.includes("data/big.bin, of which undo can't keep a copy")).toBe(asks);
  expect(statSync(join(cwd, "data/big.bin")).size).toBe(600_000_000);
  expect(existsSync(join(cwd, "size"))).toBe(!asks);
});

it.each([
  ["find . -type f -exec truncate -s 0 {} +", true],
  ["find . -name '*.log' -exec truncate -s 0 {} +; git prune", false],
])("with git's objects kept as hard links, `%s` needs approval: %s", async (command, asks) => {
  const cwd = scratchRepository(Object.fromEntries(Array.from({ length: 7100 }, (_, name) => [name, `${name}`])));
  const { stderr } = await runCli("indusagi", ["-m", modelFor(command), "-p", "go"], { cwd });
  expect(stderr.includes("undo can't keep a copy")).toBe(asks);
  execFileSync("git", ["fsck", "--no-progress"], { cwd });
});

it.each([
  ["sh reset.sh", "data/big.bin"],
  ["mv data moved", "moved/big.bin"],
])("`%s` leaves whole a file that is too large to save", async (command, path) => {
  const cwd = scratchRepository({ ".gitignore": "data\n", "reset.sh": "echo > data/big.bin" });
  writeFiles(cwd, { "data/big.bin": "" });
  truncateSync(join(cwd, "data/big.bin"), 600_000_000);
  await runCli("indusagi", ["-m", modelFor(command), "-p", "go"], { cwd });
  expect(statSync(join(cwd, path)).size).toBe(600_000_000);
});

it("with a nearly full profile, a command needs approval, and the disk is left with room", async () => {
  const files = Array.from({ length: 300 }, (_, name) => [name, randomBytes(40_000)]);
  const [cwd, profile] = [scratchFolder(Object.fromEntries(files)), scratchFolder()];
  // The code cache is written as the command exits, and takes some of the room that undo left.
  const line = `mount -t tmpfs -o size=8m none ${profile}; indusagi -m ${modelFor("node -e 0; rm *")} -p go </dev/null; rm -r ${profile}/code-cache; df --output=avail ${profile}`;
  const { stdout, stderr } = await runInShell(line, {
    cwd,
    env: { INDUSAGI_HOME: profile },
    within: ["unshare", "-Urm"],
  });
  expect(stderr).toContain("the profile's disk is nearly full");
  expect(readdirSync(cwd)).toHaveLength(300);
  expect(Number(/Avail\s+(\d+)/.exec(stdout)[1])).toBeGreaterThan(2000);
});

it("undo's tests pass for a user other than root", { timeout: 300_000 }, () => {
  // In a user namespace of its own, the process is an ordinary user who owns these files and has no capability.
  const asUser = ["--map-user=1000", "--map-group=1000", process.execPath, "node_modules/vitest/vitest.mjs", "run"];
  const tests = ["undo-property", "undo-history"].map((name) => `test/adapters/git/${name}.test.ts`);
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), NO_COLOR: "1" };
  const output = execFileSync("unshare", [...asUser, "--project", "unit", ...tests], { cwd: ROOT, env });
  expect(output.toString()).toMatch(/Test Files +2 passed/);
});
