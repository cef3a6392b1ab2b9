import type { TaskJob, TaskOutcome } from "../../../ports/executor.js";
import type { TeamReport } from "../../../ports/team.js";
import type { Span } from "../../../ports/tracer.js";
import { errorOf } from "../../tracing/gen-ai.js";
import type { SpanOutcome, SpanPlan, Tracing } from "../../tracing/tracing.js";
import { statusOf, type TaskState } from "./team-state.js";

/** The spans of one run of a team: its own, and under that one for each task and each check. */
export class TeamSpans {
  #team: Span | undefined;
  readonly #tasks = new Map<TaskState, Span | undefined>();

  constructor(
    private readonly tracing: Tracing,
    private readonly name: string,
  ) {}

  team(work: () => Promise<TeamReport>): Promise<TeamReport> {
    return this.tracing.span(
      () => teamSpan(this.name),
      (span) => {
        this.#team = span;
        return work();
      },
    );
  }

  task(task: TaskState, work: () => Promise<void>): Promise<void> {
    return this.tracing.span(
      () => taskSpan(this.name, task),
      (span) => {
        this.#tasks.set(task, span);
        return work();
      },
    );
  }

  /** One check may judge many tasks, so it belongs to the team, and not to the task that happened to start it. */
  check(command: string, work: (span?: Span) => Promise<TaskOutcome>): Promise<TaskOutcome> {
    const traced = () => this.tracing.span(() => checkSpan(this.name, command), work);
    return this.#team ? this.#team.within(traced) : traced();
  }

  traceparentOf(task: TaskState): string | undefined {
    return this.#tasks.get(task)?.traceparent;
  }
}

/** A team's own name is random, so it isn't in the span's name, by which backends group spans. */
function teamSpan(team: string): SpanPlan<TeamReport> {
  return {
    name: "invoke_workflow team",
    attributes: { "gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": "team", "indusagi.team": team },
    outcome: ({ status, reason }) => ({
      error: status === "completed" ? undefined : { type: status, message: reason },
    }),
  };
}

function taskSpan(team: string, task: TaskState): SpanPlan<void> {
  return {
    name: "task",
    attributes: { "indusagi.team": team, "indusagi.task.index": task.index },
    content: () => ({ "indusagi.task.title": task.title }),
    outcome: () => ({
      attributes: { "indusagi.task.status": statusOf(task), "indusagi.task.attempts": task.attempts },
      error: task.stage.kind === "failed" ? { type: "task_failed", message: task.stage.reason } : undefined,
    }),
  };
}

function checkSpan(team: string, command: string): SpanPlan<TaskOutcome> {
  return {
    name: "check",
    attributes: { "indusagi.team": team },
    content: () => ({ "indusagi.check.command": command }),
    outcome: jobOutcome,
  };
}

/** A worker's part of a task or a check, in the lead's trace. */
export function jobSpan({ team, id, traceparent }: TaskJob): SpanPlan<TaskOutcome> {
  const attributes = { "indusagi.team": team, "indusagi.job.id": id };
  return { name: "job", kind: "consumer", attributes, traceparent, outcome: jobOutcome };
}

function jobOutcome({ error, passed }: TaskOutcome): SpanOutcome {
  if (error) return { error: errorOf(error) };
  return passed === false ? { error: { type: "check_failed" } } : {};
}
