import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import xterm from "@xterm/headless";
import { quote } from "shlex";
import { times } from "./job.js";
import { kill, startGroup, statOf } from "./process.js";

const SIZE = { cols: 100, rows: 30 };
const PATIENCE_MS = 60_000;

/** Starts a command in a pseudo-terminal, behind an emulator that answers its queries, and lends it to `use`. */
export async function inTerminal(argv, site, use) {
  // With the kernel's echo off, a key is on the screen only if the program drew it.
  const line = `stty -echo cols ${SIZE.cols} rows ${SIZE.rows}; echo; read _; exec ${argv.map(quote).join(" ")}`;
  const env = { ...site.env, SHELL: "/bin/sh", TERM: "xterm-256color" };
  const { child, stop } = startGroup(["script", "-qfc", line, "/dev/null"], { ...site, env }, "pipe");
  const emulator = new xterm.Terminal({ ...SIZE, allowProposedApi: true, logLevel: "off" });
  const type = (keys) => child.stdin.write(keys);
  const screen = () => {
    const { active } = emulator.buffer;
    return times(SIZE.rows, (y) => active.getLine(active.baseY + y).translateToString(true)).join("\n");
  };
  let onDrawn;
  child.stdin.on("error", () => {});
  emulator.onData(type);
  answerColourQueries(emulator, type);
  child.stdout.on("data", (bytes) => {
    const arrivedAt = performance.now();
    emulator.write(bytes, () => onDrawn?.(arrivedAt));
  });

  /** Gives the time at which the bytes arrived that put `wanted` on the screen. */
  function sees(wanted): Promise<number> {
    return new Promise((resolve, reject) => {
      const giveUp = () => reject(new Error(`the screen never showed "${wanted}":\n${screen().trim()}`));
      const timer = setTimeout(giveUp, PATIENCE_MS);
      onDrawn = (arrivedAt) => {
        if (!screen().includes(wanted)) return;
        clearTimeout(timer);
        resolve(arrivedAt);
      };
      onDrawn(performance.now());
    });
  }

  try {
    await once(child.stdout, "data");
    const startedAt = performance.now();
    type("\n");
    return await use({ startedAt, type, sees, screen, usage: () => usageOf(descendantsOf(child.pid)) });
  } finally {
    for (const pid of descendantsOf(child.pid)) kill(pid);
    stop();
    emulator.dispose();
  }
}

/** The headless emulator has no colours, and a program that asks for them would wait for its own timeout. */
function answerColourQueries(emulator, type) {
  for (const [code, colour] of Object.entries({ 10: "ffff/ffff/ffff", 11: "0000/0000/0000" })) {
    emulator.parser.registerOscHandler(
      Number(code),
      (data) => data === "?" && type(`\x1b]${code};rgb:${colour}\x1b\\`),
    );
  }
}

function descendantsOf(ancestor) {
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  const parents = new Map(pids.map((pid) => [pid, Number(statOf(pid)[1])]));
  const below = (parent) => pids.filter((pid) => parents.get(pid) === parent).flatMap((pid) => [pid, ...below(pid)]);
  return below(ancestor);
}

/** Resident memory and CPU time, summed, and the highest peak. Linux counts the latter in hundredths of a second. */
function usageOf(pids) {
  const usage = { mb: 0, peakMb: 0, cpuMs: 0 };
  for (const pid of pids) {
    const [user = 0, system = 0] = statOf(pid).slice(11, 13).map(Number);
    usage.cpuMs += (user + system) * 10;
    usage.mb += memoryMb(pid, "VmRSS");
    usage.peakMb = Math.max(usage.peakMb, memoryMb(pid, "VmHWM"));
  }
  return usage;
}

function memoryMb(pid, field) {
  try {
    return Number.parseInt(readFileSync(`/proc/${pid}/status`, "utf8").split(`${field}:`)[1].trim(), 10) / 1024;
  } catch {
    return 0;
  }
}
