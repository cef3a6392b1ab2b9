import type { ParsedCommand, SimpleCommand } from "../../ports/command-parser.js";
import type { Access } from "../../ports/permission.js";
import { readOnly } from "./boundary.js";
import { onlyReads, prefixOf, remoteChangeOf } from "./command-effects.js";
import { ASK_MODE, ask, type PermissionDecision, type PolicyContext, READ_ONLY } from "./decision.js";

const ON_ITS_OWN = {
  refusal:
    "a part of this is allowed to run outside the sandbox, with the user's credentials, but the rest is not. " +
    "Run the part that pushes, publishes or signs as a command of its own",
};
const WITH_CREDENTIALS = "so it would run outside the sandbox, with your credentials";
/** These usually come before a push or a signed commit, and run nothing but the hooks that it would run anyway. */
const PREPARES_PUSH = ["add", "commit", "tag"];

/** Whether and how a command runs in the modes that have a sandbox. `allows` says whether rules cover some parts. */
export function decideCommand(
  { command: text, unsandboxed }: Extract<Access, { kind: "command" }>,
  { mode, boundary, sandbox, command }: PolicyContext,
  allows: (parts: readonly SimpleCommand[]) => boolean,
): PermissionDecision {
  const acting = command?.parts.filter((part) => !onlyReads(part)) ?? [];
  const isHarmless = changesNothing(command);
  const rules = command && rulesFor(command, acting);
  const isAllowed = allows(acting);
  const need = acting.map(needForCredentials).find(Boolean);

  if (mode === "read-only" && (unsandboxed || need)) return READ_ONLY;
  // No rule takes an isolated command out of the sandbox, since git can be pointed at any folder and runs its hooks.
  if (need && boundary.isolated) return ask("run unsandboxed", text, `${need}, ${WITH_CREDENTIALS}`, "full");
  if (command && need) {
    // A rule for pushing must not take the rest of a command line out of the sandbox.
    const needing = acting.filter(needForCredentials);
    const isOnlyThat = command.isComplete && acting.every((part) => needing.includes(part) || preparesPush(part));
    if (isOnlyThat && isAllowed && boundary.network) return {};
    if (boundary.network && allows(needing)) return ON_ITS_OWN;
    const offered = isOnlyThat ? rules : rulesFor(command, needing);
    const offer = offered && { rules: offered, allowedBy: { code: "allow_rule", rules: offered } as const };
    return ask("run unsandboxed", text, `${need}, ${WITH_CREDENTIALS}`, "full", offer);
  }
  if (unsandboxed) return ask("run unsandboxed", text, "it would run with all your rights", "full");
  if (boundary.isolated && (!sandbox || sandbox.backend === "none" || sandbox.canIsolate === false)) {
    const more = { remedy: { code: "check_sandbox" } } as const;
    return ask("run unsandboxed", text, "no sandbox here can keep it to its folder", "full", more);
  }
  if (!sandbox || sandbox.backend === "none") {
    const more = { remedy: { code: "check_sandbox" }, rules } as const;
    return isAllowed && mode !== "read-only" ? {} : ask("run unsandboxed", text, "no sandbox works here", "full", more);
  }

  const confinement = mode === "read-only" ? readOnly(boundary) : boundary;
  const canRun = confinement.network !== false || sandbox.canBlockNetwork;
  const grant = {
    confinement: canRun ? confinement : { ...confinement, network: "by-host" as const },
    onlyReads: isHarmless,
  };
  if (isHarmless) return grant;
  if (!canRun)
    return { ...ask("run", text, `${sandbox.backend} can't keep it off the network here`, "full"), ...grant };
  return { ...(mode === "ask" && !isAllowed && ask("run", text, ASK_MODE, "workspace", { rules })), ...grant };
}

export function changesNothing(command: ParsedCommand | undefined): boolean {
  return command?.isComplete === true && command.parts.every(onlyReads);
}

/** Why a part can't do its work in the sandbox, where the user's keys are hidden. */
function needForCredentials(part: SimpleCommand): string | undefined {
  return remoteChangeOf(part) ?? (part.signs ? "it signs with your key" : undefined);
}

function preparesPush({ words: [program, verb = ""] }: SimpleCommand): boolean {
  return program === "git" && PREPARES_PUSH.includes(verb);
}

/** The prefix rules that would allow these parts. Undefined if one of them can have none. */
function rulesFor({ isComplete }: ParsedCommand, acting: readonly SimpleCommand[]): string[] | undefined {
  const isPlain = ({ assignments, writes }: SimpleCommand) => assignments.length + writes.length === 0;
  const prefixes = acting.map((part) => (isPlain(part) ? prefixOf(part) : undefined));
  if (!isComplete || prefixes.length === 0 || prefixes.includes(undefined)) return undefined;
  return [...new Set(prefixes)].map((prefix) => `Bash(${prefix}:*)`);
}
