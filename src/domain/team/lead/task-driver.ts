import type { TaskOutcome } from "../../../ports/executor.js";
import type { TaskStage } from "../../../ports/team-store.js";
import type { MergeQueue } from "../merge/merge-queue.js";
import { candidateCount } from "../plan/plan.js";
import { inspectWork, type WorkProblem } from "../review/inspect-work.js";
import type { Reviewer } from "../review/reviewer.js";
import { attemptId, type JobRunner, type WorkParams, withLeftovers } from "../runtime/job-runner.js";
import { gitlinksOf } from "../runtime/left-behind.js";
import { draftInstruction, MAX_ATTEMPTS, MAX_DRAFTS, workInstruction } from "../runtime/prompts.js";
import { attemptOf, type NextStage, patchName, type Team } from "../runtime/team.js";
import { factsOf, isOver, type Stage, type TaskState, type TeamState } from "../runtime/team-state.js";
import type { Candidates } from "./candidates.js";
import type { Roster } from "./roster.js";

const STARTS_AGAIN = "The task starts again, in a fresh copy without your changes.";
const DO_IT = "Do the task, or call report_outcome to say that you are blocked or that nothing needs doing.";

/** The state machine of a task. Each stage is stored before it runs. */
export class TaskDriver {
  constructor(
    private readonly team: Team,
    private readonly jobs: JobRunner,
    private readonly roster: Roster,
    private readonly reviewer: Reviewer,
    private readonly candidates: Candidates,
    private readonly merges: MergeQueue,
  ) {}

  /** Takes a task from whatever stage it is in to its end, or until the team pauses. */
  async drive(task: TaskState): Promise<void> {
    const { team, roster } = this;
    try {
      for (let moved = true; moved && !isOver(task) && !team.isHalted; ) {
        // A teammate is free for another task while its work waits for a check.
        const needsTeammate = task.stage.kind !== "checking";
        if (!needsTeammate) roster.release(task);
        const mayGoOn = !needsTeammate || (await roster.take(task));
        const cancelled = team.cancelled(task);
        if (cancelled !== undefined) moved = await team.advance(task, await this.#cancelledStage(task, cancelled));
        else moved = mayGoOn && (await this.#runStage(task));
      }
    } finally {
      roster.release(task);
    }
  }

  async #runStage(task: TaskState): Promise<boolean> {
    const { team } = this;
    const { stage, index, round } = task;
    switch (stage.kind) {
      case "waiting":
        return team.advance(task, firstStage(team.state, task, stage));
      case "drafting": {
        const { draft, tree } = stage;
        const id = `${patchName(task)}-draft-${draft}`;
        const params = { id, base: tree, tree, instruction: draftInstruction(stage, round), drafting: true };
        return this.#work(task, params, async ({ error, text }) =>
          error ? team.afterError(task, error) : { kind: "reviewing", draft, plan: text },
        );
      }
      case "reviewing":
        return team.advance(task, await this.#reviewPlan(task, stage));
      case "working": {
        const { base, tree, candidate } = stage;
        const [id, carry] = [attemptId(index, stage), team.state.carryFor(stage)];
        const params = {
          id,
          base,
          tree,
          carry,
          candidate,
          instruction: workInstruction(stage),
          drafting: !!task.research,
        };
        return this.#work(task, params, (outcome) => afterAttempt(team, task, stage, id, outcome));
      }
      case "competing":
        return team.advance(task, await this.candidates.run(task, stage));
      case "checking":
        return this.#submit(task, stage);
      default:
        return false;
    }
  }

  /** The workspace is released only once the outcome is stored, so a crash between the two loses no work. */
  async #work(task: TaskState, params: WorkParams, next: (outcome: TaskOutcome) => NextStage): Promise<boolean> {
    const moved = await this.team.advance(task, await next(await this.jobs.work(task, params)));
    if (moved) await this.jobs.acknowledge(params.id);
    return moved;
  }

  async #reviewPlan(task: TaskState, { draft, plan }: Stage<"reviewing">): NextStage {
    const { team } = this;
    const review = await this.reviewer.reviewPlan(task, plan);
    if (!review.ok) return team.afterError(task, review.error);
    const { approved, feedback } = review.value;
    if (approved) return firstAttempt(team.state, task, { approvedPlan: plan });
    if (draft >= MAX_DRAFTS)
      return team.failTask(task, `Its plan was rejected ${draft} times. The last review: ${feedback}`);
    const rejection = `The lead did not approve your plan:\n${feedback}`;
    return { kind: "drafting", draft: draft + 1, tree: team.state.head, feedback: rejection };
  }

  /** Inspects the work, has it reviewed if it needs that, and hands it to the merge queue. */
  async #submit(task: TaskState, work: Stage<"checking">): Promise<boolean> {
    const { team } = this;
    const problem = await inspectWork(team, task, work);
    if (!problem.ok) return team.pauseOnError(problem.error) ?? false;
    if (problem.value) return team.advance(task, await afterProblem(team, task, work, problem.value));

    const isApproved = work.review?.approved && work.review.tree === work.tree;
    const reviewed = isApproved ? undefined : await this.reviewer.reviewWork(task, work);
    if (reviewed && !reviewed.ok) return team.advance(task, await team.afterError(task, reviewed.error, work));
    if (reviewed?.value) {
      const { approved, reasons, feedback } = reviewed.value;
      const marked = { ...work, review: { approved, reasons, tree: work.tree } };
      const rejection = `The lead reviewed it, because ${reasons.join("; ")}, and did not approve:\n${feedback}`;
      return team.advance(task, approved ? marked : await team.retryTask(task, marked, rejection));
    }
    const ready = isApproved ? work : { ...work, review: undefined };
    const hasChanges = work.base !== work.tree || gitlinksOf(work).length > 0;
    if (hasChanges || task.verify) return this.merges.enqueue(task, ready);
    const { tree, notes } = work;
    return team.advance(task, {
      kind: "completed",
      base: tree,
      tree,
      notes,
      files: [],
      checked: false,
      ...factsOf(ready),
    });
  }

  async #cancelledStage(task: TaskState, reason: string): NextStage {
    const { stage } = task;
    if (stage.kind === "competing") return this.candidates.run(task, stage);
    const hasWork = stage.kind === "working" || stage.kind === "checking";
    return hasWork ? this.team.failTask(task, reason, stage) : { kind: "skipped", reason };
  }
}

function firstStage(state: TeamState, task: TaskState, { message }: Stage<"waiting">): TaskStage {
  const spec = state.charter.plan.teammates.find(({ name }) => name === task.assignee);
  const told = [task.attempts > 0 ? STARTS_AGAIN : [], message ? `The lead says: ${message}` : []].flat();
  const feedback = told.join("\n") || undefined;
  if (spec?.require_plan_approval && !task.research) return { kind: "drafting", draft: 1, tree: state.head, feedback };
  return firstAttempt(state, task, { feedback });
}

function firstAttempt(
  { head, outsideEdits }: TeamState,
  task: TaskState,
  more: Pick<Stage<"working">, "approvedPlan" | "feedback">,
): TaskStage {
  const start = { attempt: 1, round: task.round || undefined, base: head, tree: head, editsSeen: outsideEdits.length };
  return candidateCount(task) > 1
    ? { kind: "competing", ...start, ...more, ended: [] }
    : { kind: "working", ...start, ...more };
}

async function afterAttempt(
  team: Team,
  task: TaskState,
  stage: Stage<"working">,
  id: string,
  outcome: TaskOutcome,
): NextStage {
  const { error, claim, tree = stage.tree, text: notes } = outcome;
  const work = { ...attemptOf(stage), tree, notes, leftovers: withLeftovers(stage.leftovers, id, outcome) };
  if (error?.kind === "turn_budget")
    return team.retryTask(task, work, "The attempt ran out of steps. Finish what is left, then answer.");
  if (error) return team.afterError(task, error, work);
  if (claim?.status !== "blocked") return { kind: "checking", ...work, claim };
  const failed = await team.failTask(task, `Its teammate is blocked: ${claim.reason}`, work);
  return failed?.kind === "failed" ? { ...failed, blocked: true } : failed;
}

/** A teammate that ends without doing the work is asked once more. If it still doesn't, its own words say why. */
function afterProblem(
  team: Team,
  task: TaskState,
  work: Stage<"checking">,
  { feedback, isUndone }: WorkProblem,
): NextStage {
  const { earlierAnswer, notes, attempt } = work;
  if (!isUndone) return team.retryTask(task, work, feedback);
  if (earlierAnswer === undefined && attempt < MAX_ATTEMPTS)
    return team.retryTask(task, work, `${feedback} ${DO_IT}`, { earlierAnswer: notes });
  const answers = [...new Set([earlierAnswer ?? [], notes].flat())].join("\n");
  return team.failTask(task, `${feedback} Its teammate said: ${answers}`, work);
}
