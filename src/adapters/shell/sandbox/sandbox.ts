import { once } from "../../../domain/once.js";
import { fail, messageOf, ok } from "../../../domain/result.js";
import { oneLine } from "../../../domain/text/clip.js";
import type { Environment } from "../../../ports/io.js";
import type { Result } from "../../../ports/result.js";
import type { SandboxPolicy, SandboxStatus } from "../../../ports/shell.js";
import { within } from "../../base/process/deadline.js";
import { findProgram } from "../../base/process/find-program.js";
import type { ProcessSupervisor, SupervisedProcess } from "../../base/process/supervisor.js";
import type { Argv, Backend, SandboxSpec } from "./backend.js";
import { bubblewrap } from "./bubblewrap.js";
import { landlock } from "./landlock.js";
import { RuleBuilder } from "./rule-builder.js";
import { seatbelt } from "./seatbelt.js";

export interface SandboxHost {
  readonly supervisor: ProcessSupervisor;
  /** The result of `childEnvironment`. */
  readonly env: Environment;
  readonly home: string;
  /** Its real path. Commands can write it, so neither the sandbox's launcher nor the shell is taken from there. */
  readonly project?: string;
  /** A folder in our profile, for the sandbox's own caches. */
  readonly cacheDir: string;
}

interface SandboxRequest extends Pick<SandboxSpec, "folder" | "outputIsFifo"> {
  readonly argv: Argv;
  readonly confinement: SandboxPolicy;
  /** Must leave standard error as a pipe that nobody else reads. */
  spawn(argv: Argv, extraEnv: Environment): SupervisedProcess;
}

export interface Sandbox {
  readonly status: SandboxStatus;
  start(request: SandboxRequest): Promise<Result<SupervisedProcess>>;
}

type Candidates = Readonly<Record<string, (host: SandboxHost) => Promise<Result<Backend>>>>;

/** The backends to try, best first. */
const ON_LINUX: Candidates = {
  async bubblewrap(host) {
    const program = findProgram("bwrap", host.env, host.project);
    if (!program) return fail("bwrap is not on PATH. Install the bubblewrap package");
    const complete = await probe(bubblewrap(program, true), host);
    return complete.ok ? complete : probe(bubblewrap(program, false), host);
  },
  async landlock(host) {
    const backend = await landlock();
    return backend.ok ? probe(backend.value, host) : backend;
  },
};
const ON_MACOS: Candidates = {
  async "sandbox-exec"(host) {
    const program = findProgram("sandbox-exec", host.env, host.project);
    return program ? probe(seatbelt(program), host) : fail("it is not on PATH");
  },
};

/** A path can vanish between our check and the launcher's. The command hasn't run then, so a retry is safe. */
const VANISHED = /No such file or directory/;
const MAX_TRIES = 8;

const READY = "indusagi: confined";
const READY_TIMEOUT_MS = 20_000;

/** A wrapper that reports readiness from inside the sandbox, to tell the launcher's output from the command's. */
const SIGNAL_READY = ["/bin/sh", "-c", `echo "${READY}" >&2; exec "$@" 2>&1`, "sh"] as const;

export async function openSandbox(host: SandboxHost): Promise<Sandbox> {
  const problems: string[] = [];
  for (const [name, tryOut] of Object.entries(process.platform === "darwin" ? ON_MACOS : ON_LINUX)) {
    const found = await tryOut(host).catch((thrown) => fail(messageOf(thrown)));
    if (found.ok) return sandboxOf(found.value, host, problems);
    problems.push(`${name}: ${found.error}`);
  }
  return {
    status: { backend: "none", canBlockNetwork: false, problems },
    start: async () => fail(`No sandbox works here, so the command was not run (${problems.join("; ")}).`),
  };
}

async function probe(backend: Backend, { supervisor, env }: SandboxHost): Promise<Result<Backend>> {
  const spec = { rules: [], network: !backend.canBlockNetwork, folder: "/", outputIsFifo: false };
  const [file, ...args] = [...backend.prefix(spec), ...SIGNAL_READY, "/bin/sh", "-c", ":"];
  const ran = await awaitReady(supervisor.spawn(file, args, { cwd: "/", env, stdio: ["ignore", "ignore", "pipe"] }));
  return ran.ok ? ok(backend) : ran;
}

function sandboxOf(backend: Backend, host: SandboxHost, problems: readonly string[]): Sandbox {
  const { name, canBlockNetwork } = backend;
  const ruleBuilder = once(() => new RuleBuilder(host.env, host.home, host.cacheDir));

  async function launch({ argv, folder, confinement, outputIsFifo, spawn }: SandboxRequest) {
    const rules = ruleBuilder().rules(confinement, folder, backend);
    const prefix = backend.prefix({ rules, network: !!confinement.network, folder, outputIsFifo });
    return awaitReady(spawn([...prefix, ...SIGNAL_READY, ...argv], ruleBuilder().environment(rules, backend)));
  }

  return {
    status: { backend: name, canBlockNetwork, problems },
    async start(request) {
      if (!request.confinement.network && !canBlockNetwork) {
        return fail(
          `The ${name} sandbox can't block the network here, so the command was not run. ` +
            "Use a bubblewrap that can, or set sandbox.network to true.",
        );
      }
      for (let tries = 1; ; tries++) {
        const started = await launch(request).catch((thrown) => fail(messageOf(thrown)));
        if (started.ok) return started;
        if (tries === MAX_TRIES || !VANISHED.test(started.error)) {
          return fail(`The ${name} sandbox failed to start, so the command was not run: ${started.error}`);
        }
      }
    },
  };
}

/** Waits for the ready line. Without it the command never ran, and the error is the launcher's output. */
async function awaitReady(launcher: SupervisedProcess): Promise<Result<SupervisedProcess>> {
  const { stderr } = launcher.child;
  let output = "";
  const ready = new Promise<void>((resolve) => {
    if (!stderr) return resolve();
    stderr.setEncoding("utf8").on("error", resolve).on("close", resolve);
    stderr.on("data", (text: string) => {
      output += text;
      if (output.includes(READY)) resolve();
    });
  });
  await within(READY_TIMEOUT_MS, ready);
  stderr?.destroy();
  if (output.includes(READY)) return ok(launcher);
  await launcher.stop();
  const exit = await launcher.exit;
  return fail(oneLine(output, 300) || ("error" in exit ? exit.error.message : `it ended with code ${exit.code}`));
}
