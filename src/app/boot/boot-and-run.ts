import { Locator } from "../../adapters/base/locator.js";
import { writeCrashLog } from "../../adapters/stores/crash-log.js";
import { SecretMask } from "../../domain/permissions/secret-mask.js";
import { messageOf } from "../../domain/result.js";
import { printable } from "../../domain/text/printable.js";
import { secretNames } from "../container/agent-module.js";
import { TOKENS } from "../container/tokens.js";
import type { ParsedInvocation } from "../invocation/parse.js";
import { selectRunner } from "../runners/registry.js";
import { resolveVersion } from "../version.js";
import { type Closable, closeAll } from "./closables.js";
import type { BootIo } from "./io.js";
import { buildBootContext } from "./stages.js";

/** Boots a valid command line, runs its mode and closes what was opened. A crash is logged and reported. */
export async function bootAndRun(invocation: ParsedInvocation, io: BootIo): Promise<number> {
  const env = io.env ?? process.env;
  const closables: Closable[] = [];
  let mask = new SecretMask(secretNames({}).map((name) => env[name]));
  const reportCrash = (error: unknown) => {
    const log = writeCrashLog(new Locator(env).logsDir(), mask, error, resolveVersion());
    return `run failed: ${printable(mask.apply(messageOf(error)))}. This is a bug${log ? `; the details are in ${log}` : ""}.\n`;
  };
  io.onCrash?.((error) => error === undefined || io.output.writeError(reportCrash(error)));
  // After the report, so that the terminal is restored before it is printed.
  io.onCrash?.(() => io.terminal?.leave());
  closables.push(() => io.terminal?.leave());
  try {
    const context = await buildBootContext(invocation, io, closables);
    if (!context.stop) mask = context.container.get(TOKENS.Mask);
    const runner = selectRunner(invocation);
    if (!runner.ok) throw new Error(runner.error.message);
    return await runner.value.run(context);
  } catch (thrown) {
    await closeAll(closables);
    io.output.writeError(reportCrash(thrown));
    return 1;
  } finally {
    await closeAll(closables);
  }
}
