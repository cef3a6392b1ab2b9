// The built commands as a lead and its workers, each with a home of its own, around a real Redis.

import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { binOf, DIST, modelServer, runCli, startCli } from "../support/cli.js";
import { freePort, startRedis } from "../support/redis-server.js";
import { startWorker } from "../support/redis-workers.js";
import { git, scratchFolder, scratchRepository, writeFiles } from "../support/scratch.js";
import { startCollector } from "../support/spans.js";

const eventually = (check) => vi.waitFor(check, { timeout: 120_000, interval: 20 });
const MODEL = ["--model", "claude-sonnet-4"];
const PLAN = {
  teammates: [
    { name: "ada", role: "writer" },
    { name: "bob", role: "writer" },
  ],
  tasks: [
    { title: "One", description: "", target_file: "one.txt" },
    { title: "Two", description: "", target_file: "two.txt" },
    { title: "Three", description: "", target_file: "three.txt", depends_on: [0, 1], verify: "cat one.txt two.txt" },
  ],
  auto_assign: false,
  setup: "mkdir -p node_modules && echo ok > node_modules/ready",
  verify: "test -f node_modules/ready && test -f untracked.txt",
};
const WRITTEN = ["one.txt", "three.txt", "two.txt"];

/** Each task writes its file, then answers. The first such answer for three.txt waits until `release`. */
async function scene(redisOptions = {}, sharedEnv = {}) {
  const redis = await startRedis(redisOptions);
  onTestFinished(() => redis.close());
  const hold = { reached: false, release() {} };
  const fileOf = ({ userText }) => userText.match(/You own the file (\S+)\./)[1];
  const server = await modelServer(async (request) => {
    const path = fileOf(request);
    const usage = { inputTokens: 100, outputTokens: 0 };
    if (request.step === 0) return { usage, calls: [{ name: "write_file", input: { path, content: `${path}\r\n` } }] };
    if (path === "three.txt" && !hold.reached)
      await new Promise((release) => Object.assign(hold, { reached: true, release }));
    return { usage, text: "Done." };
  });
  const cwd = scratchRepository({ "plan.json": JSON.stringify(PLAN), ".gitignore": ".env\nnode_modules\n" });
  writeFiles(cwd, { "untracked.txt": "mine\n", ".env": "IGNORED=1\n" });
  const home = scratchFolder();
  const env = { ...redis.env, ...sharedEnv };
  return {
    redis,
    server,
    hold,
    cwd,
    requestsFor: (path) => server.requests.filter((request) => fileOf(request) === path),
    /** The lead has no key. */
    lead: (...words) => startCli("indusagi", ["team", ...words, ...MODEL, "--queue", redis.url], { cwd, home, env }),
    async worker(...args) {
      const worker = await startWorker(binOf("indusagi"), redis.url, { env: { ...server.env, ...env }, args });
      onTestFinished(() => worker.close());
      return worker;
    },
  };
}

function treeOf(folder) {
  git(folder, "add", "-A");
  return git(folder, "write-tree");
}

async function expectCompleted(lead, cwd) {
  const { code, stdout, stderr } = await lead.ended;
  expect(code, stdout + stderr).toBe(0);
  for (const path of WRITTEN) expect(readFileSync(join(cwd, path), "utf8")).toBe(`${path}\r\n`);
  return JSON.parse(stdout);
}

async function untilHeld(hold, lead) {
  await Promise.race([
    eventually(() => expect(hold.reached).toBe(true)),
    lead.ended.then(({ stdout, stderr }) => Promise.reject(new Error(stdout + stderr))),
  ]);
}

test("a team on two workers leaves the tree that a local run does, and nothing in Redis", async () => {
  const { redis, server, hold, cwd, lead, worker } = await scene();
  const local = scratchFolder();
  cpSync(cwd, local, { recursive: true });
  const workers = await Promise.all([worker(), worker("--concurrency", "2")]);
  const running = lead("run", "plan.json");
  await untilHeld(hold, running);
  const filesOnWorkers = () =>
    workers.flatMap(({ home }) => readdirSync(join(home, ".indusagi/workers/1"), { recursive: true }));
  expect(filesOnWorkers()).toContainEqual(expect.stringMatching(/untracked\.txt$/));
  expect(filesOnWorkers()).not.toContainEqual(expect.stringMatching(/\.env$/));
  hold.release();
  const report = await expectCompleted(running, cwd);
  expect(report.total_tokens_used).toBe(600);
  expect(running.seen.stderr).toMatch(/three\.txt/);

  const here = await runCli("indusagi", ["team", "run", "plan.json", ...MODEL], { cwd: local, env: server.env });
  expect(here.code, here.stdout + here.stderr).toBe(0);
  expect(treeOf(cwd)).toBe(treeOf(local));
  const client = new Redis(redis.url);
  expect(await client.keys("*team-*").finally(() => client.disconnect())).toEqual([]);
  await eventually(() => expect(filesOnWorkers()).not.toContainEqual(expect.stringMatching(/untracked|jsonl/)));
});

test("hidden files reach no worker and stay in the project, and workers' requests share their prefix", async () => {
  const { server, hold, cwd, lead, worker } = await scene();
  const settings = { sandbox: { hide: ["private"] }, permissions: { deny: ["Read(*.pem)"] } };
  const hidden = { "private/notes": "hidden", "keys/site.pem": "denied" };
  writeFiles(cwd, { ...hidden, "AGENTS.md": "Use tabs.\n", ".indusagi/settings.json": JSON.stringify(settings) });
  const workers = await Promise.all([worker(), worker()]);
  const running = lead("run", "plan.json");
  await untilHeld(hold, running);
  const onWorkers = workers.flatMap(({ home }) => readdirSync(join(home, ".indusagi/workers/1"), { recursive: true }));
  expect(onWorkers).toContainEqual(expect.stringMatching(/untracked\.txt$/));
  expect(onWorkers).not.toContainEqual(expect.stringMatching(/private\/notes|site\.pem/));
  hold.release();
  const report = await expectCompleted(running, cwd);
  expect(report.tasks.flatMap(({ files }) => files).sort()).toEqual(WRITTEN);
  for (const [path, text] of Object.entries(hidden)) expect(readFileSync(join(cwd, path), "utf8")).toBe(text);

  const prefixes = new Set(server.requests.map(({ body }) => JSON.stringify([body.tools, body.system])));
  expect([...prefixes]).toEqual([expect.stringContaining("Rules from AGENTS.md")]);
});

test("a killed worker's task goes to another, which gets the budget that the first had reserved", async () => {
  const { hold, cwd, lead, worker, requestsFor } = await scene();
  const doomed = await worker();
  // One request's worst case fills this cap.
  const running = lead("run", "plan.json", "--max-cost", "0.1");
  await untilHeld(hold, running);
  await worker();
  doomed.child.kill("SIGKILL");
  await expectCompleted(running, cwd);
  expect(requestsFor("three.txt").map(({ step }) => step)).toEqual([0, 1, 0, 1]);
  expect(running.seen.stderr).toMatch(/another attempt begins/);
});

test("a worker with no key fails no task: it pauses the team when alone, and else leaves tasks to others", async () => {
  const { redis, hold, cwd, lead, worker } = await scene();
  hold.reached = true;
  const keyless = await startWorker(binOf("indusagi"), redis.url);
  onTestFinished(() => keyless.close());
  const { stdout, stderr } = await lead("run", "plan.json").ended;
  expect(stdout + stderr).toMatch(/no worker has a key for anthropic.*ANTHROPIC_API_KEY/);

  const keyed = await worker();
  const resumed = lead("resume");
  await expectCompleted(resumed, cwd);
  expect(keyless.log).toMatch(/left to a worker that has a key for anthropic/);
  expect(resumed.seen.stderr + keyed.log).not.toMatch(/another attempt/);
});

test("a worker past its own cost cap says so and exits, and the team goes on without it", async () => {
  const { hold, cwd, lead, worker } = await scene();
  hold.reached = true;
  const capped = await worker("--max-cost", "0.000001");
  const running = lead("run", "plan.json");
  expect([await capped.ended, capped.log]).toEqual([[1, null], expect.stringMatching(/reached its cost cap/)]);
  await worker();
  await expectCompleted(running, cwd);
});

test("a frozen worker that wakes after its task has moved on changes nothing", async () => {
  const { hold, cwd, lead, worker, requestsFor } = await scene();
  const frozen = await worker();
  const running = lead("run", "plan.json");
  await untilHeld(hold, running);
  await worker();
  frozen.child.kill("SIGSTOP");
  await eventually(() => expect(requestsFor("three.txt").length).toBeGreaterThan(2));
  hold.release();
  frozen.child.kill("SIGCONT");
  await expectCompleted(running, cwd);
  await eventually(() => expect(frozen.log).toMatch(/task-2-attempt-1: left to another attempt/));
});

test("a lead whose only worker is frozen says so, and goes on when another comes", async () => {
  const { hold, cwd, lead, worker } = await scene();
  const frozen = await worker();
  frozen.child.kill("SIGSTOP");
  const running = lead("run", "plan.json");
  await eventually(() => expect(running.seen.stderr).toMatch(/No worker is connected/));
  frozen.child.kill("SIGKILL");
  hold.reached = true;
  await worker();
  await expectCompleted(running, cwd);
});

test("a killed lead re-attaches: no request is made twice, and each is counted", async () => {
  const { hold, cwd, lead, worker, server } = await scene();
  await worker();
  const killed = lead("run", "plan.json");
  await untilHeld(hold, killed);
  killed.child.kill("SIGKILL");
  await killed.ended;
  hold.release();
  const report = await expectCompleted(lead("resume"), cwd);
  expect([server.requests.length, report.total_tokens_used]).toEqual([6, 600]);
});

test("Ctrl-C reaches the worker's request, and resuming goes on from the last step", async () => {
  const { hold, cwd, lead, worker, requestsFor } = await scene();
  await worker();
  const stopped = lead("run", "plan.json");
  await untilHeld(hold, stopped);
  stopped.child.kill("SIGINT");
  await Promise.all([requestsFor("three.txt")[1].closed, stopped.ended]);
  await expectCompleted(lead("resume"), cwd);
  expect(requestsFor("three.txt").map(({ step }) => step)).toEqual([0, 1, 1]);
});

test.each([{ durable: true }, { durable: false }])(
  "a killed Redis pauses the team, which then resumes: %o",
  async (kind) => {
    const { redis, hold, cwd, lead, worker, requestsFor } = await scene(kind);
    const survivor = await worker();
    const paused = lead("run", "plan.json");
    await untilHeld(hold, paused);
    await redis.kill();
    const { code, stdout } = await paused.ended;
    expect([code, stdout]).toEqual([1, expect.stringMatching(/has stopped answering.*indusagi team resume/)]);
    await redis.restart();
    await expectCompleted(lead("resume"), cwd);
    expect(requestsFor("one.txt")).toHaveLength(2);
    expect(survivor.log).toMatch(/Lost redis:.*Reconnected/s);
  },
);

test("the cost cap pauses a team on workers, and a new one lets it finish", async () => {
  const { hold, cwd, lead, worker, server } = await scene();
  hold.reached = true;
  await worker("--concurrency", "2");
  const { stdout, stderr } = await lead("run", "plan.json", "--max-cost", "0.000001").ended;
  expect(stdout + stderr).toMatch(/cost cap was reached/);
  expect(server.requests).toHaveLength(1);
  await expectCompleted(lead("resume"), cwd);
  expect(server.requests).toHaveLength(6);
});

test.each([
  ["a password", { password: "p@ss/word:0123456789" }],
  ["TLS and a short password", { password: "0123456789", tls: true }],
])("%s works, and the password is never shown", async (_, options) => {
  const { redis, hold, cwd, lead, worker } = await scene(options);
  hold.reached = true;
  const running = lead("run", "plan.json");
  await eventually(() => expect(running.seen.stderr).toMatch(/No worker is connected to rediss?:\/\/127/));
  const late = await worker();
  await expectCompleted(running, cwd);

  const wrong = await runCli("indusagi", ["worker", "--queue", redis.url.replace("@127", "x@127")], redis);
  expect([wrong.code, wrong.stderr]).toEqual([1, expect.stringMatching(/can't use the queue .*password/)]);
  expect(late.log + running.seen.stdout + running.seen.stderr + wrong.stderr).not.toMatch("0123456789");
  late.child.kill("SIGTERM");
  expect(await late.ended).toEqual([143, null]);
});

test("a certificate that isn't trusted is refused", async () => {
  const { redis } = await scene({ tls: true });
  const { code, stderr } = await runCli("indusagi", ["worker", "--queue", redis.url]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/self.signed certificate/)]);
});

test("an unreachable Redis, a bad URL and a missing one each get a clear message", async () => {
  const url = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  const cwd = scratchFolder({ "plan.json": JSON.stringify(PLAN) });
  const ends = await Promise.all([
    runCli("indusagi", ["team", "run", "plan.json", ...MODEL, "--queue", url], { cwd }),
    runCli("indusagi", ["worker", "--queue", url]),
    runCli("indusagi", ["worker", "--queue", url.replace("redis", "http")]),
    runCli("indusagi", ["worker"]),
  ]);
  expect(ends.map(({ code }) => code)).toEqual([1, 1, 2, 2]);
  const messages = [/can't use the queue .*ECONNREFUSED/, /ECONNREFUSED/, /must be redis:/, /Name the queue/];
  expect(ends.map(({ stderr }) => stderr)).toEqual(messages.map((message) => expect.stringMatching(message)));
  expect(JSON.stringify(ends)).not.toMatch("hunter2");
});

test("without the optional packages, the message says what to install", async () => {
  const bare = scratchFolder();
  cpSync(join(DIST, "bin"), bare, { recursive: true });
  const args = [join(bare, "indusagi.cjs"), "worker", "--queue", `redis://127.0.0.1:${await freePort()}`];
  const run = promisify(execFile)(process.execPath, args, { cwd: bare, env: { HOME: scratchFolder() } });
  await expect(run).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining("npm install -g bullmq ioredis"),
  });
});

test("a worker's spans join its lead's trace", async () => {
  const collector = await startCollector();
  const { hold, cwd, lead, worker } = await scene({}, collector.env);
  hold.reached = true;
  const { child, ended } = await worker();
  await expectCompleted(lead("run", "plan.json", "--json"), cwd);
  child.kill("SIGTERM");
  await ended;

  const top = "execute_tool spawn_agent_team";
  const paths = collector.paths();
  expect(paths.filter((path) => !path.startsWith(top))).toEqual([]);
  expect(paths).toContain(`${top} > invoke_workflow team > task > job > invoke_agent ada > execute_tool write_file`);
  expect(paths).toContain(`${top} > invoke_workflow team > check > job > execute_tool run_command`);
});
