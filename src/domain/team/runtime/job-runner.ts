import type { CheckJob, LeadChannel, TaskExecutor, TaskJob, TaskOutcome, WorkJob } from "../../../ports/executor.js";
import type { Attempt, KeptLeftovers } from "../../../ports/team-store.js";
import type { LeadContext } from "../../agent/team-runner.js";
import { modelName } from "../../conversation/usage.js";
import { countedBy } from "../../model-call/budget.js";
import { head } from "../../text/clip.js";
import { boardText, taskPrompt } from "./prompts.js";
import type { Team } from "./team.js";
import type { TaskState } from "./team-state.js";

const MAX_NOTE_CHARS = 4000;
/** Each request reserves its worst case, so under a cost cap a model's whole output limit would make teammates queue. */
const CAPPED_OUTPUT_TOKENS = 32_000;

export type Trees = Pick<TaskJob, "base" | "tree" | "carry"> & Pick<WorkJob, "candidate">;
export type WorkParams = Trees & Pick<WorkJob, "id" | "instruction" | "drafting">;

/** The id of an attempt's job, which is also the key of its workspace. */
export function attemptId(task: number, { attempt, round, candidate }: Attempt): string {
  const parts = [
    `task-${task}-attempt-${attempt}`,
    round ? `round-${round}` : [],
    candidate ? `candidate-${candidate}` : [],
  ];
  return parts.flat().join("-");
}

/** What a task's jobs have left outside their trees, with this job's part added. */
export function withLeftovers(
  earlier: Attempt["leftovers"],
  key: string,
  { leftovers }: Pick<TaskOutcome, "leftovers">,
) {
  const isWorthKeeping = leftovers && (leftovers.paths.length > 0 || leftovers.isCarried || leftovers.installed);
  return isWorthKeeping ? [...(earlier ?? []), { ...leftovers, key } satisfies KeptLeftovers] : earlier;
}

/** Builds a team's jobs, runs them on its executor, and answers them over their channels. */
export class JobRunner {
  /** How many of the board's notes each task has received. */
  readonly #notesRead = new Map<TaskState, number>();
  #checks = 0;

  constructor(
    private readonly team: Team,
    private readonly executor: TaskExecutor,
    private readonly lead: LeadContext,
    /** The `provider/id` of each model that the plan names. */
    private readonly models: ReadonlyMap<string, string>,
  ) {}

  /** The `provider/id` of the model that does a task, or one of its candidates, which count from 1. */
  modelOf(task: TaskState | undefined, candidate = 1): string {
    const own = task?.models?.[(candidate - 1) % task.models.length];
    const named = own ?? this.#specOf(task)?.model ?? this.#agentOf(task)?.model;
    return this.models.get(named ?? "") ?? modelName(this.lead.model.gateway.card);
  }

  /** Runs a task's teammate. The user can steer or stop it by name meanwhile. */
  async work(task: TaskState, params: WorkParams): Promise<TaskOutcome> {
    const { state } = this.team;
    const { budget, limits, teammates } = this.lead;
    const maxTokens = limits.maxTokens ?? (budget.left === undefined ? undefined : CAPPED_OUTPUT_TOKENS);
    const agent = this.#agentOf(task);
    const job: WorkJob = {
      ...this.#commonFields(task, params.candidate),
      ...params,
      kind: "work",
      task: task.index,
      persona: agent && { prompt: agent.prompt, tools: agent.tools },
      brief: taskPrompt(state, task),
      offLimits: state.offLimitsTo(task),
      include: state.coveredFiles,
      protect: state.protect,
      limits: { ...limits, maxTokens },
      traceparent: this.team.spans.traceparentOf(task),
    };
    const stopper = new AbortController();
    const stopListening = this.team.onStop(task, () => stopper.abort());
    const steering: string[] = [];
    const leave = teammates.join(job.agent, { steer: (input) => steering.push(input), stop: () => stopper.abort() });
    try {
      return await this.executor.execute(
        job,
        this.#channelFor(task, params.candidate, steering, leave),
        stopper.signal,
      );
    } finally {
      leave();
      stopListening();
    }
  }

  /** Runs a check on a tree. Its output is shown under `task`, if one is given. */
  async check(command: string, trees: Trees, task?: TaskState): Promise<TaskOutcome> {
    const { run } = this.lead;
    // The run's id keeps a resumed team from getting a workspace that a killed check left half-built.
    const id = `check-${run.id}-${++this.#checks}`;
    const { base, tree, carry, candidate } = trees;
    const job: CheckJob = { ...this.#commonFields(task), kind: "check", id, command, tree, base, carry };
    const outcome = await this.team.spans.check(command, (span) =>
      this.executor.execute({ ...job, traceparent: span?.traceparent }, this.#channelFor(task, candidate), run.signal),
    );
    await this.acknowledge(id);
    return outcome;
  }

  acknowledge(id: string): Promise<void> {
    return this.executor.acknowledge({ team: this.team.name, id });
  }

  #commonFields(task: TaskState | undefined, candidate?: number) {
    const { gate, project } = this.lead;
    const { name, folder, plan } = this.team.state.charter;
    const agent = task?.teammate ?? "lead";
    const model = this.modelOf(task, candidate);
    const projectName = project.split("/").at(-1);
    return { team: name, agent, model, mode: gate.modeInForce, folder, projectName, setup: plan.setup };
  }

  #specOf(task: TaskState | undefined) {
    return this.team.state.charter.plan.teammates.find(({ name }) => name === task?.assignee);
  }

  #agentOf(task: TaskState | undefined) {
    return this.lead.agents.find(({ name }) => name === this.#specOf(task)?.agent);
  }

  #takeUnreadNotes(task: TaskState): string[] {
    const { notes } = this.team.state;
    const unread = notes.slice(this.#notesRead.get(task) ?? 0).filter(({ from }) => from !== task.teammate);
    this.#notesRead.set(task, notes.length);
    return unread.map(({ from, text }) => `Board note from ${from}: ${text}`);
  }

  #channelFor(
    task: TaskState | undefined,
    candidate?: number,
    steering: string[] = [],
    stopSteering = () => {},
  ): LeadChannel {
    const { team } = this;
    const { approver, budget, gate, run } = this.lead;
    const teammate = task?.teammate ?? "lead";
    const emit: LeadChannel["emit"] = (event) =>
      task && team.emit({ kind: "teammate", teammate, task: task.index, candidate, event });
    return {
      emit,
      ask: (request, signal) => approver.ask({ ...request, asker: teammate }, signal),
      reserve: countedBy(budget, (spent) => task && void team.charge(task, spent)).reserve,
      async board(note) {
        const post = note && { from: teammate, text: head(note, MAX_NOTE_CHARS) };
        if (post && (await team.record({ type: "note", ...post }))) await team.emit({ kind: "note", ...post });
        return boardText(team.state);
      },
      news: async (closing) => {
        const said: string[] = [];
        // Steering that comes while a hook runs is read too, so none is accepted and then lost.
        for (let input = steering.shift(); input !== undefined; input = steering.shift()) {
          const admitted = await this.lead.admit(input);
          await emit({ kind: "steered", input });
          if (admitted.ok) said.push(input);
          else await run.warn(run.masked(admitted.error.message));
        }
        if (closing && said.length === 0) stopSteering();
        const notes = task && !closing ? this.#takeUnreadNotes(task) : [];
        return { messages: [...notes, ...said.map((input) => `The user says: ${input}`)], mode: gate.modeInForce };
      },
    };
  }
}
