// The limits that a worker puts on every job, whatever the lead says.
import type { Budget } from "../../../ports/budget.js";
import type { RunError } from "../../../ports/events.js";
import type { LeadChannel, TaskOutcome } from "../../../ports/executor.js";
import type { ModelDirectory, ModelGateway } from "../../../ports/model.js";
import type { WorkspaceConfig } from "../../agent/options.js";
import { modelName } from "../../conversation/usage.js";
import { modelOpener } from "../../model-call/model-opener.js";
import type { LimitedApprover } from "../../permissions/consent.js";
import { fail, ok } from "../../result.js";

export interface WorkerPolicy {
  /** The worker's rules. Its `mode` is the most that any job gets. */
  readonly workspace: Omit<WorkspaceConfig, "folder">;
  readonly models: ModelDirectory;
  readonly ownModel: ModelGateway;
  /** The provider whose models are files on this machine. A job may use one only if it is `ownModel`. */
  readonly scriptProvider: string;
  readonly budget: Budget;
}

/** Some providers put the id in a URL's path, so no part of it may be `..`, or start a query. */
const PLAIN_MODEL_NAME = /^[^/]+(\/[\w@~][\w.:@+-]*)+$/;

export function workerModelOpener({ workspace, models, ownModel, scriptProvider }: WorkerPolicy) {
  const open = modelOpener(models, ownModel);
  return (name: string) => {
    const isAllowed = PLAIN_MODEL_NAME.test(name) && !name.startsWith(`${scriptProvider}/`);
    if (isAllowed || name === modelName(ownModel.card)) return open(name);
    const option = workspace.wordRemedy?.({ code: "worker_model" }) || "that model";
    return fail(`it runs the model ${JSON.stringify(name)} only if it was started with ${option}.`);
  };
}

/** Adds the worker's hostname to the files that it keeps, and to an error that must be fixed there, such as a missing key. */
export function withHostname(outcome: TaskOutcome, hostname: string): TaskOutcome {
  const { error } = outcome;
  const isLocal = error && ["model_failed", "tool_failed", "invalid_state", "internal_error"].includes(error.kind);
  const leftovers = outcome.leftovers?.folder && {
    ...outcome.leftovers,
    folder: `${hostname}:${outcome.leftovers.folder}`,
  };
  return { ...outcome, ...(leftovers && { leftovers }), ...(isLocal && { error: onWorker(error, hostname) }) };
}

function onWorker(error: RunError, hostname: string): RunError {
  return { ...error, message: `on the worker at ${hostname}: ${error.message}` };
}

/** The lead can't approve what needs `full`, other than a host, unless the worker has that mode, nor spend past the worker's own cap. */
export function limitLead(channel: LeadChannel, policy: WorkerPolicy, hostname: string): LeadChannel & LimitedApprover {
  const { workspace, budget } = policy;
  return {
    emit: channel.emit,
    board: (note) => channel.board(note),
    news: (closing) => channel.news(closing),
    ask: (request, signal) => channel.ask(request, signal),
    refusalOf({ action, unaskedIn, reason }) {
      if (unaskedIn !== "full" || action === "connect" || workspace.mode === "full") return undefined;
      const option = workspace.wordRemedy?.({ code: "worker_full_mode" }) || "full permissions";
      return { allow: false, reason: `${reason}, and this worker wasn't started with ${option}.` };
    },
    async reserve(estimate, signal) {
      const own = await budget.reserve(estimate, signal);
      if (!own.ok) return fail(onWorker(own.error, hostname));
      const shared = await channel.reserve(estimate, signal);
      if (!shared.ok) {
        own.value.settle(undefined);
        return shared;
      }
      return ok({
        settle(spent) {
          own.value.settle(spent);
          shared.value.settle(spent);
        },
      });
    },
  };
}
