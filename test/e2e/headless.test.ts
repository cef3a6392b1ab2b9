import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { call } from "../support/agent.js";
import { binOf, modelServer, runCli, startCli } from "../support/cli.js";
import { scripted } from "../support/in-process.js";
import { isRunning } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";

const echo = ({ userText }) => ({ text: `<${userText}>` });
const FULL = ["--permissions", "full"];
const until = (holds) => vi.waitUntil(holds, { timeout: 30_000, interval: 10 });

/** Runs a shell line in which `indusagi` is the built command. */
function shell(line, { env, cwd = scratchFolder() }) {
  const script = `indusagi() { "${process.execPath}" "${binOf("indusagi")}" "$@"; }; ${line}`;
  return promisify(execFile)("sh", ["-c", script], {
    cwd,
    env: { PATH: process.env.PATH, HOME: scratchFolder(), ...env },
    maxBuffer: 2 ** 24,
  }).catch((failure) => failure);
}

describe("standard input", () => {
  it.each([
    ["echo piped | indusagi", "<piped>"],
    ["echo piped | indusagi -p review", "<review\n\npiped>"],
    ["echo piped | indusagi before - after", "<before piped after>"],
    ["printf '\\357\\273\\277from a file' > f; indusagi review < f", "<review\n\nfrom a file>"],
    ["indusagi review < /dev/null", "<review>"],
  ])("%s", async (line, expected) => {
    expect((await shell(line, await modelServer(echo))).stdout).toBe(`${expected}\n`);
  });

  it("that is empty, with no prompt, is a success that needs no key", async () => {
    expect(await runCli("indusagi", ["-p"])).toMatchObject({ code: 0, stdout: "", stderr: "" });
  });

  it("from a slow pipe is read to its end, with a notice", async () => {
    const ended = await shell("(sleep 3; echo late) | indusagi review", await modelServer(echo));
    expect(ended).toMatchObject({
      stdout: "<review\n\nlate>\n",
      stderr: expect.stringContaining("Reading standard input"),
    });
  });

  it("that stays open and silent doesn't hang a run with a prompt", async () => {
    const { ended } = startCli("indusagi", ["review"], await modelServer(echo));
    expect(await ended).toMatchObject({ code: 0, stdout: "<review>\n", stderr: expect.stringContaining("ignored") });
  });

  it("past the limit is refused", async () => {
    expect(await shell("yes | indusagi review", await modelServer(echo))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("over 32 MB"),
    });
  });
});

describe("standard output", () => {
  it("is whole for a reader that starts late", async () => {
    const server = await modelServer([{ text: "x".repeat(1_000_000), deltas: 500 }]);
    expect((await shell("indusagi go < /dev/null | (sleep 1; wc -c)", server)).stdout.trim()).toBe("1000001");
  });

  it.each([[["go"]], [["--json", "go"]]])(
    "that is closed shuts the run down, with its work saved (%j)",
    async (args) => {
      const [server, home] = [await modelServer([{ deltas: 100_000, deltaDelayMs: 5 }]), scratchFolder()];
      const { child, seen, ended } = startCli("indusagi", args, { env: server.env, home, input: "" });
      await until(() => seen.stdout !== "");
      child.stdout.destroy();
      expect(await ended).toMatchObject({ code: 141, stderr: "" });
      expect(readdirSync(join(home, ".indusagi/sessions"))).toEqual([expect.stringMatching(/\.jsonl$/)]);
    },
  );
});

describe("the exit code", () => {
  it.each(["indusagi", "agent"])("of %s is 1 after a refusal, which is never printed as an answer", async (command) => {
    const { env } = await modelServer([{ status: 403, message: "not allowed" }]);
    expect(await runCli(command, ["go"], { env })).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/^run failed: .*not allowed/m),
    });
  });

  it.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
    ["SIGHUP", 129],
    ["SIGKILL", null],
  ])("after %s is %s, and no command outlives the agent", async (signal, code) => {
    const cwd = scratchFolder();
    const script = [
      call("run_command", { command: `sh -c 'trap "" TERM; echo $$ > draft; mv draft pid; sleep 77' & wait` }),
    ];
    const { child, ended } = startCli("indusagi", [...FULL, ...scripted(script), "go"], { cwd, input: "" });
    await until(() => existsSync(join(cwd, "pid")));
    child.kill(signal);
    expect((await ended).code).toBe(code);
    await until(() => !isRunning(readFileSync(join(cwd, "pid"), "utf8").trim()));
  });
});

describe("a hostile machine", () => {
  const edit = () => scripted([call("write_file", { path: "f", content: "x" }), { text: "ok" }]);

  it("with a profile that can't be written says so before anything is changed", async () => {
    const [cwd, home] = [scratchFolder(), scratchFolder({ ".indusagi": "a file in the way" })];
    const { code, stderr } = await runCli("indusagi", [...edit(), "go"], { cwd, home });
    expect([code, stderr, readdirSync(cwd)]).toEqual([
      1,
      expect.stringMatching(/run failed: .*\.indusagi.*INDUSAGI_HOME/s),
      [],
    ]);
  });

  it("with a disk that fills up stops, and the conversation resumes", async () => {
    const server = await modelServer(({ userText }) =>
      userText.includes("again") ? { text: "ok" } : { text: "x".repeat(3000), ...call("list_directory") },
    );
    const ended = await shell(
      `(trap '' XFSZ; ulimit -f 40; indusagi go < /dev/null | tail -c 1); indusagi -c again < /dev/null`,
      server,
    );
    expect([ended.stderr, ended.stdout, server.refusals]).toEqual([
      expect.stringMatching(/^run failed: can't write .*Resumed/s),
      "\nok\n",
      [],
    ]);
  });

  it("with a deleted working folder names the cause", async () => {
    const ended = await shell("mkdir g; cd g; rmdir ../g; indusagi go < /dev/null", await modelServer(echo));
    expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining("can't work in the folder") });
  });

  it("without git still works, and still undoes what the file tools did", async () => {
    const options = { cwd: scratchFolder(), home: scratchFolder(), env: { PATH: scratchFolder() } };
    symlinkSync("/bin/sh", join(options.env.PATH, "sh"));
    const script = [
      call("write_file", { path: "f", content: "x" }),
      call("run_command", { command: ": > g" }),
      { text: "ok" },
    ];
    const { code, stderr } = await runCli("indusagi", [...FULL, ...scripted(script), "go"], options);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/git/)]);
    await runCli("indusagi", ["undo", "--yes"], options);
    expect(readdirSync(options.cwd)).toEqual(["g"]);
  });

  it("with two runs at once in one project loses neither's work, and undoes both", async () => {
    const [cwd, home] = [scratchFolder(), scratchFolder()];
    const writing = (path) =>
      runCli("indusagi", [...scripted([call("write_file", { path, content: "x" }), { text: "ok" }]), "go"], {
        cwd,
        home,
      });
    expect((await Promise.all(["a", "b"].map(writing))).map(({ code }) => code)).toEqual([0, 0]);
    expect([readdirSync(cwd), readdirSync(join(home, ".indusagi/sessions")).length]).toEqual([["a", "b"], 2]);
    for (const _turn of ["a", "b"]) await runCli("indusagi", ["undo", "--yes"], { cwd, home });
    expect(readdirSync(cwd)).toEqual([]);
  });
});
