import { fail, messageOf, ok } from "../../../domain/result.js";
import type { Environment } from "../../../ports/io.js";
import type { Result } from "../../../ports/result.js";
import type { SandboxPolicy, SandboxStatus } from "../../../ports/shell.js";
import { findProgram } from "../../base/process/find-program.js";
import type { ProcessSupervisor, SupervisedProcess } from "../../base/process/supervisor.js";
import type { Argv, Backend } from "./backend.js";
import { bubblewrap } from "./bubblewrap.js";
import { landlock } from "./landlock.js";
import { ANNOUNCE, awaitAnnouncement } from "./launch.js";
import { Policy } from "./policy.js";
import { seatbelt } from "./seatbelt.js";

interface Host {
  readonly supervisor: ProcessSupervisor;
  readonly env: Environment;
  readonly home: string;
  readonly project?: string;
  readonly cacheDir: string;
}

interface ConfinedStart {
  readonly argv: Argv;
  readonly folder: string;
  readonly confinement: SandboxPolicy;
  readonly outputIsFifo: boolean;
  /** Must leave standard error as a pipe that nobody else reads. */
  spawn(argv: Argv, extraEnv: Environment): SupervisedProcess;
}

export interface Sandbox {
  readonly status: SandboxStatus;
  start(request: ConfinedStart): Promise<Result<SupervisedProcess>>;
}

type Candidates = Readonly<Record<string, (host: Host) => Promise<Result<Backend>>>>;

/** Best first. */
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

/** A path can vanish between our look and the launcher's. The command hasn't run then, so trying again is safe. */
const VANISHED = /No such file or directory/;
const ATTEMPTS = 8;

export async function openSandbox(host: Host): Promise<Sandbox> {
  const problems: string[] = [];
  for (const [name, tryOut] of Object.entries(process.platform === "darwin" ? ON_MACOS : ON_LINUX)) {
    const found = await tryOut(host).catch((thrown) => fail(messageOf(thrown)));
    if (found.ok) return sandboxOf(found.value, host, problems);
    problems.push(`${name}: ${found.error}`);
  }
  return {
    status: { backend: "none", canBlockNetwork: false, protectsGit: false, problems },
    start: async () => fail(`No sandbox works here, so the command was not run (${problems.join("; ")}).`),
  };
}

async function probe(backend: Backend, { supervisor, env }: Host): Promise<Result<Backend>> {
  const [file, ...args] = backend.prefix({
    rules: [],
    network: !backend.canBlockNetwork,
    folder: "/",
    outputIsFifo: false,
  });
  const argv = [...args, ...ANNOUNCE, "/bin/sh", "-c", ":"];
  const ran = await awaitAnnouncement(
    supervisor.spawn(file, argv, { cwd: "/", env, stdio: ["ignore", "ignore", "pipe"] }),
  );
  return ran.ok ? ok(backend) : ran;
}

function sandboxOf(backend: Backend, host: Host, problems: readonly string[]): Sandbox {
  const { name, canBlockNetwork, protectsGit } = backend;
  let policy: Policy | undefined;

  async function launch({ argv, folder, confinement, outputIsFifo, spawn }: ConfinedStart) {
    policy ??= new Policy(host.env, host.home, host.cacheDir);
    const rules = policy.rules(confinement, folder, backend);
    const prefix = backend.prefix({ rules, network: confinement.network, folder, outputIsFifo });
    return awaitAnnouncement(spawn([...prefix, ...ANNOUNCE, ...argv], policy.environment(rules, backend)));
  }

  return {
    status: { backend: name, canBlockNetwork, protectsGit, problems },
    async start(request) {
      if (!request.confinement.network && !canBlockNetwork) {
        return fail(
          `The ${name} sandbox can't block the network here, so the command was not run. ` +
            "Use a bubblewrap that can, or set sandbox.network to true.",
        );
      }
      for (let attempt = 1; ; attempt++) {
        const started = await launch(request).catch((thrown) => fail(messageOf(thrown)));
        if (started.ok) return started;
        if (attempt === ATTEMPTS || !VANISHED.test(started.error)) {
          return fail(`The ${name} sandbox failed to start, so the command was not run: ${started.error}`);
        }
      }
    },
  };
}
