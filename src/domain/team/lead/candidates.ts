import type { RunError } from "../../../ports/events.js";
import type { Result } from "../../../ports/result.js";
import type { CandidateReport } from "../../../ports/team.js";
import type { Candidate } from "../../../ports/team-store.js";
import { fail, ok } from "../../result.js";
import { SerialQueue } from "../../serial-queue.js";
import { clipMiddle } from "../../text/clip.js";
import { type Checks, describeFailures, TRIES_TO_CONFIRM } from "../merge/checks.js";
import { candidateCount } from "../plan/plan.js";
import { inspectWork } from "../review/inspect-work.js";
import type { Reviewer } from "../review/reviewer.js";
import { attemptId, type JobRunner, withLeftovers } from "../runtime/job-runner.js";
import { leftBehindBy } from "../runtime/left-behind.js";
import { workInstruction } from "../runtime/prompts.js";
import { attemptOf, JOURNAL_UNWRITABLE, keepWork, type NextStage, patchName, type Team } from "../runtime/team.js";
import type { Stage, TaskState } from "../runtime/team-state.js";

const MAX_REASON_CHARS = 2000;

/** A candidate, and why it can't be chosen, if it can't. */
type Judged = { readonly candidate: Candidate; readonly problem: string | undefined };

/** Runs several attempts at one task side by side, and chooses among those that pass. */
export class Candidates {
  readonly #records = new SerialQueue();

  /** Nothing is checked before `baseline` settles, since that decides which checks count. */
  constructor(
    private readonly team: Team,
    private readonly jobs: JobRunner,
    private readonly checks: Checks,
    private readonly reviewer: Reviewer,
    private readonly baseline: Promise<void>,
  ) {}

  async run(task: TaskState, stage: Stage<"competing">): NextStage {
    const { team } = this;
    const indexes = Array.from({ length: candidateCount(task) }, (_, index) => index + 1);
    const results = await Promise.all(indexes.map((index) => this.#runOne(task, stage, index)));
    const stopped = results.find((result) => !result.ok);
    if (stopped) return team.pause(stopped.error);
    const judged = results.flatMap((result) => (result.ok ? result.value : []));
    const passing = judged.flatMap(({ candidate, problem }) => (problem === undefined ? candidate : []));
    const choice = passing.length > 0 ? await this.reviewer.choose(task, stage.base, passing) : undefined;
    if (choice && !choice.ok) return team.pause(choice.error);
    const winner = choice?.value;

    const candidates: CandidateReport[] = [];
    for (const { candidate, problem } of judged) {
      const chosen = candidate === winner;
      const name = `${patchName(task)}-candidate-${candidate.index}`;
      const patch = chosen ? ok(undefined) : await keepWork(team.snapshots, team.log, name, { ...stage, ...candidate });
      if (!patch.ok) return team.pauseOnError(patch.error);
      const [model, reason] = [
        this.jobs.modelOf(task, candidate.index),
        problem && clipMiddle(problem, MAX_REASON_CHARS),
      ];
      const kept = { patch: patch.value, left_behind: chosen ? undefined : leftBehindBy(candidate) };
      candidates.push({ model, passed: problem === undefined, chosen, reason, ...kept });
    }
    if (!winner) {
      const reason =
        team.cancelled(task) ?? `None of its ${candidates.length} candidates passed. The first: ${judged[0]?.problem}`;
      return { kind: "failed", reason, candidates };
    }
    const { index, tree, notes, leftovers, claim } = winner;
    return { kind: "checking", ...attemptOf(stage), candidate: index, tree, notes, leftovers, claim, candidates };
  }

  /** It fails only for what pauses the team. */
  async #runOne(task: TaskState, stage: Stage<"competing">, index: number): Promise<Result<Judged, RunError>> {
    const known = stage.ended.find((candidate) => candidate.index === index);
    const worked = known ? ok(known) : await this.#work(task, stage, index);
    if (!worked.ok) return worked;
    const problem = await this.#judge(task, stage, worked.value);
    return problem.ok ? ok({ candidate: worked.value, problem: problem.value }) : problem;
  }

  async #work(task: TaskState, stage: Stage<"competing">, index: number): Promise<Result<Candidate, RunError>> {
    const { team, jobs } = this;
    const id = attemptId(task.index, { ...stage, candidate: index });
    const trees = { base: stage.base, tree: stage.tree, carry: team.state.carryFor() };
    const outcome = await jobs.work(task, {
      id,
      ...trees,
      candidate: index,
      instruction: workInstruction(stage),
      drafting: false,
    });
    const { error, tree = stage.tree, text: notes, claim } = outcome;
    if (error && team.pausesFor(error)) return fail(error);
    const candidate = {
      index,
      tree,
      notes,
      claim,
      leftovers: withLeftovers(undefined, id, outcome),
      error: error?.message,
    };
    await team.snapshots.retain(team.name, tree);
    const isStored = await this.#records.run(() => {
      const { ended } = task.stage as Stage<"competing">;
      return team.advance(task, { ...stage, ended: [...ended, candidate] });
    });
    if (!isStored) return fail({ kind: "invalid_state", message: JOURNAL_UNWRITABLE });
    await jobs.acknowledge(id);
    return ok(candidate);
  }

  async #judge(
    task: TaskState,
    stage: Stage<"competing">,
    candidate: Candidate,
  ): Promise<Result<string | undefined, RunError>> {
    const { team } = this;
    const { tree, claim, leftovers, error } = candidate;
    if (error !== undefined) return ok(error);
    if (claim?.status === "blocked") return ok(`It is blocked: ${claim.reason}`);
    const problem = await inspectWork(team, task, { ...stage, tree, claim, leftovers });
    if (!problem.ok) return fail({ kind: "invalid_state", message: problem.error });
    if (problem.value) return ok(problem.value.feedback);
    await this.baseline;
    if (team.cancelled(task) !== undefined) return ok(team.cancelled(task));
    const trees = { base: stage.base, tree, carry: team.state.carryFor(candidate), candidate: candidate.index };
    const verdict = await this.checks.run(
      team.state.checksFor([task], tree !== stage.base),
      trees,
      [task],
      TRIES_TO_CONFIRM,
    );
    if (!verdict.ok) return team.pausesFor(verdict.error) ? verdict : ok(verdict.error.message);
    return ok(verdict.value.length > 0 ? describeFailures(verdict.value, "failed") : undefined);
  }
}
