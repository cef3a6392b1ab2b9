import type { CommandParser, DependencyHosts, ParsedCommand } from "../../ports/command-parser.js";
import type { FileSystem } from "../../ports/files.js";
import type { Access, Approver, Grant, PermissionMode, PermissionRules } from "../../ports/permission.js";
import type { Result } from "../../ports/result.js";
import type { SandboxPolicy, SandboxStatus, Shell } from "../../ports/shell.js";
import type { Unsaved } from "../../ports/undo.js";
import { once } from "../once.js";
import { displayPath, resolvePath, withHome } from "../paths.js";
import { fail, ok } from "../result.js";
import { someOf } from "../text/amounts.js";
import { AgentRules } from "./agent-rules.js";
import { storedRules } from "./allow-list.js";
import { destroyedBy, overwrittenBy, sendsData } from "./command-effects.js";
import { Consent, type ConsentConfig, type InvalidCall } from "./consent.js";
import type { ApprovalNeed, PermissionDecision, PolicyContext } from "./decision.js";
import { describePermissions } from "./describe-permissions.js";
import { mayWriteUnseen } from "./locked-paths.js";
import { decide } from "./policy.js";
import { realPathsOf } from "./ruled-paths.js";

export interface GateConfig extends ConsentConfig {
  readonly files: FileSystem;
  readonly shell: Shell;
  readonly parser?: CommandParser;
  readonly dependencyHosts?: DependencyHosts;
  /** The project of which `project` is a copy. Rules cover both. */
  readonly copyOf?: string;
  /** What `~` stands for. */
  readonly home?: string;
  /** Its paths may still hold links. */
  readonly boundary: SandboxPolicy;
  readonly rules?: PermissionRules;
  readonly hosts?: readonly string[];
  /** Makes the file tools ask before reading anything that the boundary doesn't list. */
  readonly restrictReads?: boolean;
  /** Tells the user. */
  warn(text: string): void;
}

interface RiskOfLoss {
  /** Set if the call may plainly destroy something for good. */
  readonly question?: ApprovalNeed;
  /** The files that it could overwrite with nobody having been asked. */
  readonly exposed?: readonly string[];
}

/** Every tool call, hook and check passes here, whoever makes it. */
export class Gate {
  #mode: PermissionMode;
  #planning = false;
  readonly #reported = new Set<string>();
  readonly #rules: AgentRules;
  readonly #consent: Consent;
  readonly #boundary = once(() => this.#realBoundary());

  constructor(
    mode: PermissionMode,
    private readonly config: GateConfig,
  ) {
    this.#mode = mode;
    this.#rules = new AgentRules(config);
    this.#consent = new Consent(config, this.realPathOf.bind(this), this.#warnOnce.bind(this));
  }

  get mode(): PermissionMode {
    return this.#mode;
  }

  /** While this is set, the gate is `read-only`, whatever its mode. */
  get planning(): boolean {
    return this.#planning;
  }

  /** Whether the user has allowed all edits for the rest of the conversation. */
  get allowsEdits(): boolean {
    return this.#consent.allowsEdits;
  }

  get modeInForce(): PermissionMode {
    return this.#planning ? "read-only" : this.#mode;
  }

  get #isIsolated(): boolean {
    return this.config.boundary.isolated === true && this.modeInForce !== "full";
  }

  /** The one way to change what the gate allows. It holds from the next call. */
  update(changes: Partial<Pick<Gate, "mode" | "planning" | "allowsEdits">>): void {
    this.#mode = changes.mode ?? this.#mode;
    this.#planning = changes.planning ?? this.#planning;
    this.#consent.allowsEdits = changes.allowsEdits ?? this.#consent.allowsEdits;
  }

  /** Asks for this agent and its teammates. */
  get approver(): Approver {
    return this.#consent.approver;
  }

  describePermissions(): string {
    return describePermissions(this.modeInForce, this.planning, this.config.boundary);
  }

  /** Puts a question that the policy doesn't raise. `path` is the real path that was judged. */
  ask(question: ApprovalNeed, access: Access, path: string, signal: AbortSignal): Promise<Result<void> | InvalidCall> {
    return this.#consent.ask(question, access, path, signal);
  }

  /** Judges an access, asking the user if need be. A failure is the reason, worded for the model. */
  async permit(access: Access, signal: AbortSignal, tool?: string): Promise<Result<Grant> | InvalidCall> {
    const path = await this.realPathOf(access);
    if (!path.ok) return { ...path, isInvalid: true };
    const decision = await this.#decide(access, await this.#contextOf(access, path.value, tool));
    if ("refusal" in decision) return fail(`Refused: ${decision.refusal}.`);
    if (decision.question) {
      const approved = await this.#consent.ask(decision.question, access, path.value, signal);
      if (!approved.ok) return approved;
    }
    const reachesManyFiles = tool === "search_files" || (access.kind === "command" && decision.confinement);
    const confinement = reachesManyFiles ? await this.#rules.narrowed(decision.confinement) : decision.confinement;
    return ok({ path: path.value, confinement, onlyReads: decision.onlyReads });
  }

  /** Judges what the agent does by itself, which nobody is asked about. In every mode, it may only read. */
  async permitUnasked(access: Access): Promise<Result<Grant>> {
    const path = await this.realPathOf(access);
    if (!path.ok) return path;
    const decision = decide(access, await this.#contextOf(access, path.value, undefined, "read-only"));
    if ("refusal" in decision) return fail(decision.refusal);
    if (decision.question) return fail(decision.question.reason);
    const confinement = access.kind === "command" ? await this.#rules.narrowed(decision.confinement) : undefined;
    return ok({ path: path.value, confinement });
  }

  /** For an isolated agent, the limits of a command that would otherwise run free, and that nobody can be asked about. */
  async isolation(): Promise<SandboxPolicy | undefined> {
    return this.#isIsolated ? this.#rules.narrowed(await this.#boundary()) : undefined;
  }

  /** Whether a host may be reached with no question. */
  async opensHost(host: string): Promise<boolean> {
    const access = { kind: "host", host, command: "" } as const;
    const decision = decide(access, await this.#contextOf(access, this.config.folder));
    return !("refusal" in decision) && !decision.question;
  }

  /** Whether a `Read` rule denies a file that the access shows. */
  async deniesReading(access: Access): Promise<boolean> {
    const deny = this.#rules.book.deny.filter(({ kind }) => kind === "read");
    if (deny.length === 0) return false;
    const path = await this.realPathOf(access);
    if (!path.ok) return true;
    const context = await this.#contextOf(access, path.value, undefined, "full");
    return "refusal" in decide(access, { ...context, rules: { allow: [], ask: [], deny } });
  }

  /** Judges a permitted call against what undo couldn't save. */
  async riskOfLoss(access: Access, { paths, linked = [], exposed = [], failure }: Unsaved): Promise<RiskOfLoss> {
    const { parser, folder, project } = this.config;
    const isCommand = access.kind === "command";
    const [action, subject] = isCommand ? (["run", access.command] as const) : (["call", summaryOf(access)] as const);
    const question = (reason: string) => ({ action, subject, reason, unaskedIn: "full" as const });
    if (failure) return { question: question(`undo can't save the project (${failure})`) };
    if (!isCommand || !parser || paths.length + linked.length === 0 || this.modeInForce === "full") return {};
    const [command, place] = [await parser.parse(access.command, folder), { folder, project }];
    const lost = [...destroyedBy(command, place, paths), ...overwrittenBy(command, place, linked)];
    const named = new Set(lost);
    const isUnwatched = this.modeInForce === "workspace" && mayWriteUnseen(command);
    const risk = { exposed: isUnwatched ? exposed.filter((path) => !named.has(path)) : [] };
    if (lost.length === 0) return risk;
    const names = someOf(lost.map((path) => displayPath(path, project)));
    return { ...risk, question: question(`it may delete or overwrite ${names}, of which undo can't keep a copy`) };
  }

  /** The path that an access names, with links followed; the working folder if it names none. */
  async realPathOf(access: Access): Promise<Result<string>> {
    if (!("path" in access)) return ok(this.config.folder);
    const real = await this.config.files.realPath(this.#absolute(access.path));
    return real.ok ? real : fail(`Can't use ${access.path}: ${real.error.message}.`);
  }

  #absolute(path: string): string {
    const { folder, home } = this.config;
    return resolvePath(folder, withHome(path, home));
  }

  async #contextOf(access: Access, path: string, tool?: string, mode = this.modeInForce): Promise<PolicyContext> {
    const { config } = this;
    const { book: rules, areLimiting: isRuled } = this.#rules;
    const isFree = mode === "full" || access.kind === "none";
    const [boundary, sandbox, command, aliases] = await Promise.all([
      isFree ? config.boundary : this.#boundary(),
      !isFree && access.kind === "command" ? this.#sandbox() : undefined,
      "command" in access ? config.parser?.parse(access.command, config.folder) : undefined,
      "path" in access && isRuled ? this.#rules.aliasesOf(this.#absolute(access.path), path) : undefined,
    ]);
    const { restrictReads, hosts } = config;
    const settings = { mode, boundary, rules, hosts, restrictReads, place: config };
    return { ...settings, path, aliases, tool, sandbox, command };
  }

  /** What would lift a question is looked up only once there is one, since it costs a read or a process. */
  async #decide(access: Access, context: PolicyContext): Promise<PermissionDecision> {
    const first = decide(access, context);
    if ("refusal" in first || !first.question) return first;
    const rules = this.#rules.alsoAllowing(await storedRules(this.config.allowList));
    const isNeeded = access.kind === "host" && (await this.#servesDependencies(access.host, context.command));
    return decide(access, { ...context, rules, ...(isNeeded && { hosts: [access.host] }) });
  }

  async #servesDependencies(host: string, command: ParsedCommand | undefined): Promise<boolean> {
    const { dependencyHosts, folder } = this.config;
    return (
      command !== undefined && !sendsData(command) && (await dependencyHosts?.isNeeded(host, command, folder)) === true
    );
  }

  async #sandbox(): Promise<SandboxStatus> {
    const status = await this.config.shell.sandbox();
    const { backend, gaps = [] } = status;
    if (gaps.length > 0)
      this.#warnOnce(backend, `On this machine, the ${backend} sandbox can't stop ${gaps.join("; ")}.`);
    return status;
  }

  #warnOnce(topic: string, text: string): void {
    if (!this.#reported.has(topic)) this.config.warn(text);
    this.#reported.add(topic);
  }

  async #realBoundary(): Promise<SandboxPolicy> {
    const { boundary, files } = this.config;
    const real = (paths: readonly string[]) => realPathsOf(files, paths);
    const [writable, readable, hidden] = await Promise.all([
      real(boundary.writable),
      real(boundary.readable),
      real(boundary.hidden),
    ]);
    // A path that the user opened outright is no longer hidden, and one that is writable need not be listed as readable.
    return {
      ...boundary,
      writable,
      readable: readable.filter((path) => !writable.includes(path)),
      hidden: hidden.filter((path) => !readable.includes(path) && !writable.includes(path)),
    };
  }
}

function summaryOf(access: Access): string {
  return access.kind === "opaque" ? access.summary : access.kind;
}
