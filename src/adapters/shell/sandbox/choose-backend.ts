import { once } from "../../../domain/once.js";
import { fail, messageOf, ok } from "../../../domain/result.js";
import type { Result } from "../../../ports/result.js";
import type { CommandOwner, SandboxStatus } from "../../../ports/shell.js";
import { findProgram } from "../../base/process/find-program.js";
import type { Argv, Backend, SandboxHost } from "./backend.js";
import { bubblewrap } from "./bubblewrap.js";
import { CommandServer } from "./command-server.js";
import { landlock } from "./landlock.js";
import { findUnshare } from "./namespaces.js";
import { OwnerSandboxes } from "./owner-sandboxes.js";
import { plainLandlock } from "./plain-landlock.js";
import { RuleBuilder } from "./rule-builder.js";
import { seatbelt } from "./seatbelt.js";

export interface ChosenBackend {
  readonly status: SandboxStatus;
  /** Throws if no backend works. */
  sandboxesFor(owner: CommandOwner, scratch: string, interpreter: Argv): OwnerSandboxes;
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
    const backend = landlock();
    if (!backend.ok) return backend;
    const [probed, unshare] = await Promise.all([probe(backend.value, host), findUnshare(host)]);
    const forTasks = unshare && landlock({ unshare });
    return probed.ok && forTasks?.ok ? ok({ ...probed.value, forTasks: forTasks.value }) : probed;
  },
  async "landlock without seccomp"(host) {
    const backend = await plainLandlock();
    return backend.ok ? probe(backend.value, host) : backend;
  },
};
const ON_MACOS: Candidates = {
  async "sandbox-exec"(host) {
    const program = findProgram("sandbox-exec", host.env, host.project);
    return program ? probe(seatbelt(program), host) : fail("it is not on PATH");
  },
};

export async function chooseBackend(host: SandboxHost): Promise<ChosenBackend> {
  const problems: string[] = [];
  const ruleBuilder = once(() => new RuleBuilder(host));
  for (const [name, tryOut] of Object.entries(process.platform === "darwin" ? ON_MACOS : ON_LINUX)) {
    const found = await tryOut(host).catch((thrown) => fail(messageOf(thrown)));
    if (!found.ok) {
      problems.push(`${name}: ${found.error}`);
      continue;
    }
    const backend = found.value;
    const { hasOwnNetwork, hasOwnTemp = false } = backend.forTasks ?? backend;
    const isolatesTasks = hasOwnNetwork && hasOwnTemp;
    return {
      status: {
        backend: backend.name,
        canBlockNetwork: backend.canBlockNetwork,
        canIsolate: backend.canIsolate,
        isolatesTasks,
        gaps: backend.gaps,
        problems,
      },
      sandboxesFor: (owner, scratch, interpreter) =>
        new OwnerSandboxes({ host, backend, owner, scratch, interpreter }, ruleBuilder()),
    };
  }
  return {
    status: { backend: "none", canBlockNetwork: false, canIsolate: false, problems },
    sandboxesFor() {
      throw new Error(`No sandbox works here, so the command was not run (${problems.join("; ")}).`);
    },
  };
}

async function probe(backend: Backend, { supervisor, env }: SandboxHost): Promise<Result<Backend>> {
  const spec = { rules: [], network: !backend.canBlockNetwork, closedPorts: [] };
  const server = await CommandServer.start(supervisor, backend, spec, ["/bin/sh", "-c", "--"], env);
  if (server.ok) void server.value.close();
  return server.ok ? ok(backend) : server;
}
