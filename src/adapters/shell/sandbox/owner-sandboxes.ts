import { fail, ok } from "../../../domain/result.js";
import { SerialQueue } from "../../../domain/serial-queue.js";
import type { Result } from "../../../ports/result.js";
import type { RunningProgram } from "../../base/process/supervisor.js";
import type { GitWatch, Start } from "../git/git-watch.js";
import { SandboxGit } from "../git/sandbox-git.js";
import { USUAL_PORTS } from "../network/usual-ports.js";
import { PathStamps } from "./path-stamps.js";
import type { RuleBuilder } from "./rule-builder.js";
import { type ConfinedCommand, Sandbox, type SandboxDeps } from "./sandbox.js";

/** A path can vanish between our check and the launcher's. No command has run then, so a retry is safe. */
const VANISHED = /No such file or directory|\bENOENT\b/;
const MAX_TRIES = 8;

interface Current {
  readonly sandbox: Sandbox;
  readonly watch: GitWatch;
  /** The policy and the paths that its rules were made from. */
  readonly key: string;
  readonly stamps: PathStamps;
}

/**
 * One agent's sandbox, started at its first command. Rules are fixed when a sandbox starts, so a new one takes over when
 * the policy changes, or a path with a rule appears or is replaced. The old one lives on until its last job ends.
 */
export class OwnerSandboxes {
  readonly #starts = new SerialQueue();
  readonly #open = new Set<Sandbox>();
  readonly #git: SandboxGit;
  #current: Current | undefined;

  constructor(
    private readonly deps: SandboxDeps,
    private readonly ruleBuilder: RuleBuilder,
  ) {
    this.#git = new SandboxGit(deps.host, deps.owner, deps.scratch);
  }

  /** `output` is the path of a FIFO in the scratch folder. */
  start(command: ConfinedCommand, output: string): Promise<Result<RunningProgram>> {
    return this.#starts.run(async () => {
      const current = await this.#sandboxFor(command);
      if (!current.ok) return current;
      const { sandbox, watch } = current.value;
      return watch.confined(() => sandbox.run(command, output));
    });
  }

  /** Starts a command that runs free while the sandbox's jobs may live on. */
  startOutside(start: Start): Promise<Result<RunningProgram>> {
    return this.#git.unconfined(start);
  }

  close(): Promise<void> {
    return this.#starts.run(async () => {
      await Promise.all([...this.#open].map((sandbox) => sandbox.close()));
      await this.#git.close();
    });
  }

  async #sandboxFor({ confinement, folder, temp, workspace }: ConfinedCommand): Promise<Result<Current>> {
    const { host, scratch } = this.deps;
    const task = temp && { temp, ports: host.taskPorts ?? (confinement.isolated ? [] : USUAL_PORTS) };
    const backend = (task && this.deps.backend.forTasks) ?? this.deps.backend;
    if (confinement.isolated && !backend.canIsolate) {
      return fail(`The ${backend.name} sandbox can't keep a command to its folder here, so it was not run.`);
    }
    if (!confinement.network && !backend.canBlockNetwork) {
      return fail(
        `The ${backend.name} sandbox can't block the network here, so the command was not run. ` +
          "Use a bubblewrap that can, or set sandbox.network to true.",
      );
    }
    const policy = this.ruleBuilder.completed(confinement, scratch, backend);
    const key = JSON.stringify([policy, folder, temp?.path, workspace]);
    const mounted = workspace?.view && workspace.root;
    const current = this.#current;
    if (current?.key === key && current.sandbox.isWorthKeeping && current.stamps.areUnchanged()) {
      return ok(current);
    }
    this.#current = undefined;
    void current?.sandbox.closeWhenIdle().then(() => this.#open.delete(current.sandbox));

    for (let tries = 1; ; tries++) {
      const { rules, watched, env: added } = this.ruleBuilder.build({ policy, folder, backend, task, mounted });
      const stamps = new PathStamps(watched, workspace?.view?.root);
      const env = { ...added, ...temp?.environment, ...this.#git.environment(policy, folder) };
      const options = { rules, network: policy.network, env, workspace, taskPorts: task?.ports };
      const started = await Sandbox.start({ ...this.deps, backend }, options);
      if (started.ok) {
        this.#open.add(started.value);
        const watch = this.#git.watchFor(rules, workspace?.view?.root);
        this.#current = { sandbox: started.value, watch, key, stamps };
        return ok(this.#current);
      }
      if (tries === MAX_TRIES || !VANISHED.test(started.error)) {
        return fail(`The ${backend.name} sandbox failed to start, so the command was not run: ${started.error}`);
      }
    }
  }
}
