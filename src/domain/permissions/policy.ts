import { type Access, PERMISSION_MODES, type PermissionMode } from "../../ports/permission.js";
import { isInside } from "../paths.js";
import { oneLine } from "../text/clip.js";
import { zoneOf } from "./boundary.js";
import { changesNothing, decideCommand } from "./command-policy.js";
import { ASK_MODE, ask, type PermissionDecision, type PolicyContext, READ_ONLY } from "./decision.js";
import { hostOf, NO_RULES, type RuleSubject, ruleAgainst, ruleFor, rulePerhapsAgainst } from "./rule-book.js";
import { matchesHost, type Rule } from "./rule-syntax.js";

/** Git's own data, our settings and the rules that we read decide what later runs outside the sandbox. */
const GUARDED = /\/\.(git|indusagi)(\/|$)|\/\.claude\/settings(\.local)?\.json$/i;
const MAX_QUOTED_CHARS = 300;

export function narrower(a: PermissionMode, b: PermissionMode): PermissionMode {
  return PERMISSION_MODES.indexOf(a) < PERMISSION_MODES.indexOf(b) ? a : b;
}

/** The whole permission policy, as a pure function. Deny and ask rules hold in every mode. */
export function decide(access: Access, context: PolicyContext): PermissionDecision {
  const { rules = NO_RULES, tool, command, path, aliases = [], place = { folder: path, project: path } } = context;
  const subject: RuleSubject = { access, tool, command, place, paths: [...aliases, path] };
  const denied = ruleAgainst(rules.deny, subject);
  if (denied) return { refusal: `the rule ${denied.text} denies it. Don't work around that` };

  const decision = decideByMode(subject, context);
  if ("refusal" in decision) return decision;
  const asking = ruleAgainst(rules.ask, subject);
  const doubtful = rulePerhapsAgainst([...rules.deny, ...rules.ask], subject);
  if (!asking && !doubtful) return decision;
  const reason = asking ? `the rule ${asking.text} says to ask` : `the rule ${doubtful?.text} may apply to it`;
  const { action, subject: shown } = decision.question ?? describe(access, context, decision.confinement !== undefined);
  const unaskedIn = decision.question?.unaskedIn ?? context.mode;
  return { ...decision, question: { action, subject: shown, reason, unaskedIn } };
}

function describe(access: Access, { path, tool = "" }: PolicyContext, isConfined: boolean) {
  switch (access.kind) {
    case "read":
    case "write":
      return { action: access.kind, subject: path } as const;
    case "command":
      return { action: isConfined ? "run" : "run unsandboxed", subject: access.command } as const;
    case "network":
      return { action: "fetch", subject: access.url } as const;
    case "host":
      return { action: "connect", subject: access.host } as const;
    default:
      return { action: "call", subject: access.kind === "opaque" ? access.summary : tool } as const;
  }
}

function decideByMode(subject: RuleSubject, context: PolicyContext): PermissionDecision {
  const { access, command } = subject;
  const { allow } = context.rules ?? NO_RULES;
  const allowedBy = ruleFor(allow, subject);
  if (access.kind === "network" && !context.boundary.network) return { refusal: "sandbox.network is false" };
  if (access.kind === "none") return {};
  if (context.mode === "full") return access.kind === "command" && changesNothing(command) ? { onlyReads: true } : {};
  switch (access.kind) {
    case "read":
      return decideRead(context, allowedBy);
    case "write":
      return decideWrite(context, allowedBy);
    case "command":
      return decideCommand(
        access,
        context,
        (parts) => ruleFor(allow, { ...subject, command: command && { ...command, parts } }) !== undefined,
      );
    case "host": {
      if (context.mode === "read-only") return READ_ONLY;
      if (!context.boundary.network) return { refusal: "sandbox.network is false" };
      const reason = `the command \`${oneLine(access.command, MAX_QUOTED_CHARS)}\` wants to reach it`;
      return allowedBy ? {} : decideHost(access.host, reason, context);
    }
    case "network": {
      if (access.isPrivate) return ask("fetch", access.url, "it is a private address", "full");
      const reason = `the model made up the query or path of ${oneLine(access.url, MAX_QUOTED_CHARS)}`;
      return access.carriesOwnText && !allowedBy ? decideHost(hostOf(access) ?? "", reason, context) : {};
    }
    case "opaque":
      return decideOpaque(access, context, allowedBy);
  }
}

/** A rule without a path reaches no further than the mode does, and no rule opens a credential store. */
function decideRead({ path, boundary, restrictReads }: PolicyContext, allowedBy?: Rule): PermissionDecision {
  const isListed = [...boundary.writable, ...boundary.readable].some((root) => isInside(path, root));
  if ((restrictReads || boundary.isolated) && !isListed && !namesPaths(allowedBy))
    return { ...ask("read", path, "it is outside the folder", "full"), confinement: boundary };
  // Under /proc lie the environments of processes, ours included.
  const isPrivate = zoneOf(path, boundary) === "hidden" || isInside(path, "/proc");
  return { ...(isPrivate && ask("read", path, "it may hold credentials", "full")), confinement: boundary };
}

function decideWrite({ mode, path, boundary }: PolicyContext, allowedBy?: Rule): PermissionDecision {
  if (mode === "read-only") return READ_ONLY;
  const zone = zoneOf(path, boundary);
  const isOpened = zone === "readable" && namesPaths(allowedBy);
  if (zone !== "writable" && !isOpened) return ask("write", path, "it is outside the project", "full");
  const rootLength = Math.max(0, ...boundary.writable.map((root) => (isInside(path, root) ? root.length : 0)));
  if (GUARDED.test(path.slice(rootLength))) return ask("write", path, "it controls what runs unsandboxed", "full");
  if (mode !== "ask" || allowedBy) return {};
  return ask("write", path, ASK_MODE, "workspace", { offersAllEdits: true });
}

function namesPaths(rule: Rule | undefined): boolean {
  return rule !== undefined && rule.kind !== "tool" && rule.pattern !== undefined;
}

function decideHost(host: string, reason: string, { boundary, hosts = [] }: PolicyContext): PermissionDecision {
  if (boundary.network === true || hosts.some((pattern) => matchesHost(pattern, host))) return {};
  return ask("connect", host, reason, "full", { allowedBy: { code: "allow_host", host } });
}

function decideOpaque(
  { summary, readOnly, destructive }: Extract<Access, { kind: "opaque" }>,
  { mode, tool }: PolicyContext,
  allowedBy?: Rule,
): PermissionDecision {
  if (mode === "read-only" && !readOnly) return READ_ONLY;
  if (allowedBy) return {};
  const rules = tool === undefined ? undefined : [tool];
  if (!destructive) return mode === "ask" ? ask("call", summary, ASK_MODE, "workspace", { rules }) : {};
  const offer = rules && { rules, allowedBy: { code: "allow_rule", rules } as const };
  return ask("call", summary, "the tool is marked as destructive", "full", offer);
}
