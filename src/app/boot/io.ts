import { isatty, ReadStream } from "node:tty";
import { readPipedInput } from "../../adapters/cli-text/piped-input.js";
import { StreamSink } from "../../adapters/cli-text/stream-sink.js";
import { StreamSource } from "../../adapters/cli-text/stream-source.js";
import type { Terminal } from "../../adapters/tui/terminal/terminal.js";
import { once } from "../../domain/once.js";
import type { Environment, InputSource, OutputSink } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { McpServerSettings } from "../../ports/settings.js";
import type { InteractiveView } from "../../ports/view.js";
import type { ParsedInvocation } from "../invocation/parse.js";

/** All that a command takes from the process. Only `output` and `input` are needed to run one inside another program. */
export interface BootIo {
  readonly output: OutputSink;
  readonly input: InputSource;
  /** By default the process's. */
  readonly env?: Environment;
  /** By default the process's. */
  readonly cwd?: string;
  /** Which of the standard streams are terminals. By default none. */
  readonly terminals?: { readonly input: boolean; readonly output: boolean; readonly error: boolean };
  /** Takes the place of the text view and the terminal UI. */
  readonly view?: InteractiveView;
  /** Joins the configured servers, and takes the place of any with the same id. */
  readonly mcpServers?: readonly McpServerSettings[];
  /** Shuts the command down. */
  readonly signal?: AbortSignal;
  /** The streams on which the terminal UI may mount. */
  readonly screen?: { readonly stdin: NodeJS.ReadStream; readonly stdout: NodeJS.WriteStream };
  /** The terminal on `screen`, once the loading screen has taken it. */
  readonly terminal?: Terminal | undefined;
  /** All of standard input. By default, the lines of `input`. */
  readAll?(optional: boolean, notify: (text: string) => void): Promise<Result<string>>;
  /** Registers for Ctrl-C. Unless the handler returns true, that shuts the command down. */
  onInterrupt?(handler: () => boolean): void;
  /** Registers a synchronous clean-up for when the process must end without its teardown. */
  onCrash?(cleanUp: (error?: unknown) => void): void;
}

/** For library code, which never touches the process's streams. */
export const NO_STREAMS: BootIo = {
  input: { nextLine: async () => undefined },
  output: { write() {}, writeError() {} },
};

export function isAttended({ terminals }: BootIo): boolean {
  return terminals?.input === true && terminals.output;
}

/** The screen for the terminal UI, if someone attends a capable terminal and no other view was asked for. */
export function screenFor({ invocation, io }: { readonly invocation: ParsedInvocation; readonly io: BootIo }) {
  const { env = process.env } = io;
  return isAttended(io) && !io.view && !invocation.flags.plain && env.TERM !== "dumb" ? io.screen : undefined;
}

/** The process's standard streams. It sets no signal handler. */
export function processIo(onOutputClosed?: (error: Error) => void): BootIo & { readonly output: StreamSink } {
  const terminals = { input: isatty(0), output: isatty(1), error: isatty(2) };
  const source = new StreamSource(process);
  const editor = once(async () => {
    const { TerminalEditor } = await import("../../adapters/cli-text/terminal-editor.js");
    const interrupt = () => process.kill(process.pid, "SIGINT");
    const reopen = () => (isatty(0) ? new ReadStream(0) : undefined);
    return new TerminalEditor(process, { isDumb: process.env.TERM === "dumb", interrupt, reopen });
  });
  const edit: InputSource["edit"] = async (prompt, options) => (await editor()).edit(prompt, options);
  const offerTypeAhead: InputSource["offerTypeAhead"] = (take) => void editor().then((it) => it.offerTypeAhead(take));
  return {
    output: new StreamSink(process, onOutputClosed),
    input: { nextLine: () => source.nextLine(), ...(terminals.input && { edit, offerTypeAhead }) },
    terminals,
    screen: process,
    readAll: (optional, notify) => readPipedInput(process, optional, notify),
  };
}
