import type { WordRemedy } from "../../ports/remedy.js";

/** Remedies for a program that embeds the agent, in the names of its options. */
export const libraryRemedy: WordRemedy = (remedy) => {
  switch (remedy.code) {
    case "raise_step_limit":
      return "Raise maxIterations, or ask for less.";
    case "raise_output_limit":
      return "Raise maxTokens, or ask for less.";
    case "raise_cost_cap":
      return "Raise maxCost, or resume with a new one.";
    case "lower_effort":
      return "Lower the effort, or ask for less.";
    case "free_storage":
      return "Submit again once the store takes writes.";
    case "allow_host":
      return `List ${remedy.host} in settings.sandbox.hosts, or give an approver.`;
    case "allow_rule":
      return `List ${remedy.rules.join(" and ")} in settings.permissions.allow, or give an approver.`;
    case "widen_mode":
      return `The mode "${remedy.mode}" allows it, and so can an approver.`;
    case "sign_in":
      return remedy.variables.length > 0 ? `Set ${remedy.variables.join(" or ")}` : "";
    case "resume_team":
      return "run the same plan again";
    default:
      return "";
  }
};

/** For an agent that was given a `budget`, and so has no `maxCost`. */
export const sharedBudgetRemedy: WordRemedy = (remedy) =>
  remedy.code === "raise_cost_cap" ? "Resume with a new budget." : libraryRemedy(remedy);
