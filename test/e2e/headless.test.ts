import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { call } from "../support/agent.js";
import { modelServer, runCli, runInShell, startCli } from "../support/cli.js";
import { scripted } from "../support/in-process.js";
import { isRunning } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";

const echo = ({ userText }) => ({ text: `<${userText}>` });
const FULL = ["--permissions", "full"];
const until = (holds) => vi.waitUntil(holds, { timeout: 30_000, interval: 10 });

describe("standard input", () => {
  it.each([
    ["echo piped | indusagi", "<piped>"],
    ["echo piped | indusagi -p review", "<review\n\npiped>"],
    ["echo piped | indusagi before - after", "<before piped after>"],
    ["printf '\\357\\273\\277from a file' > f; indusagi review < f", "<review\n\nfrom a file>"],
    ["(printf '\\316'; sleep 0.5; printf '\\251') | indusagi", "<Ω>"],
    ["indusagi review < /dev/null", "<review>"],
  ])("%s", async (line, expected) => {
    expect((await runInShell(line, await modelServer(echo))).stdout).toBe(`${expected}\n`);
  });

  it("that is empty, with no prompt, is a success that needs no key", async () => {
    expect(await runCli("indusagi", ["-p"])).toMatchObject({ code: 0, stdout: "", stderr: "" });
  });

  it("from a slow pipe is read to its end, with a notice", async () => {
    const ended = await runInShell("(sleep 3; echo late) | indusagi review", await modelServer(echo));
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
    expect(await runInShell("yes | indusagi review", await modelServer(echo))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("over 32 MB"),
    });
  });
});

describe("standard output", () => {
  it("is whole for a reader that starts late", async () => {
    const server = await modelServer([{ text: "x".repeat(1_000_000), deltas: 500 }]);
    expect((await runInShell("indusagi go < /dev/null | (sleep 1; wc -c)", server)).stdout.trim()).toBe("1000001");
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
