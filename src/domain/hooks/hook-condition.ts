import type { CommandParser } from "../../ports/command-parser.js";
import type { Gate } from "../permissions/gate.js";
import { type RulePlace, ruleAgainst, ruleBookOf, rulePerhapsAgainst } from "../permissions/rule-book.js";
import type { CheckedCall } from "../run/run-hook.js";

/** Whether a call fits the rule in a hook's `if`. A hook may be a guard, so whatever can't be judged counts as fitting. */
export async function meetsCondition(
  rule: string,
  { name, access }: CheckedCall,
  place: RulePlace,
  gate: Gate,
  parser?: CommandParser,
): Promise<boolean> {
  const path = await gate.realPathOf(access);
  const command = access.kind === "command" ? await parser?.parse(access.command, place.folder) : undefined;
  const { deny: rules } = ruleBookOf({ deny: [rule] }, [place]);
  if (!path.ok || rules.length === 0 || (access.kind === "command" && !command?.isComplete)) return true;
  const subject = { access, tool: name, command, place, paths: [path.value] };
  return (ruleAgainst(rules, subject) ?? rulePerhapsAgainst(rules, subject)) !== undefined;
}
