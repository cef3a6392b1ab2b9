import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";
import { scratchFolder } from "../../support/scratch.js";

/** Bundles a script, whose imports start at src/adapters, and returns a function that starts it. */
export function program(source) {
  const folder = scratchFolder();
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(folder, "node_modules"));
  const outfile = join(folder, "program.mjs");
  const stdin = { contents: source, resolveDir: join(import.meta.dirname, "../../../src/adapters") };
  buildSync({ stdin, outfile, bundle: true, packages: "external", platform: "node", format: "esm" });

  /** With `diskFull`, no file can grow past 8 KB, and a write that tries is cut short as on a full disk. */
  return (args, { diskFull = false } = {}) => {
    const script = `${diskFull ? "ulimit -f 8;" : ""} exec "$@"`;
    const child = spawn("bash", ["-c", script, "bash", process.execPath, outfile, ...args], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const exited = once(child, "exit");
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const kill = () => {
      child.kill("SIGKILL");
      return exited;
    };
    onTestFinished(kill);
    return { child, kill, answer: async () => JSON.parse((await lines.next()).value) };
  };
}
