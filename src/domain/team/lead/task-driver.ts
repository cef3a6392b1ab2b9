import type { TaskOutcome } from "../../../ports/executor.js";
import type { TaskStage } from "../../../ports/team-store.js";
import type { LeadContext } from "../../agent/team-runner.js";
import type { MergeQueue } from "../merge/merge-queue.js";
import { attemptId, type JobRunner, type WorkParams } from "../runtime/job-runner.js";
import { draftInstruction, MAX_DRAFTS, REVIEW_SYSTEM, reviewQuestion, workInstruction } from "../runtime/prompts.js";
import type { NextStage, Team } from "../runtime/team.js";
import { isOver, type Stage, type TaskState, type TeamState } from "../runtime/team-state.js";

const STARTS_AGAIN = "The model failed, so the task starts again, in a fresh copy without your changes.";

/** The state machine of a task. Each stage is stored before it runs. */
export class TaskDriver {
  constructor(
    private readonly team: Team,
    private readonly jobs: JobRunner,
    private readonly merges: MergeQueue,
    private readonly lead: Pick<LeadContext, "run" | "model">,
  ) {}

  /** Takes a task from whatever stage it is in to its end, or until the team pauses. */
  async drive(task: TaskState): Promise<void> {
    let moved = true;
    while (moved && !isOver(task) && !this.team.isHalted) moved = await this.#runStage(task);
  }

  async #runStage(task: TaskState): Promise<boolean> {
    const { team } = this;
    const { stage, index } = task;
    switch (stage.kind) {
      case "waiting":
        return team.advance(task, firstStage(team.state, task));
      case "drafting": {
        const { draft, tree } = stage;
        const params = { id: `task-${index}-draft-${draft}`, base: tree, tree, instruction: draftInstruction(stage) };
        return this.#work(task, { ...params, drafting: true }, async ({ error, text }) =>
          error ? team.afterError(task, error) : { kind: "reviewing", draft, plan: text },
        );
      }
      case "reviewing":
        return team.advance(task, await this.#review(task, stage));
      case "working": {
        const { attempt, base, tree } = stage;
        const params = { id: attemptId(index, attempt), base, tree, instruction: workInstruction(stage) };
        return this.#work(task, { ...params, drafting: false }, (outcome) => afterAttempt(team, task, stage, outcome));
      }
      case "checking":
      case "landing":
        return this.merges.enqueue(task, stage);
      default:
        return false;
    }
  }

  /** The copy is released only once the outcome is stored, so a crash between the two loses no work. */
  async #work(task: TaskState, params: WorkParams, next: (outcome: TaskOutcome) => NextStage): Promise<boolean> {
    const moved = await this.team.advance(task, await next(await this.jobs.work(task, params)));
    if (moved) await this.jobs.acknowledge(params.id);
    return moved;
  }

  async #review(task: TaskState, { draft, plan }: Stage<"reviewing">): NextStage {
    const { team } = this;
    const { model, run } = this.lead;
    const question = reviewQuestion(team.state, task, plan);
    const reply = await model.completeOnce(run, REVIEW_SYSTEM, question, (spent) =>
      team.record({ type: "spent", agent: "lead", task: task.index, spent }),
    );
    if (!reply.ok) return team.afterError(task, reply.error);
    const feedback = reply.value;
    const approved = /^[*#\s]*APPROVED\b/.test(feedback);
    await team.emit({ kind: "review", task: task.index, approved, feedback });
    if (approved) return firstAttempt(team.state, task, plan);
    if (draft >= MAX_DRAFTS)
      return team.failTask(task, `Its plan was rejected ${draft} times. The last review: ${feedback}`);
    return { kind: "drafting", draft: draft + 1, tree: team.state.head, feedback };
  }
}

function firstStage(state: TeamState, task: TaskState): TaskStage {
  const spec = state.charter.plan.teammates.find(({ name }) => name === task.teammate);
  return spec?.require_plan_approval ? { kind: "drafting", draft: 1, tree: state.head } : firstAttempt(state, task);
}

function firstAttempt({ head, outsideEdits }: TeamState, { attempts }: TaskState, approvedPlan?: string): TaskStage {
  const start = { base: head, tree: head, editsSeen: outsideEdits.length };
  return { kind: "working", attempt: 1, ...start, approvedPlan, feedback: attempts > 0 ? STARTS_AGAIN : undefined };
}

async function afterAttempt(team: Team, task: TaskState, stage: Stage<"working">, outcome: TaskOutcome): NextStage {
  const { kind: _kind, feedback: _feedback, ...attempt } = stage;
  const work = { ...attempt, tree: outcome.tree ?? stage.tree, notes: outcome.text };
  if (!outcome.error) return { kind: "checking", ...work };
  if (outcome.error.kind !== "turn_budget") return team.afterError(task, outcome.error, work);
  return team.retryTask(task, work, "The attempt ran out of steps. Finish what is left, then answer.");
}
