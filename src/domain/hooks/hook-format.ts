import type { JsonObject } from "../../ports/message.js";
import type { HookEvent, HookSettings } from "../../ports/settings.js";
import { describeEnd, type FinishedCommand, succeeded } from "../tools/command-results.js";

/** What happened, in the fields of our own format. */
export interface HookFacts {
  readonly event: HookEvent;
  readonly agent: string;
  readonly folder: string;
  readonly sessionId: string;
  readonly source?: "startup" | "resume";
  readonly prompt?: string;
  readonly tool?: string;
  readonly partOf?: string;
  readonly input?: JsonObject;
  readonly output?: string;
  readonly isError?: boolean;
  readonly answer?: string;
  /** How often the hooks have sent the model back in this run. */
  readonly objections?: number;
  readonly reason?: "approval" | "question" | "finished";
  readonly message?: string;
}

export interface HookPlace {
  readonly agent: string;
  readonly folder: string;
  readonly project: string;
}

/** What a hook that ran has to say. */
export interface HookVerdict {
  /** Why the call, the prompt or the answer won't do. */
  readonly objection?: string;
  /** Why the user must be asked about the call. */
  readonly question?: string;
  /** What the call must run with, in place of its input. */
  readonly input?: JsonObject;
  /** Why the run must end. */
  readonly halt?: string;
  /** For the model. */
  readonly context?: string;
  /** For the user. */
  readonly warning?: string;
}

/** How a hook is called, and how its answer is read. */
export interface HookFormat {
  appliesTo(hook: HookSettings, facts: HookFacts): boolean;
  invocation(hook: HookSettings, facts: HookFacts, project: string): { command: string; stdin: string };
  verdict(hook: HookSettings, facts: HookFacts, finished: FinishedCommand): HookVerdict;
}

/** The events at which a hook's plain output is meant for the model. */
export function addsContext(event: HookEvent): boolean {
  return event === "sessionStart" || event === "promptSubmit";
}

export function hookFailure({ command }: HookSettings, event: HookEvent, cause: string): string {
  return `The ${event} hook \`${command}\` failed:\n${cause}`;
}

/** Any failure is an objection. */
export const OWN_FORMAT: HookFormat = {
  appliesTo: ({ tools }, { tool, partOf }) =>
    tool === undefined || (tools?.some((name) => name === tool || name === partOf) ?? true),
  invocation: ({ command }, facts) => ({ command, stdin: JSON.stringify(facts) }),
  verdict(hook, { event }, finished) {
    if (!succeeded(finished)) return { objection: hookFailure(hook, event, describeEnd(finished)) };
    return addsContext(event) ? { context: finished.output.trim() } : {};
  },
};
