import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import type { Mode, ParsedInvocation } from "../invocation/parse.js";
import type { SubcommandName } from "../invocation/subcommands.js";
import { handleOneShot } from "./one-shot.js";
import { type CommandHandler, defineRunner, type Runner } from "./runner.js";

type Loader = () => Promise<{ readonly handle: CommandHandler }>;

const SUBCOMMAND_DRIVES: Record<SubcommandName, Loader> = {
  auth: () => import("../subcommands/auth.js"),
  team: () => import("../subcommands/team.js"),
  worker: () => import("../subcommands/worker.js"),
  undo: () => import("../subcommands/undo.js"),
  sessions: () => import("../subcommands/sessions.js"),
  models: () => import("../subcommands/models.js"),
  doctor: () => import("../subcommands/doctor.js"),
};

function loaded(load: Loader): CommandHandler {
  return async (context) => (await load()).handle(context);
}

export const OneShotRunner = defineRunner("one-shot", "print", handleOneShot);
export const WireRunner = defineRunner(
  "wire",
  "wire",
  loaded(() => import("./wire.js")),
);
export const ReplRunner = defineRunner(
  "repl",
  "repl",
  loaded(() => import("./repl.js")),
);
const AcpRunner = defineRunner(
  "acp",
  "acp",
  loaded(() => import("./acp.js")),
);
const SubcommandRunner = defineRunner("subcommand", "subcommand", (context) =>
  loaded(SUBCOMMAND_DRIVES[context.invocation.subcommand as SubcommandName])(context),
);

export const RUNNERS: readonly Runner[] = [OneShotRunner, WireRunner, ReplRunner, AcpRunner, SubcommandRunner];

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
