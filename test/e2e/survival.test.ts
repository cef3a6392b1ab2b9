import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { contentsOf } from "../adapters/git/fixtures.js";
import { call } from "../support/agent.js";
import { modelServer, runCli, startCli } from "../support/cli.js";
import { git, scratchFolder, scratchRepository } from "../support/scratch.js";
import { seededFractions } from "../support/seeded.js";
import { mates, research } from "../support/team.js";

const FULL = ["--permissions", "full"];
/** The young generation shrinks too. If the old one can't absorb it, V8 makes every collection a full one. */
const SMALL_HEAP = "--max-old-space-size=40 --max-semi-space-size=1";

it.each([
  ["journal", ["-c"], 70],
  ["document", ["--session", "talk.json"], 30],
])(
  "a %s survives SIGKILL at any moment: no finished step is lost, no command runs twice, and no .git changes",
  { timeout: 300_000 },
  async (_format, args, kills) => {
    const [cwd, home] = [scratchRepository({ a: "a" }), scratchFolder()];
    git(cwd, "clone", "-q", ".", "nested");
    const gitData = () => [".git", "nested/.git"].map((path) => contentsOf(join(cwd, path), { times: true }));
    const gitDataBefore = gitData();
    let issued = 0;
    let finished = [];
    let onRequest = () => {};
    const lost = [];
    const server = await modelServer(({ results, userText }) => {
      if (finished.some((result, index) => results[index] !== result)) lost.push(results);
      finished = results;
      onRequest();
      if (userText.endsWith("finish")) return { text: "done" };
      const next = () => call("run_command", { command: `echo ${++issued} | tee -a ran` }).calls[0];
      return { thinking: "next", calls: [next(), next()] };
    });

    for (const [round, fraction] of seededFractions(11, kills).entries()) {
      const { child, ended } = startCli("indusagi", [...FULL, ...args, "go"], {
        cwd,
        home,
        env: server.env,
        input: "",
      });
      const kill = (ms) => setTimeout(() => child.kill("SIGKILL"), ms);
      // Some kills fall during start-up and resuming, and the rest among the steps.
      if (round % 5 === 4) kill(fraction * 150);
      onRequest = () => kill(fraction * 90);
      expect((await ended).signal).toBe("SIGKILL");
    }
    onRequest = () => {};
    expect(await runCli("indusagi", [...FULL, ...args, "finish"], { cwd, home, env: server.env })).toMatchObject({
      code: 0,
      stdout: "done\n",
    });

    const ran = existsSync(join(cwd, "ran")) ? readFileSync(join(cwd, "ran"), "utf8").trim().split("\n") : [];
    expect([server.refusals, lost, new Set(ran).size]).toEqual([[], [], ran.length]);
    expect(gitData()).toEqual(gitDataBefore);
    expect(finished.some((result) => result.startsWith("Interrupted"))).toBe(true);
    for (const result of finished.filter((text) => text.endsWith("[exit code 0]")))
      expect(ran).toContain(result.split("\n")[0]);
  },
);

it("2,000 steps of large output fit a small window and a small heap, and the first request survives", {
  timeout: 300_000,
}, async () => {
  const request = "Read it all, but leave keep/ alone.";
  const models = [{ id: "claude-sonnet-5-6", contextWindow: 32_000 }];
  const home = scratchFolder({ ".indusagi/settings.json": JSON.stringify({ providers: { anthropic: { models } } }) });
  const cwd = scratchFolder({ big: `${"word ".repeat(20)}\n`.repeat(1000) });
  let steps = 0;
  const server = await modelServer(({ tools }) => {
    server.requests.splice(0, server.requests.length - 1);
    if (tools.length === 0) return { text: "A summary." };
    return ++steps < 2000 ? call("read_file", { path: "big" }) : { text: "done" };
  });
  // The outputs add up to 56 MB, so a run that kept them would not fit.
  const env = { ...server.env, NODE_OPTIONS: SMALL_HEAP };
  const { code, stdout } = await runCli("indusagi", ["--max-iterations", "2000", request], { cwd, home, env });
  expect([code, stdout, server.refusals]).toEqual([0, "done\n", []]);
  expect(server.requests.at(-1).userText).toContain(request);
});

it("100 finished teammates fit a small heap", { timeout: 300_000 }, async () => {
  const plan = { teammates: mates("x", "y"), tasks: Array.from({ length: 100 }, (_, index) => research(`t${index}`)) };
  const cwd = scratchFolder({ "plan.json": JSON.stringify(plan) });
  const server = await modelServer(({ step }) => {
    server.requests.length = 0;
    return step === 0 ? { text: "word ".repeat(100_000), ...call("list_directory") } : { text: "done" };
  });
  // Their conversations add up to 50 MB.
  const env = { ...server.env, NODE_OPTIONS: SMALL_HEAP };
  const { code, stdout, stderr } = await runCli("indusagi", ["team", "run", "plan.json"], { cwd, env });
  expect(stderr).not.toContain("heap out of memory");
  expect([code, JSON.parse(stdout).tasks_completed]).toEqual([0, 100]);
});
