import { execSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "../support/scratch.js";

/** Runs the built command in one project and profile. A scripted model runs each command in a turn of its own. */
function setUp(cwd) {
  const home = scratchFolder();
  const run = (args, input = "") => runCli("indusagi", args, { cwd, home, input });
  const modelFor = (...commands) => {
    const turns = commands.flatMap((command) => [
      { calls: [{ name: "run_command", input: { command } }] },
      { text: "ok" },
    ]);
    return ["--permissions", "full", "-m", `scripted/${join(scratchFolder({ s: JSON.stringify(turns) }), "s")}`];
  };
  return { run, modelFor };
}

it("a deleted .git comes back, from the subfolder in which the turn ran", async () => {
  const project = scratchRepository({ "sub/a": "a" });
  const head = git(project, "rev-parse", "HEAD");
  const { run, modelFor } = setUp(join(project, "sub"));
  await run([...modelFor("rm -rf ../.git"), "-p", "clean up"]);
  expect(existsSync(join(project, ".git"))).toBe(false);
  expect((await run(["undo", "--yes"])).stdout).toContain("recreate the repository .git");
  expect(git(project, "rev-parse", "HEAD")).toBe(head);
});

it("--list numbers the turns, and --to goes back several", async () => {
  const project = scratchFolder();
  const { run, modelFor } = setUp(project);
  for (const name of ["one", "two", "three"]) await run([...modelFor(`touch ${name}`), "-p", `make ${name}`]);
  expect((await run(["undo", "--list"])).stdout).toMatch(/^1 .* 1 file +make three\n2 .*make two\n3 .*make one\n$/);
  await run(["undo", "--to", "2", "--yes"]);
  expect(readdirSync(project)).toEqual(["one"]);
});

it("/undo takes its own conversation's turn, and leaves a later one of another", async () => {
  const project = scratchFolder({ ".keep": "" });
  const { run, modelFor } = setUp(project);
  await run([...modelFor("touch mine"), "-p", "first"]);
  const [id] = /^\S+/.exec((await run(["sessions"])).stdout);
  await run([...modelFor("touch theirs"), "-p", "second"]);
  await run([...modelFor("true"), "-i", "--resume", id], "/undo --yes\n");
  expect(readdirSync(project).sort()).toEqual([".keep", "theirs"]);
});

it("a file over the limit that a command deleted comes back", async () => {
  const project = scratchFolder({ "data.bin": "start" });
  truncateSync(join(project, "data.bin"), 70_000_000);
  const { run, modelFor } = setUp(project);
  await run([...modelFor("rm data.bin"), "-p", "go"]);
  await run(["undo", "--yes"]);
  expect(statSync(join(project, "data.bin")).size).toBe(70_000_000);
  expect(readFileSync(join(project, "data.bin")).toString("utf8", 0, 5)).toBe("start");
});

it("a command that only reads takes no snapshot, in full mode too", async () => {
  const [project, home] = [scratchFolder({ a: "a" }), scratchFolder()];
  const hasSnapshots = async (command) => {
    await runCli("indusagi", [...setUp(project).modelFor(command), "-p", "go"], { cwd: project, home });
    return readdirSync(home, { recursive: true }).some((path) => path.endsWith("/snapshots"));
  };
  expect([await hasSnapshots("cat a; echo b"), await hasSnapshots("echo b > a")]).toEqual([false, true]);
});

it("an undo that is killed is finished by the next, with the folders' modes", async () => {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  execSync("mkdir -m 777 sub; cd sub; seq 3000 | split -l 1 -a 4", { cwd });
  await runCli("indusagi", [...setUp(cwd).modelFor("rm -r sub"), "-p", "go"], { cwd, home });
  const { child, ended } = startCli("indusagi", ["undo", "--yes"], { cwd, home, input: "" });
  while (!existsSync(join(cwd, "sub")) || readdirSync(join(cwd, "sub")).length === 0) await sleep(1);
  child.kill("SIGKILL");
  await ended;
  await runCli("indusagi", ["undo", "--yes"], { cwd, home });
  expect([statSync(join(cwd, "sub")).mode & 0o777, readdirSync(join(cwd, "sub")).length]).toEqual([0o777, 3000]);
});

it("undo brings back what a server deleted, and leaves what the user edited meanwhile", async () => {
  const project = scratchFolder({ a: "a", b: "b" });
  const command = "until test -e go; do sleep 0.02; done; rm a; sleep 60";
  const server = await modelServer(async ({ body }) => {
    if (body.messages.length === 1) return { calls: [{ name: "run_command", input: { command, background: true } }] };
    writeFiles(project, { b: "mine", go: "" });
    while (existsSync(join(project, "a"))) await sleep(20);
    return { text: "ok" };
  });
  const options = { cwd: project, home: scratchFolder(), env: server.env };
  await runCli("indusagi", ["--permissions", "full", "-m", "sonnet", "-p", "serve"], options);
  await runCli("indusagi", ["undo", "--yes"], options);
  expect(["a", "b"].map((name) => readFileSync(join(project, name), "utf8"))).toEqual(["a", "mine"]);
});
