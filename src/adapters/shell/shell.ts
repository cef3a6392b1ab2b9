import { closeSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import type { Environment } from "../../ports/io.js";
import type { Result } from "../../ports/result.js";
import type { CommandSpec, RunningCommand, Shell } from "../../ports/shell.js";
import { findProgram } from "../base/process/find-program.js";
import type { ProcessSupervisor, SupervisedProcess } from "../base/process/supervisor.js";
import { CommandOutput } from "./command-output.js";
import { openOutputPipe } from "./output-pipe.js";
import { relocatedEnvironment } from "./relocated-environment.js";
import { runningCommand } from "./running-command.js";
import type { Argv } from "./sandbox/backend.js";
import type { Sandbox } from "./sandbox/sandbox.js";

export interface ShellOptions {
  readonly supervisor: ProcessSupervisor;
  /** Already through `childEnvironment`. */
  readonly env: Environment;
  readonly mask: SecretMask;
  readonly spillDir: string;
  readonly home: string;
  /** Its real path. Commands can write it, so neither the sandbox's launcher nor the shell is taken from there. */
  readonly project?: string;
  /** A folder in our profile, for the sandbox's own caches. */
  readonly cacheDir: string;
}

/** Linux takes no argument of 128 KB or more. */
const MAX_COMMAND_BYTES = 2 ** 17 - 1;
/** Turns the socket that Node gives as input into a pipe, which `/dev/stdin` can open. */
const THROUGH_PIPE = ["/bin/sh", "-c", 'command -p cat | "$@"', "sh"] as const;

export function createShell(options: ShellOptions): Shell {
  let sandbox: Promise<Sandbox> | undefined;
  let interpreter: Argv | undefined;
  const loadSandbox = () => (sandbox ??= import("./sandbox/sandbox.js").then((area) => area.openSandbox(options)));

  return {
    sandbox: async () => (await loadSandbox()).status,
    async start(spec) {
      const problem = problemWith(spec);
      if (problem) return fail(problem);
      interpreter ??= findInterpreter(options);
      const argv: Argv = [...interpreter, spec.command];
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

async function start(
  argv: Argv,
  spec: CommandSpec,
  { supervisor, env: inherited, mask, spillDir }: ShellOptions,
  loadSandbox: () => Promise<Sandbox>,
): Promise<Result<RunningCommand>> {
  const { confinement, folder, stdin, relocation } = spec;
  const env = relocation ? relocatedEnvironment(inherited, relocation) : inherited;
  const [pipe, sandbox] = await Promise.all([openOutputPipe(supervisor, spillDir), confinement && loadSandbox()]);
  const startedAt = Date.now();
  const output = new CommandOutput(mask, spillDir, spec.onOutput);
  const streams: Socket[] = [];
  const closings: Promise<void>[] = [];
  const listen = (stream: Socket) => {
    streams.push(stream);
    closings.push(output.read(stream));
  };
  if (pipe) listen(pipe.reader);

  function spawn([file, ...args]: Argv, extraEnv?: Environment): SupervisedProcess {
    const sink = pipe?.writer ?? "pipe";
    const supervised = supervisor.spawn(file, args, {
      cwd: folder,
      env: extraEnv ? { ...env, ...extraEnv } : env,
      // A sandbox talks to us on standard error, and points the command's own at standard output.
      stdio: [stdin === undefined ? "ignore" : "pipe", sink, sandbox ? "pipe" : sink],
    });
    const { child } = supervised;
    child.stdin?.end(stdin);
    if (child.stdout) listen(child.stdout as Socket);
    if (child.stderr && !sandbox) listen(child.stderr as Socket);
    return supervised;
  }

  const started =
    sandbox && confinement
      ? await sandbox.start({ argv, folder, confinement, outputIsFifo: pipe !== undefined, spawn })
      : await confirmStart(spawn(argv));
  const closed = Promise.all(closings);
  if (pipe) {
    closeSync(pipe.writer);
    void Promise.all([closed, started.ok && started.value.gone]).then(pipe.recycle);
  }
  if (!started.ok) return started;
  return ok(runningCommand({ supervised: started.value, output, streams, closed, startedAt }, spec.timeoutMs));
}

async function confirmStart(supervised: SupervisedProcess): Promise<Result<SupervisedProcess>> {
  const exit = supervised.child.pid === undefined ? await supervised.exit : undefined;
  return exit && "error" in exit ? fail(`The shell could not start: ${exit.error.message}`) : ok(supervised);
}
