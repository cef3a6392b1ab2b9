import { fail, ok } from "../../domain/result.js";
import { printable } from "../../domain/text/printable.js";
import type { Result } from "../../ports/result.js";
import { closeAll } from "../boot/closables.js";
import type { BootContext } from "../boot/context.js";
import { TOKENS } from "../container/tokens.js";
import type { Mode, ParsedInvocation } from "../invocation/parse.js";

/** Runs one mode of a booted command. */
export interface Runner {
  readonly id: string;
  accepts(invocation: ParsedInvocation): boolean;
  /** Returns the exit code, and never exits. */
  run(context: BootContext): Promise<number>;
}

export const OneShotRunner = runnerOf("print", "one-shot");
export const WireRunner = runnerOf("wire");
export const ReplRunner = runnerOf("repl");

export const RUNNERS: readonly Runner[] = [
  OneShotRunner,
  WireRunner,
  ReplRunner,
  runnerOf("acp"),
  runnerOf("subcommand"),
];

function runnerOf(mode: Mode, id: string = mode): Runner {
  return {
    id,
    accepts: (invocation) => invocation.mode === mode,
    async run(context) {
      const report = (text: string) => context.io.output.writeError(`${printable(text)}\n`);
      // The REPL shows notices in its view.
      if (mode !== "repl") context.notices.showWith(report);
      const outcome = context.stop ? context.stop : await context.container.get(TOKENS.Runner)();
      if (typeof outcome === "number") return outcome;
      // A message printed on the terminal UI's screen would vanish with it.
      await closeAll(context.closables);
      context.notices.showWith(report);
      if (!context.signal.aborted) report(outcome.message);
      return outcome.exitCode;
    },
  };
}

export interface NoRunnerError {
  readonly mode: Mode;
  readonly message: string;
}

/** The first runner that accepts the invocation. Help and version have none. */
export function selectRunner(invocation: ParsedInvocation): Result<Runner, NoRunnerError> {
  const runner = RUNNERS.find((candidate) => candidate.accepts(invocation));
  const { mode } = invocation;
  return runner ? ok(runner) : fail({ mode, message: `no runner accepts invocation mode '${mode}'` });
}
