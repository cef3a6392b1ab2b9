import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createAgent } from "../../src/app/index.js";
import { scratchFolder } from "../support/scratch.js";

export const ROOT = join(import.meta.dirname, "../..");

/** Starts Node with a clean environment. A program inside the checkout imports the built package by its name. */
export function startNode(args, { cwd = ROOT, env = {} } = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { PATH: process.env.PATH, HOME: scratchFolder(), ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));
  return { child, seen, ended: once(child, "close").then(([code]) => ({ code, ...seen })) };
}

export function runNode(args, options) {
  return startNode(args, options).ended;
}

export function runSource(source, options) {
  return runNode(["--input-type=module", "--eval", source], options);
}

export const call = (name, input = {}) => ({ calls: [{ name, input }] });

/** What the tools gave back in a run. */
export function resultsOf({ messages }) {
  return messages.flatMap(({ blocks }) => blocks).filter(({ kind }) => kind === "tool_result");
}

/** An agent that closes when the test ends. */
export function agentWith(options) {
  const agent = createAgent(options);
  onTestFinished(() => agent.close());
  return agent;
}
