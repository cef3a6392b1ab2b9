import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createAgent, ok, runTeam } from "../../src/app/index.js";
import { scriptedModel } from "../../src/app/testing.js";
import { git, scratchFolder, scratchRepository } from "../support/scratch.js";
import { mates, task } from "../support/team.js";
import { call, resultsOf } from "./programs.js";

const DONE = { text: "done" };

async function outputsOf(calls, options) {
  const model = scriptedModel([...calls, DONE]);
  const agent = createAgent({ model, folder: scratchFolder(), collection: "coding", ...options });
  onTestFinished(() => agent.close());
  return resultsOf(await agent.submit("go")).map(({ output }) => output);
}

describe("the environment of commands", () => {
  async function namesWith(options) {
    vi.stubEnv("DATABASE_URL", "postgres://db/app");
    vi.stubEnv("ANTHROPIC_API_KEY", "dummy-key-of-the-server");
    onTestFinished(() => void vi.unstubAllEnvs());
    const [output] = await outputsOf([call("run_command", { command: "env | cut -d= -f1" })], {
      mode: "full",
      ...options,
    });
    const names = output.split("\n");
    return ["PATH", "LANG", "DATABASE_URL", "ANTHROPIC_API_KEY", "GIVEN"].filter((name) => names.includes(name));
  }

  test("holds only what is safe of the process's", async () => {
    expect(await namesWith({})).toEqual(["PATH", "LANG"]);
  });

  test("also holds what passEnv names", async () => {
    const settings = { sandbox: { passEnv: ["DATABASE_URL"] } };
    expect(await namesWith({ settings })).toEqual(["PATH", "LANG", "DATABASE_URL"]);
  });

  test("is a given one, less its keys", async () => {
    const env = { PATH: process.env.PATH, HOME: scratchFolder(), GIVEN: "1", ANTHROPIC_API_KEY: "dummy-key" };
    expect(await namesWith({ env })).toEqual(["PATH", "GIVEN"]);
  });

  test("is the process's, less its keys, for an agent that isn't isolated", async () => {
    expect(await namesWith({ isolated: false })).toEqual(["PATH", "LANG", "DATABASE_URL"]);
  });
});

describe("a command never runs open unasked", () => {
  function shellWith(status) {
    const exit = Promise.resolve({ ending: "exited", code: 0, durationMs: 0 });
    const running = { exit, gone: exit, takeOutput: () => "ran", stop: async () => {} };
    const sandbox = async () => ({ canBlockNetwork: true, problems: [], ...status });
    return { sandbox, start: vi.fn(async (_spec) => ok(running)) };
  }
  const settings = { permissions: { allow: ["Bash(make:*)", "Bash(git:*)"] } };
  const commands = (...texts) => texts.map((command) => call("run_command", { command }));

  test.each([{ backend: "none" }, { backend: "landlock", canIsolate: false }])("on %o", async (status) => {
    const shell = shellWith(status);
    const outputs = await outputsOf(commands("cat ../b/own.txt", "make"), { ports: { shell }, settings });
    expect(outputs).toEqual(Array(2).fill(expect.stringContaining("no sandbox here can keep it to its folder")));
    expect(shell.start).not.toHaveBeenCalled();
  });

  test("because a rule allows a push", async () => {
    const shell = shellWith({ backend: "bubblewrap" });
    const [pushed] = await outputsOf(commands("git push ../b main", "cat a"), { ports: { shell }, settings });
    expect(pushed).toMatch(/^Refused.*outside the sandbox/);
    expect(shell.start.mock.calls).toMatchObject([[{ command: "cat a", confinement: { isolated: true } }]]);
  });
});

test("the file tools and search follow no link to another agent's folder", async () => {
  const root = scratchFolder({ "a/own.txt": "mine", "b/own.txt": "SECRET" });
  symlinkSync("../b", join(root, "a/folder"));
  symlinkSync("../b/own.txt", join(root, "a/file.txt"));
  const attempts = [
    call("read_file", { path: "file.txt" }),
    call("list_directory", { path: "folder" }),
    call("search_files", { path: "folder", content_pattern: "." }),
    call("write_file", { path: "folder/new.txt", content: "" }),
  ];
  const outputs = await outputsOf([call("search_files", { content_pattern: "." }), ...attempts], {
    folder: join(root, "a"),
  });
  expect(outputs).toEqual(["own.txt:1:mine", ...attempts.map(() => expect.stringMatching(/^Refused.*outside/))]);
});

test("a team makes no branch in a repository that the folder only points to", async () => {
  const other = scratchRepository({ "own.txt": "" });
  const folder = scratchFolder({ ".git": `gitdir: ${other}/.git\n` });
  const plan = { teammates: mates("solo"), tasks: [task("a")] };
  const started = await runTeam(plan, { model: scriptedModel([DONE]), folder, branch: "planted" });
  expect(started).toMatchObject({ ok: false, error: expect.stringContaining("lies outside the project") });
  expect(git(other, "branch", "--list", "planted")).toBe("");
});
