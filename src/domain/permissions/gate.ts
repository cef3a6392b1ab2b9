import type { FileSystem } from "../../ports/files.js";
import type { Access, AllowList, Approver, Grant, PermissionMode } from "../../ports/permission.js";
import type { Failure, Result } from "../../ports/result.js";
import type { SandboxPolicy, Shell } from "../../ports/shell.js";
import { once } from "../once.js";
import { displayPath, resolvePath } from "../paths.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";
import { type Question, rule } from "./policy.js";
import type { SecretMask } from "./secret-mask.js";

export interface GateParts {
  readonly files: FileSystem;
  readonly shell: Shell;
  readonly approver: Approver;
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
  /** Tells the user. */
  warn(text: string): void;
}

/** Nobody refused the call: it could not have worked. */
type InvalidCall = Failure & { readonly isInvalid: true };

const RIGHTS: Record<PermissionMode, string> = {
  "read-only": "read-only. You can't change files, and commands run in a sandbox that can't either.",
  ask: "the user approves each change and command. Commands run in a sandbox that writes only the project.",
  workspace: "you may change the project. Commands run in a sandbox that writes only the project and temp folders.",
  full: "unrestricted, with no sandbox.",
};
const PLANNING = "read-only while planning. Explore, then answer with a plan; it must be approved before any change.";

/** What "always allow" stores. A path is kept relative to the project, so that it holds in a teammate's copy too. */
export function allowEntry({ action, subject }: Pick<Question, "action" | "subject">, project?: string): string {
  const isPath = action === "read" || action === "write";
  return `${action}: ${isPath && project !== undefined ? displayPath(subject, project) : subject}`;
}

/** Every tool call, hook and check passes here, whoever makes it. */
export class Gate {
  /** Holds the gate to `read-only` until a plan is approved. */
  planning = false;
  readonly #reasonsReported = new Set<string>();
  readonly #boundary = once(() => this.#realBoundary());

  constructor(
    public mode: PermissionMode,
    private readonly parts: GateParts,
  ) {}

  get modeInForce(): PermissionMode {
    return this.planning ? "read-only" : this.mode;
  }

  describeRights(): string {
    const isOffline = !this.parts.boundary.network && this.modeInForce !== "full";
    return (this.planning ? PLANNING : RIGHTS[this.mode]) + (isOffline ? " The network is off." : "");
  }

  /** Judges an access, asking the user if need be. A failure is the reason, worded for the model. */
  async permit(access: Access, signal: AbortSignal): Promise<Result<Grant> | InvalidCall> {
    const path = await this.realPathOf(access);
    if (!path.ok) return { ...path, isInvalid: true };
    const mode = this.modeInForce;
    const isFree = mode === "full" || access.kind === "none";
    const boundary = isFree ? this.parts.boundary : await this.#boundary();
    const sandbox = !isFree && access.kind === "command" ? await this.parts.shell.sandbox() : undefined;
    const ruling = rule(access, { mode, boundary, sandbox, path: path.value, restrictReads: this.parts.restrictReads });
    if ("refusal" in ruling) return fail(`Refused: ${ruling.refusal}.`);
    if (ruling.question) {
      const approved = await this.#ask(ruling.question, access, path.value, signal);
      if (!approved.ok) return approved;
    }
    return ok({ path: path.value, confinement: ruling.confinement });
  }

  /** The path that an access names, with links followed; the working folder if it names none. */
  async realPathOf(access: Access): Promise<Result<string>> {
    const { folder, home, files } = this.parts;
    if (!("path" in access)) return ok(folder);
    const expanded = home === undefined ? access.path : access.path.replace(/^~(?=\/|$)/, () => home);
    const real = await files.realPath(resolvePath(folder, expanded));
    return real.ok ? real : fail(`Can't use ${access.path}: ${real.error.message}.`);
  }

  async #ask(
    question: Question,
    access: Access,
    path: string,
    signal: AbortSignal,
  ): Promise<Result<void> | InvalidCall> {
    const { approver, allowList, asker, folder, project, mask } = this.parts;
    const { unaskedIn, ...asked } = mask.applyDeep(question);
    const entry = allowEntry(asked, project);
    if ((await allowList?.entries())?.includes(entry)) return ok();

    const preview = access.kind === "write" ? await access.preview?.(path) : undefined;
    const hunks = preview?.ok ? mask.applyDeep(preview.value) : undefined;
    // A change that can't work isn't worth a question. Outside the project the reason is withheld: it may quote the file.
    if (preview && !preview.ok && unaskedIn !== "full") return { ...preview, isInvalid: true };
    const decision = await approver.ask({ asker, ...asked, folder, hunks }, signal);
    if (!decision.allow) {
      if (!decision.unattended) return fail(`The user refused this${decision.reason ? `: ${decision.reason}` : "."}`);
      const need = `"${asked.action} ${oneLine(asked.subject, 200)}" needs approval, as ${asked.reason}`;
      const refusal = `Refused: ${need}, and there is nobody to ask. --permissions ${unaskedIn} allows it.`;
      // The model may well not pass this on, and the user would take the work for done.
      if (!this.#reasonsReported.has(asked.reason)) this.parts.warn(refusal);
      this.#reasonsReported.add(asked.reason);
      return fail(refusal);
    }
    const now = await this.realPathOf(access);
    if (!now.ok || now.value !== path) return fail("Refused: the path was relinked while the user was being asked.");
    if (decision.always) await allowList?.add(entry);
    return ok();
  }

  async #realBoundary(): Promise<SandboxPolicy> {
    const { boundary, files } = this.parts;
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
