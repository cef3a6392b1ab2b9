import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { startModelServer } from "./model-server/index.js";
import { scratchFolder } from "./scratch.js";

export const DIST = resolve(process.env.TEST_DIST ?? join(import.meta.dirname, "../../dist"));

/** The path of a built command: `indusagi` or `agent`. */
export function binOf(command) {
  return join(DIST, "bin", `${command}.cjs`);
}

/** Starts a built command with a clean environment. Without `input`, its standard input stays open. */
export function startCli(command, args, { cwd, home = scratchFolder(), env = {}, input } = {}) {
  const child = spawn(process.execPath, [binOf(command), ...args], {
    cwd: cwd ?? scratchFolder(),
    env: { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: home, ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));
  child.stdin.on("error", () => {});
  if (input !== undefined) child.stdin.end(input);
  const ended = once(child, "close").then(([code, signal]) => ({ code, signal, ...seen }));
  return { child, seen, ended };
}

/** Runs a built command to its end, and gives `{ code, stdout, stderr }`. */
export function runCli(command, args, options = {}) {
  return startCli(command, args, { input: "", ...options }).ended;
}

/** Runs a shell line in which `indusagi` and `agent` are the built commands. `within` is a command to wrap the shell in. */
export function runInShell(line, { env = {}, cwd = scratchFolder(), home = scratchFolder(), within = [] } = {}) {
  const commands = ["indusagi", "agent"].map((name) => `${name}() { "${process.execPath}" "${binOf(name)}" "$@"; }; `);
  const [program, ...args] = [...within, "sh", "-c", commands.join("") + line];
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home, ...env }, maxBuffer: 2 ** 24 };
  return promisify(execFile)(program, args, options).catch((failure) => failure);
}

/** A strict model server that closes when the test ends. */
export async function modelServer(script, pages?) {
  const server = await startModelServer(script, pages);
  onTestFinished(() => server.close());
  return server;
}
