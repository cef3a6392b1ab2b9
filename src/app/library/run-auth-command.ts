import type { AuthIo } from "../../ports/credentials.js";
import type { Environment } from "../../ports/io.js";
import { closeAll } from "../boot/closables.js";
import { buildBootContext } from "../boot/stages.js";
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
  const silent = { input: { nextLine: async () => undefined }, output: { write() {}, writeError() {} } };
  const context = await buildBootContext(AUTH, { ...silent, env });
  try {
    context.notices.showWith((text) => io.warn(text));
    if (context.stop) io.warn(context.stop.message);
    return context.stop?.exitCode ?? (await (await import("../subcommands/auth.js")).authenticate(argv, context, io));
  } finally {
    await closeAll(context.closables);
  }
}
