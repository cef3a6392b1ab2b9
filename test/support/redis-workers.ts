// Worker processes, and a timed team on them. The benchmark uses it too, so it imports no test framework.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { startModelServer } from "./model-server/index.js";
import { startRedis, untilSaid } from "./redis-server.js";

function newHome() {
  const home = mkdtempSync(join(tmpdir(), "indusagi-worker-"));
  mkdirSync(join(home, "cwd"));
  const remove = () => rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  return { home, cwd: join(home, "cwd"), env: { PATH: process.env.PATH, HOME: home }, remove };
}

/** Resolves once the worker takes tasks. `bin` is the built `indusagi` command. It has a home of its own. */
export async function startWorker(bin, url, { env = {}, args = [] } = {}) {
  const place = newHome();
  const options = { cwd: place.cwd, env: { ...place.env, ...env }, stdio: ["ignore", "ignore", "pipe"] };
  const child = spawn(process.execPath, [bin, "worker", "--queue", url, ...args], options);
  const ended = once(child, "close");
  const worker = {
    child,
    ended,
    home: place.home,
    log: "",
    async close() {
      child.kill("SIGKILL");
      await ended;
      place.remove();
    },
  };
  child.stderr.setEncoding("utf8").on("data", (text) => (worker.log += text));
  await untilSaid(child, child.stderr, "Taking tasks");
  return worker;
}

/** The milliseconds that `team run` takes over two-call tasks, on workers that are up already. */
export async function timeTeamOnWorkers(bin, { workers, tasks = 32, callMs = 1000 }) {
  const redis = await startRedis();
  const server = await startModelServer(({ step, userText }) => {
    const input = { path: userText.match(/You own the file (\S+)\./)[1], content: "done\n" };
    return { delayMs: callMs, ...(step === 0 ? { calls: [{ name: "write_file", input }] } : { text: "Done." }) };
  });
  const pool = await Promise.all(Array.from({ length: workers }, () => startWorker(bin, redis.url, server)));
  const lead = newHome();
  try {
    const plan = {
      auto_assign: false,
      teammates: ["a", "b", "c", "d"].map((name) => ({ name, role: "writer" })),
      tasks: Array.from({ length: tasks }, (_, n) => ({
        title: `File ${n}`,
        description: "",
        target_file: `f${n}.txt`,
      })),
    };
    writeFileSync(join(lead.cwd, "plan.json"), JSON.stringify(plan));
    const start = performance.now();
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [bin, "team", "run", "plan.json", "--queue", redis.url],
      {
        cwd: lead.cwd,
        env: { ...lead.env, ...server.env },
      },
    );
    if (JSON.parse(stdout).tasks_completed !== tasks) throw new Error(`the team didn't finish:\n${stdout}`);
    return performance.now() - start;
  } finally {
    await Promise.all([...pool.map((worker) => worker.close()), server.close(), redis.close()]);
    lead.remove();
  }
}
