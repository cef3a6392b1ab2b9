import { printable } from "../domain/text/printable.js";
import { type BootIo, isAttended, processIo, screenFor } from "./boot/io.js";
import { combinationProblem } from "./invocation/combinations.js";
import type { CommandName } from "./invocation/flags.js";
import { type ParsedInvocation, tokenizeInvocation } from "./invocation/parse.js";
import { renderUsage } from "./invocation/usage.js";
import { resolveVersion } from "./version.js";

/**
 * Drives one command line to its exit code: 0 for success, 1 for a fault, 2 for bad usage. It never exits the process,
 * and everything that it opened is closed by the time it returns.
 */
export async function run(argv: readonly string[], given?: BootIo, command: CommandName = "indusagi"): Promise<number> {
  if (given) return runWith(argv, given, command);
  const io = processIo();
  // Output is buffered, and the caller may exit as soon as it has the code.
  return runWith(argv, io, command).finally(() => io.output.drained());
}

async function runWith(argv: readonly string[], io: BootIo, command: CommandName): Promise<number> {
  const parsed = tokenizeInvocation(argv, { attended: isAttended(io), command });
  if (!parsed.ok) {
    io.output.writeError(`${printable(parsed.error.message)}\n`);
    return 2;
  }
  const { mode, subcommand } = parsed.value;
  if (mode === "help" || mode === "version") {
    await io.output.write(mode === "help" ? renderUsage(command, subcommand) : `${command} ${resolveVersion()}\n`);
    return 0;
  }
  const problem = combinationProblem(parsed.value);
  if (problem) {
    io.output.writeError(`${problem}\n`);
    return 2;
  }
  const terminal = await showLoadingScreen(parsed.value, io);
  try {
    const { bootAndRun } = await import("./boot/boot-and-run.js");
    return await bootAndRun(parsed.value, terminal ? { ...io, terminal } : io);
  } finally {
    terminal?.leave();
  }
}

/** The terminal UI shows its input before the bulk of the program loads. */
async function showLoadingScreen(invocation: ParsedInvocation, io: BootIo) {
  const screen = invocation.mode === "repl" ? screenFor({ invocation, io }) : undefined;
  if (!screen) return undefined;
  const { openLoadingScreen } = await import("../adapters/tui/loading-screen.js");
  return openLoadingScreen(screen.stdin, screen.stdout, io.env ?? process.env);
}
