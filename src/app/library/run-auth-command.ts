import type { AuthIo } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import { closeAll } from "../boot/closables.js";
import { NO_STREAMS } from "../boot/io.js";
import { buildBootContext } from "../boot/stages.js";
import { resolveNeeds } from "../container/create-container.js";
import type { ParsedInvocation } from "../invocation/parse.js";

const AUTH: ParsedInvocation = {
  command: "indusagi",
  subcommand: "auth",
  flags: { mcp: [] },
  positionals: [],
  mode: "subcommand",
};

/** Runs `indusagi auth`, given the words after `auth`. Returns 0, 1 or 2, and never exits the process. */
export async function runAuthCommand(argv: readonly string[], io: AuthIo, env?: Environment): Promise<number> {
  const context = await buildBootContext(AUTH, { ...NO_STREAMS, env });
  try {
    context.notices.showWith((text) => io.warn(text));
    if (context.stop) {
      io.warn(context.stop.message);
      return context.stop.exitCode;
    }
    const { authenticate, AUTH_NEEDS } = await import("../subcommands/auth.js");
    return await authenticate(argv, resolveNeeds(context.container, AUTH_NEEDS), io);
  } finally {
    await closeAll(context.closables);
  }
}
