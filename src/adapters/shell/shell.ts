import { closeSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import { once } from "../../domain/once.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { CommandExit, CommandSpec, RunningCommand, Shell } from "../../ports/shell.js";
import { within } from "../base/process/deadline.js";
import { findProgram } from "../base/process/find-program.js";
import type { SupervisedProcess } from "../base/process/supervisor.js";
import { CommandOutput } from "./command-output.js";
import { openOutputPipe } from "./output-pipe.js";
import { relocatedEnvironment } from "./relocated-environment.js";
import type { Argv } from "./sandbox/backend.js";
import type { Sandbox, SandboxHost } from "./sandbox/sandbox.js";

export interface ShellOptions extends SandboxHost {
  readonly mask: SecretMask;
  readonly spillDir: string;
}

/** Linux takes no argument of 128 KB or more. */
const MAX_COMMAND_BYTES = 2 ** 17 - 1;
/** Turns the socket that Node gives as input into a pipe, which `/dev/stdin` can open. */
const THROUGH_PIPE = ["/bin/sh", "-c", 'command -p cat | "$@"', "sh"] as const;
const DRAIN_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function createShell(options: ShellOptions): Shell {
  const interpreter = once(() => findInterpreter(options));
  const loadSandbox = once(() => import("./sandbox/sandbox.js").then((area) => area.openSandbox(options)));

  return {
    sandbox: async () => (await loadSandbox()).status,
    async start(spec) {
      const problem = problemWith(spec);
      if (problem) return fail(problem);
      const argv: Argv = [...interpreter(), spec.command];
      return start(spec.stdin === undefined ? argv : [...THROUGH_PIPE, ...argv], spec, options, loadSandbox);
    },
  };
}

function findInterpreter({ env, project }: ShellOptions): Argv {
  const bash = findProgram("bash", env, project);
  return bash ? [bash, "--norc", "-c", "--"] : ["/bin/sh", "-c", "--"];
}

function problemWith({ command, folder }: CommandSpec): string | undefined {
  if (command.includes("\0")) return "The command holds a NUL character, which no shell accepts. Use printf '\\0'.";
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    return "The command is longer than 128 KB. Write it to a file, and run that.";
  }
  try {
    if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    return `The folder ${folder} does not exist. Run the command in another one.`;
  } catch (thrown) {
    return `The folder ${folder} can't be entered (${messageOf(thrown)}). Run the command in another one.`;
  }
}

async function start(argv: Argv, spec: CommandSpec, options: ShellOptions, loadSandbox: () => Promise<Sandbox>) {
  const { supervisor, env: inherited, mask, spillDir } = options;
  const { confinement, folder, stdin, relocation } = spec;
  const env = relocation ? relocatedEnvironment(inherited, relocation) : inherited;
  const [pipe, sandbox] = await Promise.all([openOutputPipe(supervisor, spillDir), confinement && loadSandbox()]);
  const startedAt = Date.now();
  const output = new CommandOutput(mask, spillDir, spec.onOutput);
  if (pipe) output.read(pipe.reader);

  function spawn([file, ...args]: Argv, extraEnv?: Environment): SupervisedProcess {
    const sink = pipe?.writer ?? "pipe";
    const supervised = supervisor.spawn(file, args, {
      cwd: folder,
      env: extraEnv ? { ...env, ...extraEnv } : env,
      // A sandbox reports on standard error, and redirects the command's own to standard output.
      stdio: [stdin === undefined ? "ignore" : "pipe", sink, sandbox ? "pipe" : sink],
    });
    const { child } = supervised;
    child.stdin?.end(stdin);
    if (child.stdout) output.read(child.stdout as Socket);
    if (child.stderr && !sandbox) output.read(child.stderr as Socket);
    return supervised;
  }

  const started =
    sandbox && confinement
      ? await sandbox.start({ argv, folder, confinement, outputIsFifo: pipe !== undefined, spawn })
      : await confirmStart(spawn(argv));
  if (pipe) {
    closeSync(pipe.writer);
    void Promise.all([output.closed(), started.ok && started.value.gone]).then(pipe.recycle);
  }
  if (!started.ok) return started;
  return ok(runningCommand(started.value, output, startedAt, spec.timeoutMs));
}

async function confirmStart(supervised: SupervisedProcess): Promise<Result<SupervisedProcess>> {
  const exit = supervised.child.pid === undefined ? await supervised.exit : undefined;
  return exit && "error" in exit ? fail(`The shell could not start: ${exit.error.message}`) : ok(supervised);
}

function runningCommand(supervised: SupervisedProcess, output: CommandOutput, startedAt: number, timeoutMs?: number) {
  let ending: CommandExit["ending"] | undefined;
  const end = (reason: CommandExit["ending"]) => {
    ending ??= reason;
    return supervised.stop();
  };
  const timer =
    timeoutMs === undefined ? undefined : setTimeout(end, Math.min(timeoutMs, LONGEST_TIMER_MS), "timed_out");

  async function drain(): Promise<void> {
    // One more turn of the loop, in case it was too busy to read before the deadline.
    if (!(await within(DRAIN_MS, output.closed()))) await new Promise(setImmediate);
    output.flush();
  }

  const exit = supervised.exit.then(async (result): Promise<CommandExit> => {
    clearTimeout(timer);
    const durationMs = Date.now() - startedAt;
    ending ??= "exited";
    if (ending !== "exited") await supervised.stop();
    await drain();
    output.unref();
    return { ending, code: "code" in result ? result.code : 127, durationMs };
  });

  return {
    exit,
    gone: Promise.all([exit, supervised.gone]).then(drain),
    takeOutput: () => output.take(),
    stop: () => end("stopped").then(drain),
  } satisfies RunningCommand;
}
