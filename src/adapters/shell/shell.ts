import { closeSync, existsSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { once } from "../../domain/once.js";
import type { SecretMask } from "../../domain/permissions/secret-mask.js";
import { fail, messageOf, ok } from "../../domain/result.js";
import { shellQuoted } from "../../domain/text/shell-quote.js";
import type { Result } from "../../ports/result.js";
import type {
  CommandExit,
  CommandOwner,
  CommandSpec,
  ConnectedProgram,
  ConnectionSpec,
  RunningCommand,
  Shell,
} from "../../ports/shell.js";
import { within } from "../base/process/deadline.js";
import { findProgram } from "../base/process/find-program.js";
import type { RunningProgram } from "../base/process/supervisor.js";
import { CommandOutput } from "./command-output.js";
import { closeInput, connectedProgram, RawOutput } from "./connected-program.js";
import type { Argv, SandboxHost } from "./sandbox/backend.js";
import type { OwnerSandboxes } from "./sandbox/owner-sandboxes.js";
import { type OutputPipe, ScratchFolder } from "./scratch-folder.js";
import { TaskTemp } from "./task-temp.js";
import { variablesIn } from "./workspace-variables.js";

export interface ShellOptions extends SandboxHost {
  readonly mask: SecretMask;
  readonly spillDir: string;
}

/** Linux takes no argument of 128 KB or more. */
const MAX_COMMAND_BYTES = 2 ** 17 - 1;
/** Turns the socket that Node gives as input into a pipe, which `/dev/stdin` can open. */
const THROUGH_PIPE = ["/bin/sh", "-c", 'command -p cat | "$@"', "sh"] as const;
const DRAIN_MS = 100;
/** A child that ends within this time, such as git's housekeeping, wasn't left running. */
const LINGER_MS = 60;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Stands in for the owner of commands that name none. */
const NOBODY: CommandOwner = { permitHost: async () => fail("there is nobody to ask"), warn() {} };

type OutputReader = Pick<CommandOutput, "read" | "closed">;

interface OwnerState {
  readonly scratch: ScratchFolder;
  temp?: TaskTemp;
  sandboxes?: Promise<OwnerSandboxes>;
}

export function createShell(options: ShellOptions): Required<Shell> {
  const interpreter = once(() => findInterpreter(options));
  const loadBackend = once(async () => (await import("./sandbox/choose-backend.js")).chooseBackend(options));
  const owners = new Map<CommandOwner, OwnerState>();

  async function release(owner: CommandOwner): Promise<void> {
    const state = owners.get(owner);
    owners.delete(owner);
    await (await state?.sandboxes)?.close();
    state?.scratch.remove();
    await state?.temp?.remove();
  }

  async function stateOf(owner: CommandOwner): Promise<OwnerState> {
    const known = owners.get(owner);
    // The user may have cleared the profile's caches.
    if (known && !existsSync(known.scratch.path)) await release(owner);
    const state = owners.get(owner) ?? {
      scratch: new ScratchFolder(join(options.cacheDir, "run"), options.supervisor),
    };
    owners.set(owner, state);
    return state;
  }

  async function startProgram(spec: CommandSpec, output: OutputReader): Promise<Result<RunningProgram>> {
    const { owner = NOBODY, confinement } = spec;
    const state = await stateOf(owner);
    const { scratch } = state;
    const hasOwnTemp = spec.isTask || confinement?.isolated;
    if (hasOwnTemp) state.temp ??= new TaskTemp(options.env, options.project);
    const temp = hasOwnTemp ? state.temp : undefined;
    if (!confinement) {
      // Node's own sockets carry the output on other systems, and if no pipe can be made.
      const pipe = process.platform === "linux" ? await scratch.openPipe().catch(() => undefined) : undefined;
      const sandboxes = await state.sandboxes?.catch(() => undefined);
      const env = { ...options.env, ...temp?.environment };
      const start = () => startUnconfined(interpreter(), spec, { ...options, env }, pipe, output);
      return readThrough(pipe, output, () => sandboxes?.startOutside(start) ?? start());
    }
    state.sandboxes ??= loadBackend().then((backend) => backend.sandboxesFor(owner, scratch.path, interpreter()));
    const [pipe, sandboxes] = await Promise.all([scratch.openPipe(), state.sandboxes]);
    return readThrough(pipe, output, () => sandboxes.start({ ...spec, confinement, temp }, pipe.path));
  }

  async function connect(spec: ConnectionSpec): Promise<Result<ConnectedProgram>> {
    const input = await (await stateOf(spec.owner)).scratch.openInputPipe();
    const output = new RawOutput();
    const command = `exec <${shellQuoted(input.path)} 2>/dev/null\n${spec.command}`;
    const started = await startProgram({ ...spec, command }, output).catch((thrown) => fail(messageOf(thrown)));
    if (!started.ok) closeInput(input);
    return started.ok ? ok(connectedProgram(started.value, input, output)) : started;
  }

  return {
    connect: (spec) => connect(spec).catch((thrown) => fail(messageOf(thrown))),
    sandbox: async () => (await loadBackend()).status,
    entersViews: async () => process.platform === "linux",
    async start(spec) {
      const problem = problemWith(spec);
      if (problem) return fail(problem);
      const output = new CommandOutput(options.mask, spec.owner?.spillDir ?? options.spillDir, spec.onOutput);
      const started = await startProgram(spec, output).catch((thrown) => fail(messageOf(thrown)));
      return started.ok ? ok(runningCommand(started.value, output, spec.timeoutMs)) : started;
    },
    release,
  };
}

function findInterpreter({ env, project }: ShellOptions): Argv {
  const bash = findProgram("bash", env, project);
  return bash ? [bash, "--norc", "-c", "--"] : ["/bin/sh", "-c", "--"];
}

function problemWith({ command, folder, workspace }: CommandSpec): string | undefined {
  if (command.includes("\0")) return "The command holds a NUL character, which no shell accepts. Use printf '\\0'.";
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    return "The command is longer than 128 KB. Write it to a file, and run that.";
  }
  try {
    if (statSync((workspace?.view?.root ?? "") + folder, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    return `The folder ${folder} does not exist. Run the command in another one.`;
  } catch (thrown) {
    return `The folder ${folder} can't be entered (${messageOf(thrown)}). Run the command in another one.`;
  }
}

async function readThrough(
  pipe: OutputPipe | undefined,
  output: OutputReader,
  start: () => Promise<Result<RunningProgram>>,
): Promise<Result<RunningProgram>> {
  if (!pipe) return start();
  output.read(pipe.reader);
  const started = await start().finally(() => closeSync(pipe.writer));
  void Promise.all([output.closed(), started.ok && started.value.gone]).then(pipe.recycle);
  return started;
}

async function startUnconfined(
  interpreter: Argv,
  { command, folder, stdin, workspace }: CommandSpec,
  { supervisor, env }: ShellOptions,
  pipe: OutputPipe | undefined,
  output: OutputReader,
): Promise<Result<RunningProgram>> {
  const [file, ...args]: Argv = stdin === undefined ? interpreter : [...THROUGH_PIPE, ...interpreter];
  const sink = pipe?.writer ?? "pipe";
  const supervised = supervisor.spawn(file, [...args, command], {
    cwd: folder,
    view: workspace?.view,
    env: variablesIn(workspace, env),
    stdio: [stdin === undefined ? "ignore" : "pipe", sink, sink],
  });
  const { child } = supervised;
  child.stdin?.end(stdin);
  for (const stream of [child.stdout, child.stderr]) if (stream) output.read(stream as Socket);
  const exit = child.pid === undefined ? await supervised.exit : undefined;
  return exit && "error" in exit ? fail(`The shell could not start: ${exit.error.message}`) : ok(supervised);
}

function runningCommand(program: RunningProgram, output: CommandOutput, timeoutMs?: number) {
  const startedAt = Date.now();
  let ending: CommandExit["ending"] | undefined;
  const end = (reason: CommandExit["ending"]) => {
    ending ??= reason;
    return program.stop();
  };
  const timer =
    timeoutMs === undefined ? undefined : setTimeout(end, Math.min(timeoutMs, LONGEST_TIMER_MS), "timed_out");

  async function drain(): Promise<void> {
    // One more turn of the loop, in case it was too busy to read before the deadline.
    if (!(await within(DRAIN_MS, output.closed()))) await new Promise(setImmediate);
    output.flush();
  }

  const exit = program.exit.then(async (result): Promise<CommandExit> => {
    clearTimeout(timer);
    const durationMs = Date.now() - startedAt;
    ending ??= "exited";
    if (ending !== "exited") await program.stop();
    await drain();
    output.unref();
    const leftRunning = program.isAlive() && !(await within(LINGER_MS, program.gone)) && program.isAlive();
    return {
      ending,
      code: "code" in result ? result.code : 127,
      durationMs,
      ...(leftRunning && { leftRunning: true }),
    };
  });

  return {
    exit,
    gone: Promise.all([exit, program.gone]).then(drain),
    takeOutput: () => output.take(),
    cancelTimeout: () => clearTimeout(timer),
    stop: () => end("stopped").then(drain),
  } satisfies RunningCommand;
}
