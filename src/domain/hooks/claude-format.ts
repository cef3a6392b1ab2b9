import type { JsonObject } from "../../ports/message.js";
import { isObject, parseObject } from "../json.js";
import { shellQuoted } from "../text/shell-quote.js";
import { claudeToolNames } from "../tools/claude-names.js";
import { describeEnd, succeeded } from "../tools/command-results.js";
import { claudeInput, inputFromClaude, NOTIFICATION_TYPES } from "./claude-input.js";
import { addsContext, type HookFacts, type HookFormat, type HookVerdict, hookFailure } from "./hook-format.js";

const BLOCKING_EXIT_CODE = 2;
/** A command's two streams reach us as one, so its errors are held back and printed after this line. */
const STDERR_MARK = "--- hook stderr ---";

/** Only exit code 2 or a JSON decision objects. Any other failure is a warning. */
export const CLAUDE_FORMAT: HookFormat = {
  appliesTo({ matcher }, facts) {
    const { event, agent, isError, tool, source, reason } = facts;
    // Claude Code has other events for a failed call, and for the end of a subagent's turn.
    if (isError || (event === "turnEnd" && agent !== "lead")) return false;
    const subject = source ?? (reason && NOTIFICATION_TYPES[reason]);
    const names = tool === undefined ? subject && [subject] : claudeToolNames(tool);
    return !names || names.some((name) => isMatch(matcher, name));
  },

  invocation: ({ command }, facts, project) => ({
    command: [
      `export CLAUDE_PROJECT_DIR=${shellQuoted(project)}`,
      `{ hook_errors=$(eval ${shellQuoted(command)} 2>&1 >&3 3>&-); hook_code=$?; } 3>&1`,
      `printf '\\n%s\\n%s' ${shellQuoted(STDERR_MARK)} "$hook_errors"`,
      "exit $hook_code",
    ].join("\n"),
    stdin: JSON.stringify(claudeInput(facts)),
  }),

  verdict(hook, facts, finished) {
    const [stdout = "", stderr = ""] = finished.output.split(STDERR_MARK).map((text) => text.trim());
    const objection = (reason: string) => `The ${facts.event} hook \`${hook.command}\` objects:\n${reason}`;
    if (finished.ending === "exited" && finished.code === BLOCKING_EXIT_CODE) {
      return { objection: objection(stderr || stdout) };
    }
    if (!succeeded(finished)) {
      return { warning: hookFailure(hook, facts.event, describeEnd({ ...finished, output: stderr || stdout })) };
    }
    const reply = parseObject(stdout);
    if (reply) return verdictIn(reply, facts, objection);
    return addsContext(facts.event) ? { context: stdout } : {};
  },
};

/** A list of names must match one exactly. Anything else is a regular expression, and throws if it is a bad one. */
export function isMatch(matcher: string | undefined, name: string): boolean {
  if (!matcher || matcher === "*") return true;
  if (/^[\w\s|,-]+$/.test(matcher)) return matcher.split(/[\s|,]+/).includes(name);
  return new RegExp(matcher).test(name);
}

/** A hook's `allow` is not taken: what may run unasked is for the gate to say. */
function verdictIn(reply: JsonObject, facts: HookFacts, objection: (reason: string) => string): HookVerdict {
  const specific = isObject(reply.hookSpecificOutput) ? reply.hookSpecificOutput : {};
  const decision = specific.permissionDecision ?? reply.decision;
  const reason = textIn(specific.permissionDecisionReason) ?? textIn(reply.reason) ?? "It gave no reason.";
  const { updatedInput } = specific;
  const { event } = facts;
  return {
    objection: decision === "deny" || decision === "block" ? objection(reason) : undefined,
    question: decision === "ask" ? reason : undefined,
    input: event === "beforeTool" && isObject(updatedInput) ? inputFromClaude(facts, updatedInput) : undefined,
    halt: reply.continue === false ? (textIn(reply.stopReason) ?? `a ${event} hook ended the run.`) : undefined,
    context: textIn(specific.additionalContext),
    warning: textIn(reply.systemMessage),
  };
}

function textIn(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}
