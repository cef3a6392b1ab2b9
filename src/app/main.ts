import { errorCode } from "../adapters/base/files/file-failures.js";
import { processIo } from "./boot/io.js";
import type { CommandName } from "./invocation/flags.js";
import { run } from "./run.js";
import { withSpanExport } from "./span-export.js";

const SIGNAL_CODES = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 } as const;
const BROKEN_PIPE_CODE = 141;
/** How long teardown may take after a signal, before the process ends without it. */
const TEARDOWN_MS = 15_000;

/** The commands' entry point: the only code that ends the process, after a signal and a crash too. */
export async function main(command: CommandName): Promise<never> {
  // On Node 20 the AWS SDK would print a warning over the screen.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const shutdown = new AbortController();
  const cleanUps: ((error?: unknown) => void)[] = [];
  let interrupt = () => false;
  let shutdownCode: number | undefined;

  function die(code: number, error?: unknown): never {
    for (const cleanUp of cleanUps.splice(0).reverse()) cleanUp(error);
    process.exit(code);
  }

  function shutDown(code: number): void {
    shutdownCode ??= code;
    shutdown.abort();
    setTimeout(() => die(code), TEARDOWN_MS);
  }

  const io = processIo((error) => {
    const readerLeft = ["EPIPE", "EIO", "ECONNRESET"].includes(errorCode(error) ?? "");
    if (!readerLeft) io.output.writeError(`run failed: can't write to standard output: ${error.message}\n`);
    shutDown(readerLeft ? BROKEN_PIPE_CODE : 1);
  });
  for (const [signal, code] of Object.entries(SIGNAL_CODES)) {
    process.on(signal, () => {
      if (signal === "SIGINT" && shutdown.signal.aborted) die(code);
      if (signal !== "SIGINT" || !interrupt()) shutDown(code);
    });
  }
  process.on("uncaughtException", (error) => die(1, error));

  const hooks = {
    signal: shutdown.signal,
    onInterrupt: (handler: () => boolean) => (interrupt = handler),
    onCrash: (cleanUp: (error?: unknown) => void) => cleanUps.push(cleanUp),
  };
  const code = await withSpanExport(command, io.output, () => run(process.argv.slice(2), { ...io, ...hooks }, command));
  await io.output.drained();
  // An open standard input or an idle socket would keep the process alive.
  process.exit(shutdownCode ?? code);
}
