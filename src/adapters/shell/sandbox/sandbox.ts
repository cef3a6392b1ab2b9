import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ok } from "../../../domain/result.js";
import type { Environment } from "../../../ports/io.js";
import type { Result } from "../../../ports/result.js";
import type { CommandOwner, CommandSpec, SandboxPolicy } from "../../../ports/shell.js";
import { PRIVATE_FILE } from "../../base/files/private-files.js";
import type { RunningProgram } from "../../base/process/supervisor.js";
import { ProxiedNetwork, portsLeadingOut } from "../network/proxied-network.js";
import type { TaskTemp } from "../task-temp.js";
import { variablesIn } from "../workspace-variables.js";
import type { Argv, Backend, SandboxHost, SandboxSpec } from "./backend.js";
import { CommandServer } from "./command-server.js";
import { isAllowList } from "./rules.js";
import { sharedTempIn } from "./temp-rules.js";

export type ConfinedCommand = CommandSpec & { readonly confinement: SandboxPolicy; readonly temp?: TaskTemp };

export interface SandboxDeps {
  readonly host: SandboxHost;
  readonly backend: Backend;
  readonly owner: CommandOwner;
  readonly scratch: string;
  readonly interpreter: Argv;
}

interface SandboxOptions extends Pick<SandboxSpec, "rules" | "network">, Pick<CommandSpec, "workspace"> {
  /** What to add to the environment. */
  readonly env: Environment;
  /** Set for a task or an isolated agent: the only ports of the user's that it reaches. Its own servers aren't offered to the user. */
  readonly taskPorts?: readonly number[];
}

/** While commands run, the sandbox looks for changes: often at first, and then less so. */
const FIRST_WATCH_MS = 100;
const SLOWEST_WATCH_MS = 1000;

/** One running sandbox: its shell, its network, and the commands in it. */
export class Sandbox {
  readonly #running = new Set<RunningProgram>();
  /** Only bash gives a fork its own process group, and a fork lacks the start-up file or options that a new bash would get. */
  readonly #canInline: boolean;
  #watcher: NodeJS.Timeout | undefined;

  static async start(deps: SandboxDeps, options: SandboxOptions): Promise<Result<Sandbox>> {
    const { host, backend, owner, scratch, interpreter } = deps;
    const { rules, network: reach, taskPorts, workspace } = options;
    const env = { ...host.env, ...options.env };
    const proxyOptions = { env, outerEnv: host.outerEnv ?? env, owner, taskPorts, isIsolated: isAllowList(rules) };
    const network = reach === "by-host" ? await ProxiedNetwork.open(proxyOptions, backend.hasOwnNetwork) : undefined;
    const inside = variablesIn(workspace, { ...env, ...network?.environment });
    const closedPorts = network?.closedPorts ?? [];
    const spec = {
      rules,
      network: reach,
      scratch,
      closedPorts,
      view: workspace?.view,
      ...limitsOnSharing(deps, options, network),
    };
    const server = await CommandServer.start(host.supervisor, backend, spec, interpreter, inside);
    if (!server.ok) {
      network?.close();
      return server;
    }
    network?.attach(server.value);
    return ok(new Sandbox(deps, server.value, network));
  }

  private constructor(
    deps: SandboxDeps,
    private readonly server: CommandServer,
    private readonly network: ProxiedNetwork | undefined,
  ) {
    const customisesBash = Object.keys(deps.host.env).some((name) => /^(BASH|SHELLOPTS$)/.test(name));
    this.#canInline = deps.interpreter[0].endsWith("/bash") && !customisesBash;
  }

  get isUp(): boolean {
    return this.server.isUp;
  }

  /** False if a new sandbox would serve better, and no job would be left behind in this one. */
  get isWorthKeeping(): boolean {
    return this.isUp && (this.#running.size > 0 || !this.server.isOutdated());
  }

  async run(spec: ConfinedCommand, output: string): Promise<Result<RunningProgram>> {
    const { command, folder, stdin, onlyReads } = spec;
    if (!onlyReads) await this.network?.prepare();
    const inline = onlyReads === true && this.#canInline;
    const input = stdin === undefined ? "/dev/null" : `${output}.input`;
    if (stdin !== undefined) writeFileSync(input, stdin, { flag: "wx", mode: PRIVATE_FILE });
    const started = await this.server.run({
      command,
      folder,
      input,
      output,
      inline,
    });
    const removeInput = () => stdin === undefined || rmSync(input, { force: true });
    if (!started.ok) {
      removeInput();
      return started;
    }
    const program = started.value;
    this.#running.add(program);
    void program.exit.then(removeInput);
    void program.gone.then(() => this.#running.delete(program));
    if (!onlyReads) this.#watchAfter(FIRST_WATCH_MS);
    return started;
  }

  async closeWhenIdle(): Promise<void> {
    await Promise.all([...this.#running].map(({ gone }) => gone));
    await this.close();
  }

  async close(): Promise<void> {
    clearTimeout(this.#watcher);
    this.network?.close();
    await this.server.close();
  }

  /** Polls for servers with backoff, and once more after the last command has ended. */
  #watchAfter(delayMs: number): void {
    clearTimeout(this.#watcher);
    this.#watcher = setTimeout(() => {
      if (this.#running.size > 0 && this.isUp) this.#watchAfter(Math.min(delayMs * 1.5, SLOWEST_WATCH_MS));
      void this.network?.refresh();
    }, delayMs).unref();
  }
}

/** What keeps a task from others' servers and temp files, where its sandbox can't have its own. */
function limitsOnSharing(
  { host, backend }: SandboxDeps,
  { rules, network, taskPorts }: SandboxOptions,
  proxied: ProxiedNetwork | undefined,
): Pick<SandboxSpec, "openPorts" | "tempClaims"> {
  if (!taskPorts) return {};
  const sharesLoopback = network === true || !backend.hasOwnNetwork;
  const waysOut = proxied ? [proxied.port] : portsLeadingOut(host.env);
  const tempClaims = { folders: sharedTempIn(rules), lockFile: join(host.cacheDir, "temp-claims") };
  return {
    ...(sharesLoopback && { openPorts: [...taskPorts, ...waysOut] }),
    ...(!backend.hasOwnTemp && { tempClaims }),
  };
}
