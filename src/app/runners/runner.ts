import { printable } from "../../domain/text/printable.js";
import { closeAll } from "../boot/closables.js";
import type { BootContext, Stop } from "../boot/context.js";
import type { Mode, ParsedInvocation } from "../invocation/parse.js";

/** One way to handle the agent. */
export interface Runner {
  readonly id: string;
  accepts(invocation: ParsedInvocation): boolean;
  /** Returns the exit code, and never exits. */
  run(context: BootContext): Promise<number>;
}

/** The work of a runner or a subcommand: an exit code, or a reason to stop. */
export type CommandHandler = (context: BootContext) => Promise<number | Stop>;

export function defineRunner(id: string, mode: Mode, handle: CommandHandler): Runner {
  return {
    id,
    accepts: (invocation) => invocation.mode === mode,
    async run(context) {
      const report = (text: string) => context.io.output.writeError(`${printable(text)}\n`);
      // The REPL shows notices in its view.
      if (mode !== "repl" || context.stop) context.notices.showWith(report);
      const outcome = context.stop ?? (await handle(context));
      if (typeof outcome === "number") return outcome;
      // A message printed on the terminal UI's screen would vanish with it.
      await closeAll(context.closables);
      context.notices.showWith(report);
      if (!context.signal.aborted) report(outcome.message);
      return outcome.exitCode;
    },
  };
}
