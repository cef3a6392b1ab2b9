import { run } from "../../src/app/run.js";
import { scratchFolder } from "./scratch.js";

/** Runs a command line in this process. `lines` is its input; a function among them is called, and may return a line. */
export async function runHere(
  argv,
  { command, cwd = scratchFolder(), home = scratchFolder(), env = {}, lines = [], attended = false, ...io } = {},
) {
  const seen = { stdout: "", stderr: "" };
  const waiting = [...lines];
  async function nextLine() {
    while (typeof waiting[0] === "function") {
      const made = await waiting.shift()(seen);
      if (typeof made === "string") return made;
    }
    return waiting.shift();
  }
  const output = { write: (text) => void (seen.stdout += text), writeError: (text) => void (seen.stderr += text) };
  const terminals = { input: attended, output: attended, error: attended };
  const fullEnv = { PATH: process.env.PATH, HOME: home, ...env };
  const code = await run(argv, { input: { nextLine }, output, terminals, cwd, env: fullEnv, ...io }, command);
  return { code, ...seen, cwd, home };
}

/** The `-m` arguments that replay a script. */
export function scripted(script) {
  return ["-m", `scripted/${scratchFolder({ "script.json": JSON.stringify(script) })}/script.json`];
}
