import type { CommandParser } from "../../ports/command-parser.js";
import type { JsonObject } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import type { HookEvent, HookSettings, Settings } from "../../ports/settings.js";
import type { Conversation } from "../conversation/conversation.js";
import { resolvePath } from "../paths.js";
import type { Gate } from "../permissions/gate.js";
import type { RulePlace } from "../permissions/rule-book.js";
import type { SecretMask } from "../permissions/secret-mask.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";
import type { CheckedCall, RunHook } from "../run/run-hook.js";
import { oneLine } from "../text/clip.js";
import type { Commands } from "../tools/commands.js";
import { CLAUDE_FORMAT } from "./claude-format.js";
import { meetsCondition } from "./hook-condition.js";
import {
  type HookFacts,
  type HookFormat,
  type HookPlace,
  type HookVerdict,
  hookFailure,
  OWN_FORMAT,
} from "./hook-format.js";

const DEFAULT_TIMEOUT_SECS = 60;
const MAX_END_OBJECTIONS = 3;
const MAX_NOTICE_CHARS = 200;

/** What all the hooks of one event have to say. The first objection ends the round. */
interface Outcome extends Pick<HookVerdict, "objection" | "question" | "context" | "input"> {
  /** The objection is that a hook wasn't allowed to run. */
  readonly wasRefused?: boolean;
}

export function formatOf({ format }: HookSettings): HookFormat {
  return format === "claude" ? CLAUDE_FORMAT : OWN_FORMAT;
}

export function timeoutMsOf({ timeoutSecs = DEFAULT_TIMEOUT_SECS }: HookSettings): number {
  return timeoutSecs * 1000;
}

/** Runs the user's hooks, permitted and sandboxed like any command. */
export function commandHooks(
  settings: NonNullable<Settings["hooks"]>,
  place: HookPlace & RulePlace,
  { gate, commands }: { readonly gate: Gate; readonly commands: Commands },
  mask: SecretMask,
  parser?: CommandParser,
): RunHook {
  const { agent, folder, project } = place;
  const started = new WeakSet<Conversation>();
  /** What hooks said before a call, by the call's input, until there is a result to add it to. */
  const heldContext = new WeakMap<JsonObject, string>();

  async function runHook(hook: HookSettings, facts: HookFacts, run: Run): Promise<Result<HookVerdict>> {
    const format = formatOf(hook);
    const grant = await gate.permit({ kind: "command", command: hook.command }, run.signal);
    if (!grant.ok) return grant;
    const { confinement, onlyReads } = grant.value;
    const start = hook.cwd === undefined ? undefined : resolvePath(project, hook.cwd);
    const invocation = format.invocation(hook, facts, start ?? project);
    const spec = { ...invocation, folder: start ?? folder, timeoutMs: timeoutMsOf(hook), confinement };
    const changed = onlyReads ? undefined : await run.changing({ command: run.masked(hook.command) });
    const finished = run.haltedBy ? fail(run.haltedBy.message) : await commands.runToEnd(spec, run.signal);
    await changed?.();
    return finished.ok ? ok(format.verdict(hook, facts, finished.value)) : finished;
  }

  async function runAll(event: HookEvent, payload: Partial<HookFacts>, run: Run, call?: CheckedCall): Promise<Outcome> {
    let outcome: Outcome = {};
    for (const hook of settings[event] ?? []) {
      const input = outcome.input ?? payload.input;
      const facts: HookFacts = { event, agent, folder, sessionId: run.state.id, ...payload, input };
      if (!formatOf(hook).appliesTo(hook, facts)) continue;
      if (hook.if && !(call && (await meetsCondition(hook.if, call, place, gate, parser)))) continue;
      const ran = await runHook(hook, mask.applyDeep(facts), run);
      const verdict = ran.ok ? ran.value : notRun(hook, event, ran.error);
      const { objection, question, halt, context, warning } = verdict;
      if (warning) await warn(warning, run);
      if (halt) run.halt({ kind: "tool_failed", message: halt });
      outcome = {
        question: outcome.question ?? question,
        context: joined(outcome.context, context),
        input: verdict.input ?? outcome.input,
      };
      if (objection || halt) return { ...outcome, objection: objection ?? halt, wasRefused: !ran.ok };
    }
    return outcome;
  }

  async function contextAtStart(run: Run): Promise<string | undefined> {
    if (started.has(run.conversation)) return undefined;
    const source = run.state.messages.length > 0 ? "resume" : "startup";
    const { objection, context } = await runAll("sessionStart", { source }, run);
    if (objection) await warn(objection, run);
    return context;
  }

  /** Gives the refusal, if the user makes one. */
  async function askAbout(subject: string, question: string, run: Run): Promise<string | undefined> {
    const need = { action: "call", subject, reason: `a hook asks: ${question}`, unaskedIn: "full" } as const;
    const answer = await gate.ask(need, { kind: "opaque", summary: subject, readOnly: false }, folder, run.signal);
    return answer.ok ? undefined : answer.error;
  }

  return {
    async beforePrompt(prompt, run, isAside) {
      if (agent !== "lead") return ok(undefined);
      const { objection, context } = await runAll("promptSubmit", { prompt }, run);
      if (objection) return fail({ kind: "tool_failed", message: `the prompt was not sent. ${objection}` });
      if (isAside) return ok(undefined);
      const opening = await contextAtStart(run);
      started.add(run.conversation);
      return ok(joined(opening, context));
    },
    async beforeTool(call, run) {
      const { name: tool, partOf, input: given } = call;
      const outcome = await runAll("beforeTool", { tool, partOf, input: given }, run, call);
      const { objection, question, context, input = given } = outcome;
      if (objection) return `Not run. ${objection}`;
      const written = JSON.stringify(input);
      const refusal = question === undefined ? undefined : await askAbout(`${tool} ${written}`, question, run);
      if (refusal !== undefined) return refusal;
      if (outcome.input && written !== JSON.stringify(mask.applyDeep(given))) {
        const note = `A hook changed the input of ${tool} to ${written}`;
        await warn(mask.apply(note), run);
        return { input, note: context ? `${note}\n\n${context}` : note };
      }
      if (context) heldContext.set(given, context);
      return undefined;
    },
    async afterTool(call, { output, isError = false }, run) {
      const { name: tool, partOf, input } = call;
      const { objection, context } = await runAll("afterTool", { tool, partOf, input, output, isError }, run, call);
      if (objection) await warn(objection, run);
      return joined(heldContext.get(input), context, objection);
    },
    async beforeSettle(answer, objections, run) {
      const { objection, wasRefused } = await runAll("turnEnd", { answer, objections }, run);
      if (!objection) return ok(undefined);
      // The model can't fix a hook that wasn't allowed to run.
      if (wasRefused || objections >= MAX_END_OBJECTIONS) return fail({ kind: "tool_failed", message: objection });
      await warn(objection, run);
      return ok(`${objection}\nFix the cause.`);
    },
  };
}

/** A hook that can't run counts as failed. Of Claude Code's, only one that guards a call objects for that. */
function notRun(hook: HookSettings, event: HookEvent, cause: string): HookVerdict {
  const text = hookFailure(hook, event, cause);
  return hook.format === "claude" && event !== "beforeTool" ? { warning: text } : { objection: text };
}

/** The user also hears of what goes to the model, or its next step would seem to have no reason. */
async function warn(text: string, run: Run): Promise<void> {
  if (!run.haltedBy) await run.warn(oneLine(text, MAX_NOTICE_CHARS));
}

function joined(...texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join("\n\n") || undefined;
}
