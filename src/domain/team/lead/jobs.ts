import type { CheckJob, LeadChannel, TaskJob, TaskOutcome, WorkJob } from "../../../ports/executor.js";
import { onAbort } from "../../abort.js";
import { modelName } from "../../conversation/usage.js";
import { ok } from "../../result.js";
import { head } from "../../text/clip.js";
import { boardText, taskBrief } from "./prompts.js";
import type { Team } from "./team.js";
import type { TaskState } from "./team-state.js";

const MAX_NOTE_CHARS = 4000;
/** Each request reserves its worst case, so under a cost cap a model's whole output limit would make teammates queue. */
const CAPPED_OUTPUT_TOKENS = 32_000;

/** How many of the board's notes each task has been handed. */
const notesRead = new WeakMap<TaskState, number>();

export type WorkTerms = Pick<WorkJob, "id" | "base" | "tree" | "instruction" | "drafting">;

/** The id of an attempt's order, which is also the key of its copy. */
export function attemptId(task: number, attempt: number): string {
  return `task-${task}-attempt-${attempt}`;
}

/** Has a task's teammate work. The user can steer or stop it by name meanwhile. */
export async function orderWork(team: Team, task: TaskState, terms: WorkTerms): Promise<TaskOutcome> {
  const { host, executor } = team.parts;
  const isCapped = host.budget.left !== undefined;
  const order: WorkJob = {
    ...commonTerms(team, task),
    ...terms,
    kind: "work",
    task: task.index,
    brief: taskBrief(team.state, task),
    offLimits: team.state.offLimitsTo(task),
    include: team.state.coveredFiles,
    limits: { ...host.limits, maxTokens: host.limits.maxTokens ?? (isCapped ? CAPPED_OUTPUT_TOKENS : undefined) },
  };
  const stopper = new AbortController();
  const stopListening = onAbort(host.run.signal, () => stopper.abort());
  const steering: string[] = [];
  const leave = host.crew.join(order.agent, { steer: (input) => steering.push(input), stop: () => stopper.abort() });
  try {
    return await executor.execute(order, linkFor(team, task, steering, leave), stopper.signal);
  } finally {
    leave();
    stopListening();
  }
}

/** Runs a check on a tree, for a task or for the whole team. */
export async function orderCheck(
  team: Team,
  command: string,
  { base, tree }: Pick<CheckJob, "base" | "tree">,
  task?: TaskState,
): Promise<TaskOutcome> {
  const { host, executor } = team.parts;
  // The run's id keeps a resumed team from being handed a copy that a killed check left half-built.
  const id = `check-${host.run.id}-${team.nextCheck()}`;
  const order: CheckJob = { ...commonTerms(team, task), kind: "check", id, command, tree, base };
  const outcome = await executor.execute(order, linkFor(team, task), host.run.signal);
  await executor.acknowledge(order);
  if (outcome.passed !== undefined) {
    await team.emit({ kind: "check", task: task?.index, command, passed: outcome.passed, output: outcome.text });
  }
  return outcome;
}

function commonTerms(team: Team, task: TaskState | undefined): Omit<TaskJob, "kind" | "id" | "tree" | "base"> {
  const { host, models } = team.parts;
  const { name, folder, plan } = team.state.charter;
  const agent = task?.teammate ?? "lead";
  const model = models.get(agent) ?? modelName(host.model.gateway.card);
  const projectName = host.project.split("/").at(-1);
  return { team: name, agent, model, mode: host.gate.modeInForce, folder, projectName, setup: plan.setup };
}

function linkFor(
  team: Team,
  task: TaskState | undefined,
  steering: string[] = [],
  stopSteering = () => {},
): LeadChannel {
  const { approver, budget, gate } = team.parts.host;
  const teammate = task?.teammate ?? "lead";

  function unreadNotes(): string[] {
    if (!task) return [];
    const unread = team.state.notes.slice(notesRead.get(task) ?? 0).filter(({ from }) => from !== teammate);
    notesRead.set(task, team.state.notes.length);
    return unread.map(({ from, text }) => `Board note from ${from}: ${text}`);
  }

  return {
    ask: (request, signal) => approver.ask({ ...request, asker: teammate }, signal),
    emit: (event) => task && team.emit({ kind: "teammate", teammate, task: task.index, event }),
    async reserve(estimate, signal) {
      const reserved = await budget.reserve(estimate, signal);
      if (!reserved.ok) return reserved;
      return ok({
        settle(spent) {
          reserved.value.settle(spent);
          if (spent && task) void team.charge(task, spent);
        },
      });
    },
    async board(note) {
      const post = note && { from: teammate, text: head(note, MAX_NOTE_CHARS) };
      if (post && (await team.record({ type: "note", ...post }))) await team.emit({ kind: "note", ...post });
      return boardText(team.state);
    },
    async news(closing) {
      const said = steering.splice(0);
      if (closing && said.length === 0) stopSteering();
      const messages = [...(closing ? [] : unreadNotes()), ...said.map((input) => `The user says: ${input}`)];
      for (const input of said) {
        if (task) await team.emit({ kind: "teammate", teammate, task: task.index, event: { kind: "steered", input } });
      }
      return { messages, mode: gate.modeInForce };
    },
  };
}
