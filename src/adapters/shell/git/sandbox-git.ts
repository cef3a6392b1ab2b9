import { join } from "node:path";
import type { Environment } from "../../../ports/io.js";
import type { Result } from "../../../ports/result.js";
import type { CommandOwner, SandboxPolicy } from "../../../ports/shell.js";
import { withoutRoot } from "../../base/files/real-path.js";
import type { RunningProgram } from "../../base/process/supervisor.js";
import type { SandboxHost } from "../sandbox/backend.js";
import { accessAt, type Rule } from "../sandbox/rules.js";
import { GitWatch, type Start } from "./git-watch.js";
import { hideFromDiffs } from "./hidden-history.js";
import { ProjectRemotes } from "./project-remotes.js";
import { SshRelay } from "./ssh-relay.js";

/** What git needs from one agent's sandboxes, which may come and go: the guard, and the relay for fetches. */
export class SandboxGit {
  /** One for each set of projects, since an earlier sandbox's jobs may still be running. */
  readonly #watches = new Map<string, GitWatch>();
  /** The rules of the latest sandbox for each of those sets. */
  readonly #rules = new Map<string, readonly Rule[]>();
  #remotes: ProjectRemotes | undefined;
  #relay: SshRelay | undefined;

  constructor(
    private readonly host: SandboxHost,
    private readonly owner: CommandOwner,
    private readonly scratch: string,
  ) {}

  /**
   * Call as a sandbox starts. Returns what to add to its environment. With the network closed, so is the relay.
   * An isolated agent has none, since it would fetch with the keys of this process's user.
   */
  environment(policy: SandboxPolicy, folder: string): Environment {
    const { network, isolated } = policy;
    const { host, owner, scratch } = this;
    this.#remotes ??= new ProjectRemotes(host.project ?? folder);
    if (network && !isolated) {
      this.#relay ??= new SshRelay({ host, owner, remotes: this.#remotes, folder: scratch });
    } else {
      this.#relay?.close();
      this.#relay = undefined;
    }
    return { ...this.#relay?.environment, ...hideFromDiffs(policy, host, scratch) };
  }

  /** The watch through which the commands of a sandbox with these rules must start. `viewRoot` leads to its files. */
  watchFor(rules: readonly Rule[], viewRoot = ""): GitWatch {
    const projects = rules.flatMap(({ path, access, origin }) =>
      origin === "asked" && access === "write" ? viewRoot + path : [],
    );
    const key = JSON.stringify(projects);
    this.#rules.set(key, rules);
    const mayWrite = (path: string) => accessAt(this.#rules.get(key) ?? [], withoutRoot(path, viewRoot)) === "write";
    const options = { projects, keepDir: join(this.host.cacheDir, "rejected"), mayWrite, viewRoot };
    const watch =
      this.#watches.get(key) ?? new GitWatch(options, (text) => this.owner.warn(text.replaceAll(`${viewRoot}/`, "/")));
    this.#watches.set(key, watch);
    return watch;
  }

  /** Starts a command outside the sandbox. */
  unconfined(start: Start): Promise<Result<RunningProgram>> {
    return [...this.#watches.values()].reduce<Start>((inner, watch) => () => watch.unconfined(inner), start)();
  }

  /** Call once the sandboxes have ended. */
  async close(): Promise<void> {
    this.#relay?.close();
    for (const watch of this.#watches.values()) await watch.check();
  }
}
