// Worker processes, and a timed team on them. The benchmark uses it too, so it imports no test framework.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { untilSaid } from "./redis-server.js";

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
