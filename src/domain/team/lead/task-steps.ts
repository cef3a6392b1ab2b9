import type { TaskOutcome } from "../../../ports/executor.js";
import type { TaskStage } from "../../../ports/team-store.js";
import { land, write } from "../merge/landing.js";
import { attemptId, orderWork, type WorkTerms } from "./jobs.js";
import { draftInstruction, MAX_DRAFTS, REVIEW_SYSTEM, reviewQuestion, workInstruction } from "./prompts.js";
import { afterError, giveUp, type NextStage, sendBack } from "./task-failures.js";
import type { Team } from "./team.js";
import { isOver, type TaskState } from "./team-state.js";

type At<Kind extends TaskStage["kind"]> = Extract<TaskStage, { kind: Kind }>;

/** Takes a task from whatever stage it is in to its end, or until the team pauses. Each stage is stored before it runs. */
export async function driveTask(team: Team, task: TaskState): Promise<void> {
  let moved = true;
  while (moved && !isOver(task) && !team.parts.host.run.haltedBy) moved = await step(team, task);
}

async function step(team: Team, task: TaskState): Promise<boolean> {
  const { stage } = task;
  const moveTo = async (next: NextStage) => {
    const reached = await next;
    return reached !== undefined && team.advance(task, reached);
  };
  /** The copy is given up only once the outcome is stored, so a crash between the two loses no work. */
  const afterWork = async (terms: WorkTerms, judge: (outcome: TaskOutcome) => NextStage) => {
    const moved = await moveTo(judge(await orderWork(team, task, terms)));
    if (moved) await team.parts.executor.acknowledge({ team: team.name, id: terms.id });
    return moved;
  };

  switch (stage.kind) {
    case "waiting":
      return team.advance(task, firstStage(team, task));
    case "drafting": {
      const { draft, tree } = stage;
      const id = `task-${task.index}-draft-${draft}`;
      return afterWork(
        { id, base: tree, tree, instruction: draftInstruction(stage), drafting: true },
        async (outcome) =>
          outcome.error ? afterError(team, task, outcome.error) : { kind: "reviewing", draft, plan: outcome.text },
      );
    }
    case "reviewing":
      return moveTo(review(team, task, stage));
    case "working": {
      const { attempt, base, tree } = stage;
      const terms = { id: attemptId(task.index, attempt), base, tree, drafting: false };
      return afterWork({ ...terms, instruction: workInstruction(stage) }, (outcome) =>
        judgeWork(team, task, stage, outcome),
      );
    }
    case "checking":
      return team.landings.run(async () => !team.parts.host.run.haltedBy && moveTo(land(team, task, stage)));
    case "landing":
      return team.landings.run(() => moveTo(write(team, task, stage)));
    default:
      return false;
  }
}

function firstStage(team: Team, task: TaskState): TaskStage {
  const spec = team.state.charter.plan.teammates.find(({ name }) => name === task.teammate);
  return spec?.require_plan_approval ? { kind: "drafting", draft: 1, tree: team.state.head } : firstAttempt(team, task);
}

function firstAttempt({ state }: Team, { attempts }: TaskState, approvedPlan?: string): TaskStage {
  const { head, outsideEdits } = state;
  const feedback =
    attempts > 0 ? "The model failed, so the task starts again, in a fresh copy without your changes." : undefined;
  return {
    kind: "working",
    attempt: 1,
    base: head,
    tree: head,
    editsSeen: outsideEdits.length,
    approvedPlan,
    feedback,
  };
}

async function review(team: Team, task: TaskState, { draft, plan }: At<"reviewing">): NextStage {
  const { model, run } = team.parts.host;
  const question = reviewQuestion(team.state, task, plan);
  const reply = await model.completeOnce(run, REVIEW_SYSTEM, question, (spent) =>
    team.record({ type: "spent", agent: "lead", task: task.index, spent }),
  );
  if (!reply.ok) return afterError(team, task, reply.error);
  const feedback = reply.value;
  const approved = /^[*#\s]*APPROVED\b/.test(feedback);
  await team.emit({ kind: "review", task: task.index, approved, feedback });
  if (approved) return firstAttempt(team, task, plan);
  if (draft >= MAX_DRAFTS)
    return giveUp(team, task, `Its plan was rejected ${draft} times. The last review: ${feedback}`);
  return { kind: "drafting", draft: draft + 1, tree: team.state.head, feedback };
}

async function judgeWork(team: Team, task: TaskState, stage: At<"working">, outcome: TaskOutcome): NextStage {
  const { kind: _kind, feedback: _feedback, ...attempt } = stage;
  const work = { ...attempt, tree: outcome.tree ?? stage.tree, notes: outcome.text };
  if (!outcome.error) return { kind: "checking", ...work };
  if (outcome.error.kind !== "turn_budget") return afterError(team, task, outcome.error, work);
  return sendBack(team, task, work, "The attempt ran out of steps. Finish what is left, then answer.");
}
