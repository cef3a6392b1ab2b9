import type { Access, AllowList, ApprovalDecision, Approver } from "../../ports/permission.js";
import type { WordRemedy } from "../../ports/remedy.js";
import type { Failure, Result } from "../../ports/result.js";
import { withRemedy } from "../remedy.js";
import { fail, ok } from "../result.js";
import { oneLine } from "../text/clip.js";
import { checkAllowList, STORED_RULE } from "./allow-list.js";
import type { ApprovalNeed } from "./decision.js";
import type { SecretMask } from "./secret-mask.js";

export interface LimitedApprover extends Approver {
  /** The refusal of a need that is beyond this approver, who is then not asked. */
  refusalOf?(need: ApprovalNeed): ApprovalDecision | undefined;
}

export interface ConsentConfig {
  readonly approver: LimitedApprover;
  readonly allowList?: AllowList;
  readonly mask: SecretMask;
  /** Who asks: `lead`, or a teammate's name. */
  readonly asker: string;
  readonly folder: string;
  readonly project: string;
  readonly wordRemedy: WordRemedy;
}

/** A call that could not have worked, as opposed to one that was refused. */
export type InvalidCall = Failure & { readonly isInvalid: true };

/** Asks the user for the gate, and remembers what they allow. */
export class Consent {
  /** Whether the user has allowed all edits for the rest of the conversation. */
  allowsEdits = false;

  constructor(
    private readonly config: ConsentConfig,
    private readonly realPathOf: (access: Access) => Promise<Result<string>>,
    private readonly warnOnce: (topic: string, text: string) => void,
  ) {}

  /** Asks for this agent and its teammates, unless the user has allowed all edits and this is one. */
  readonly approver: Approver = {
    ask: async (request, signal) => {
      if (request.offersAllEdits && this.allowsEdits) return { allow: true };
      const answer = await this.config.approver.ask(request, signal);
      if (request.offersAllEdits && answer.allow && answer.remember === "edits") this.allowsEdits = true;
      return answer;
    },
  };

  /** Puts a question to the user, unless they always allow this. `path` is the real path that was judged. */
  async ask(
    question: ApprovalNeed,
    access: Access,
    path: string,
    signal: AbortSignal,
  ): Promise<Result<void> | InvalidCall> {
    const { approver, allowList, asker, folder, project, mask, wordRemedy } = this.config;
    const { unaskedIn, remedy, allowedBy, ...given } = mask.applyDeep(question);
    const asked = { ...given, reason: withRemedy({ message: given.reason, remedy }, wordRemedy).message };
    const { isAllowed, allowAlways } = await checkAllowList(allowList, asked, project);
    if (isAllowed) return ok();

    const preview = access.kind === "write" ? await access.preview?.(path) : undefined;
    const hunks = preview?.ok ? mask.applyDeep(preview.value) : undefined;
    // A change that can't work isn't worth a question. Outside the project the reason is withheld: it may quote the file.
    if (preview && !preview.ok && unaskedIn !== "full") return { ...preview, isInvalid: true };
    const answer =
      approver.refusalOf?.({ ...asked, unaskedIn }) ??
      (await this.approver.ask({ asker, ...asked, folder, hunks }, signal));
    if (!answer.allow) {
      if (!answer.unattended) return fail(`The user refused this${answer.reason ? `: ${answer.reason}` : "."}`);
      const need = `"${asked.action} ${oneLine(asked.subject, 200)}" needs approval, as ${asked.reason}`;
      const refusal = `Refused: ${need}, and there is nobody to ask. ${allowedBy ? wordRemedy(allowedBy) : ""}`.trim();
      // The model may well not pass this on, and the user would take the work for done.
      this.warnOnce(asked.action === "connect" ? asked.subject : asked.reason, refusal);
      return fail(refusal);
    }
    const now = await this.realPathOf(access);
    if (!now.ok || now.value !== path) return fail("Refused: the path was relinked while the user was being asked.");
    if (answer.always) await allowAlways();
    if (answer.remember === "rules") for (const rule of asked.rules ?? []) await allowList?.add(STORED_RULE + rule);
    return ok();
  }
}
