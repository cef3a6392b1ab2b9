import type { FileSystem } from "../../ports/files.js";
import type { Access, AllowList, ApprovalDecision, Approver, Grant, PermissionMode } from "../../ports/permission.js";
import type { WordRemedy } from "../../ports/remedy.js";
import type { Failure, Result } from "../../ports/result.js";
import type { SandboxPolicy, Shell } from "../../ports/shell.js";
import { once } from "../once.js";
import { displayPath, resolvePath } from "../paths.js";
import { withRemedy } from "../remedy.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";
import { type ApprovalNeed, decide } from "./policy.js";
import type { SecretMask } from "./secret-mask.js";

export interface LimitedApprover extends Approver {
  /** The refusal of a need that is beyond this approver, who is then not asked. */
  refusalOf?(need: ApprovalNeed): ApprovalDecision | undefined;
}

export interface GateConfig {
  readonly files: FileSystem;
  readonly shell: Shell;
  readonly approver: LimitedApprover;
  readonly allowList?: AllowList;
  readonly mask: SecretMask;
  /** Who asks: `lead`, or a teammate's name. */
  readonly asker: string;
  readonly folder: string;
  readonly project: string;
  /** What `~` stands for. */
  readonly home?: string;
  /** Its paths may still hold links. */
  readonly boundary: SandboxPolicy;
  /** Makes the file tools ask before reading anything that the boundary doesn't list. */
  readonly restrictReads?: boolean;
  readonly wordRemedy: WordRemedy;
  /** Tells the user. */
  warn(text: string): void;
}

/** A call that could not have worked, as opposed to one that was refused. */
type InvalidCall = Failure & { readonly isInvalid: true };

const PERMISSIONS: Record<PermissionMode, string> = {
  "read-only": "read-only. You can't change files, and commands run in a sandbox that can't either.",
  ask: "the user approves each change and command. Commands run in a sandbox that writes only the project.",
  workspace: "you may change the project. Commands run in a sandbox that writes only the project and temp folders.",
  full: "unrestricted, with no sandbox.",
};
const PLANNING = "read-only while planning. Explore, then answer with a plan; it must be approved before any change.";

/** Looks up "always allow". A path is stored relative to the project, so that it holds in a teammate's copy too. */
export async function checkAllowList(
  list: AllowList | undefined,
  need: Omit<ApprovalNeed, "unaskedIn">,
  project?: string,
) {
  const { action, subject } = need;
  const isPath = action === "read" || action === "write";
  const entry = `${action}: ${isPath && project !== undefined ? displayPath(subject, project) : subject}`;
  return { isAllowed: (await list?.entries())?.includes(entry) === true, allowAlways: () => list?.add(entry) };
}

/** Every tool call, hook and check passes here, whoever makes it. */
export class Gate {
  #mode: PermissionMode;
  #planning = false;
  readonly #reasonsReported = new Set<string>();
  readonly #boundary = once(() => this.#realBoundary());

  constructor(
    mode: PermissionMode,
    private readonly config: GateConfig,
  ) {
    this.#mode = mode;
  }

  get mode(): PermissionMode {
    return this.#mode;
  }

  /** While this is set, the gate is `read-only`, whatever its mode. */
  get planning(): boolean {
    return this.#planning;
  }

  get modeInForce(): PermissionMode {
    return this.#planning ? "read-only" : this.#mode;
  }

  /** The one way to change what the gate allows. It holds from the next call. */
  update({ mode = this.#mode, planning = this.#planning }: Partial<Pick<Gate, "mode" | "planning">>): void {
    this.#mode = mode;
    this.#planning = planning;
  }

  describePermissions(): string {
    const isOffline = !this.config.boundary.network && this.modeInForce !== "full";
    return (this.planning ? PLANNING : PERMISSIONS[this.mode]) + (isOffline ? " The network is off." : "");
  }

  /** Judges an access, asking the user if need be. A failure is the reason, worded for the model. */
  async permit(access: Access, signal: AbortSignal): Promise<Result<Grant> | InvalidCall> {
    const path = await this.realPathOf(access);
    if (!path.ok) return { ...path, isInvalid: true };
    const mode = this.modeInForce;
    const isFree = mode === "full" || access.kind === "none";
    const boundary = isFree ? this.config.boundary : await this.#boundary();
    const sandbox = !isFree && access.kind === "command" ? await this.config.shell.sandbox() : undefined;
    const decision = decide(access, {
      mode,
      boundary,
      sandbox,
      path: path.value,
      restrictReads: this.config.restrictReads,
    });
    if ("refusal" in decision) return fail(`Refused: ${decision.refusal}.`);
    if (decision.question) {
      const approved = await this.#ask(decision.question, access, path.value, signal);
      if (!approved.ok) return approved;
    }
    return ok({ path: path.value, confinement: decision.confinement });
  }

  /** The path that an access names, with links followed; the working folder if it names none. */
  async realPathOf(access: Access): Promise<Result<string>> {
    const { folder, home, files } = this.config;
    if (!("path" in access)) return ok(folder);
    const expanded = home === undefined ? access.path : access.path.replace(/^~(?=\/|$)/, () => home);
    const real = await files.realPath(resolvePath(folder, expanded));
    return real.ok ? real : fail(`Can't use ${access.path}: ${real.error.message}.`);
  }

  async #ask(
    question: ApprovalNeed,
    access: Access,
    path: string,
    signal: AbortSignal,
  ): Promise<Result<void> | InvalidCall> {
    const { approver, allowList, asker, folder, project, mask, wordRemedy } = this.config;
    const { unaskedIn, remedy, ...given } = mask.applyDeep(question);
    const asked = { ...given, reason: withRemedy({ message: given.reason, remedy }, wordRemedy).message };
    const { isAllowed, allowAlways } = await checkAllowList(allowList, asked, project);
    if (isAllowed) return ok();

    const preview = access.kind === "write" ? await access.preview?.(path) : undefined;
    const hunks = preview?.ok ? mask.applyDeep(preview.value) : undefined;
    // A change that can't work isn't worth a question. Outside the project the reason is withheld: it may quote the file.
    if (preview && !preview.ok && unaskedIn !== "full") return { ...preview, isInvalid: true };
    const answer =
      approver.refusalOf?.({ ...asked, unaskedIn }) ?? (await approver.ask({ asker, ...asked, folder, hunks }, signal));
    if (!answer.allow) {
      if (!answer.unattended) return fail(`The user refused this${answer.reason ? `: ${answer.reason}` : "."}`);
      const need = `"${asked.action} ${oneLine(asked.subject, 200)}" needs approval, as ${asked.reason}`;
      const refusal =
        `Refused: ${need}, and there is nobody to ask. ${wordRemedy({ code: "widen_mode", mode: unaskedIn })}`.trim();
      // The model may well not pass this on, and the user would take the work for done.
      if (!this.#reasonsReported.has(asked.reason)) this.config.warn(refusal);
      this.#reasonsReported.add(asked.reason);
      return fail(refusal);
    }
    const now = await this.realPathOf(access);
    if (!now.ok || now.value !== path) return fail("Refused: the path was relinked while the user was being asked.");
    if (answer.always) await allowAlways();
    return ok();
  }

  async #realBoundary(): Promise<SandboxPolicy> {
    const { boundary, files } = this.config;
    const real = (paths: readonly string[]) =>
      Promise.all(
        paths.map(async (path) => {
          const resolved = await files.realPath(path);
          return resolved.ok ? resolved.value : path;
        }),
      );
    const [writable, readable, hidden] = await Promise.all([
      real(boundary.writable),
      real(boundary.readable),
      real(boundary.hidden),
    ]);
    // A path that the user opened outright is no longer hidden, and one that is writable need not be listed as readable.
    return {
      writable,
      readable: readable.filter((path) => !writable.includes(path)),
      hidden: hidden.filter((path) => !readable.includes(path) && !writable.includes(path)),
      network: boundary.network,
    };
  }
}
