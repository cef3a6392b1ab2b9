import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { ProcessSupervisor } from "../../../src/adapters/base/process/supervisor.js";
import { eventually, isRunning, pidIn } from "../../support/processes.js";
import { scratchFolder } from "../../support/scratch.js";

const STUBBORN = `sh -c 'trap "" TERM; echo $$ >pid; exec sleep 77'`;
/** Ways to leave the command's group, which only Linux lets us follow. */
const STRAYS = process.platform === "linux" ? [`timeout 99 ${STUBBORN} & wait`, `timeout 99 ${STUBBORN} &`] : [];
const SURVIVORS = [`${STUBBORN} & wait`, `${STUBBORN} &`, ...STRAYS];

function start(script) {
  const cwd = scratchFolder();
  const supervisor = new ProcessSupervisor();
  onTestFinished(() => supervisor.stopAll());
  return { cwd, supervisor, running: supervisor.spawn("sh", ["-c", script], { cwd, env: process.env }) };
}

/** Another Node process that supervises the script. */
function startOwner(script, cwd) {
  const program = `
    import { ProcessSupervisor } from ${JSON.stringify(resolve("src/adapters/base/process/supervisor.ts"))};
    const options = { cwd: process.argv[2], env: process.env, stdio: "ignore" };
    new ProcessSupervisor().spawn("sh", ["-c", process.argv[1]], options);
    process.stdin.resume();
    console.log("started");`;
  const owner = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", program, script, cwd]);
  onTestFinished(() => void owner.kill());
  return owner;
}

describe("ProcessSupervisor", () => {
  it("reports output and the exit code", async () => {
    const { running } = start("echo hi; exit 3");
    expect(await text(running.child.stdout)).toBe("hi\n");
    expect(await running.exit).toEqual({ code: 3 });
    await running.gone;
  });

  it("reports a signal as 128 plus its number", async () => {
    expect(await start("kill -9 $$").running.exit).toEqual({ code: 137 });
  });

  it.each([
    ["a missing program", "no-such-program", [], /ENOENT/],
    ["a NUL", "sh", ["a\0b"], /null bytes/],
    ["an oversized argument", "sh", ["x".repeat(5_000_000)], /E2BIG/],
  ])("returns %s as a value", async (_name, file, args, message) => {
    const running = new ProcessSupervisor().spawn(file, args, { cwd: "/", env: process.env });
    expect((await running.exit).error.message).toMatch(message);
    await running.stop();
  });

  it("is not gone while a background child lives", async () => {
    const { cwd, running } = start("sleep 77 & echo $! >pid");
    await running.exit;
    const pause = new Promise((done) => setTimeout(done, 50, "alive"));
    expect(await Promise.race([running.gone, pause])).toBe("alive");
    process.kill(await pidIn(cwd));
    await running.gone;
  });

  it("sends TERM first, so that a program can clean up", async () => {
    const { cwd, running } = start("trap 'exit 7' TERM; echo $$ >pid; while :; do sleep 0.02; done");
    await pidIn(cwd);
    await running.stop();
    expect(await running.exit).toEqual({ code: 7 });
  });

  const detached = process.platform === "linux" ? [`setsid ${STUBBORN} & wait`] : [];
  it.each([...SURVIVORS, ...detached])("stopAll leaves no orphan of: %s", async (script) => {
    const { cwd, supervisor } = start(script);
    const pid = await pidIn(cwd);
    await supervisor.stopAll();
    expect(isRunning(pid)).toBe(false);
  });

  it("leaves no orphan when its own process is SIGKILLed", async () => {
    const cwd = scratchFolder();
    const jobs = SURVIVORS.map((script, index) => `(${script.replace(">pid", `>pid${index}`)}) &`);
    const owner = startOwner(`${jobs.join("\n")} wait`, cwd);
    await once(owner.stdout, "data");
    const pids = await Promise.all(jobs.map((_job, index) => pidIn(cwd, `pid${index}`)));
    owner.kill("SIGKILL");
    await eventually(() => expect(pids.filter(isRunning)).toEqual([]));
  });

  it("doesn't keep its process alive for a background child, which then ends too", async () => {
    const cwd = scratchFolder();
    const owner = startOwner(`${STUBBORN} &`, cwd);
    const pid = await pidIn(cwd);
    owner.stdin.end();
    expect(await once(owner, "exit")).toEqual([0, null]);
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });
});
