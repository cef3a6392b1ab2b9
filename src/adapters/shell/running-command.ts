import type { Socket } from "node:net";
import type { CommandExit, RunningCommand } from "../../ports/shell.js";
import { within } from "../base/process/deadline.js";
import type { SupervisedProcess } from "../base/process/supervisor.js";
import type { CommandOutput } from "./command-output.js";

export interface StartedCommand {
  readonly supervised: SupervisedProcess;
  readonly output: CommandOutput;
  readonly streams: readonly Socket[];
  /** Settles when the streams have closed, which a background child can put off for ever. */
  readonly closed: Promise<unknown>;
  readonly startedAt: number;
}

const DRAIN_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function runningCommand(started: StartedCommand, timeoutMs: number | undefined): RunningCommand {
  const { supervised, output, streams, closed, startedAt } = started;
  let ending: CommandExit["ending"] | undefined;
  const end = (reason: CommandExit["ending"]) => {
    ending ??= reason;
    return supervised.stop();
  };
  const timer =
    timeoutMs === undefined ? undefined : setTimeout(end, Math.min(timeoutMs, LONGEST_TIMER_MS), "timed_out");

  async function drain(): Promise<void> {
    // One more turn of the loop, in case it was too busy to read before the deadline.
    if (!(await within(DRAIN_MS, closed))) await new Promise(setImmediate);
    output.flush();
  }

  const exit = supervised.exit.then(async (result): Promise<CommandExit> => {
    clearTimeout(timer);
    const durationMs = Date.now() - startedAt;
    ending ??= "exited";
    if (ending !== "exited") await supervised.stop();
    await drain();
    for (const stream of streams) stream.unref();
    return { ending, code: "code" in result ? result.code : 127, durationMs };
  });

  return {
    exit,
    gone: Promise.all([exit, supervised.gone]).then(drain),
    takeOutput: () => output.take(),
    stop: () => end("stopped").then(drain),
  };
}
