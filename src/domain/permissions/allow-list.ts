import type { AllowList } from "../../ports/permission.js";
import { displayPath } from "../paths.js";
import type { ApprovalNeed } from "./decision.js";

/** How a stored rule begins in the allow list. */
export const STORED_RULE = "rule: ";

/** The rules that the user has had stored. */
export async function storedRules(list: AllowList | undefined): Promise<string[]> {
  const entries = (await list?.entries()) ?? [];
  return entries.flatMap((entry) => (entry.startsWith(STORED_RULE) ? entry.slice(STORED_RULE.length) : []));
}

/** Looks up "always allow". A path is stored relative to the project, so that it holds in a teammate's copy too. */
export async function checkAllowList(
  list: AllowList | undefined,
  need: Pick<ApprovalNeed, "action" | "subject">,
  project?: string,
) {
  const { action, subject } = need;
  const isPath = action === "read" || action === "write";
  const entry = `${action}: ${isPath && project !== undefined ? displayPath(subject, project) : subject}`;
  return { isAllowed: (await list?.entries())?.includes(entry) === true, allowAlways: () => list?.add(entry) };
}
