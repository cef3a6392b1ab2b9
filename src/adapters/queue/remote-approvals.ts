import { foldersDown, resolvePath } from "../../domain/paths.js";
import { checkAllowList, STORED_RULE } from "../../domain/permissions/allow-list.js";
import type { AllowList, ApprovalDecision, ApprovalRequest, Approver } from "../../ports/permission.js";

/** Remembers the user's lasting answers to workers. A worker keeps none, since anyone could have sent them. */
export class RemoteApprovals {
  constructor(private readonly allowList: AllowList | undefined) {}

  /** `jobFolder` is the job's working folder, relative to the project. */
  async ask(user: Approver, request: ApprovalRequest, signal: AbortSignal, jobFolder = "."): Promise<ApprovalDecision> {
    const { isAllowed, allowAlways } = await checkAllowList(this.allowList, request, copyRootOf(request, jobFolder));
    const offered = (request.rules ?? []).map((rule) => STORED_RULE + rule);
    const stored = (await this.allowList?.entries()) ?? [];
    const isAllowedByRules = offered.length > 0 && offered.every((entry) => stored.includes(entry));
    if (isAllowed || isAllowedByRules) return { allow: true };

    const decision = await user.ask(request, signal);
    if (!decision.allow) return decision;
    if (decision.always) await allowAlways();
    for (const entry of decision.remember === "rules" ? offered : []) await this.allowList?.add(entry);
    return { allow: true };
  }
}

/** Where the worker has the project. Paths are stored relative to that, so an answer holds in every copy, and here. */
function copyRootOf({ folder }: ApprovalRequest, jobFolder: string): string | undefined {
  return foldersDown("/", folder).findLast((root) => resolvePath(root, jobFolder) === folder);
}
