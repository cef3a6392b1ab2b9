// What a worker holds every order to, whatever the lead says.
import { hostname } from "node:os";
import { modelName } from "../../domain/conversation/usage.js";
import { ASK_MODE } from "../../domain/permissions/policy.js";
import { fail, ok } from "../../domain/result.js";
import { type LocalExecutorOptions, modelOpener } from "../../domain/team/teammate/local-executor.js";
import type { Budget } from "../../ports/budget.js";
import type { RunError } from "../../ports/events.js";
import type { LeadChannel } from "../../ports/executor.js";
import type { ModelDirectory, ModelGateway } from "../../ports/model.js";
import type { PermissionMode } from "../../ports/permission.js";

/** Some providers put the id in a URL's path, so no part of it may be `..`, or start a query. */
const PLAIN_MODEL_NAME = /^[^/]+(\/[\w@~][\w.:@+-]*)+$/;

/** A script is a file on this machine, so an order gets one only if it is the worker's own model. */
export function modelsForOrders(
  models: ModelDirectory,
  own: ModelGateway,
  scriptProvider: string,
): LocalExecutorOptions["openModel"] {
  const open = modelOpener(models, own);
  return (name) => {
    const isOpenToOrders = PLAIN_MODEL_NAME.test(name) && !name.startsWith(`${scriptProvider}/`);
    if (isOpenToOrders || name === modelName(own.card)) return open(name);
    return fail(`it runs the model ${JSON.stringify(name)} only if it was started with that --model.`);
  };
}

/** For an error whose remedy, such as a key or a toolchain, lies here and not with the lead who reads of it. */
export function onThisMachine(error: RunError): RunError {
  return { ...error, message: `on the worker at ${hostname()}: ${error.message}` };
}

/** The lead can't approve more than the worker's mode would do unasked, nor spend past the worker's own cap. */
export function withinHouseRules(link: LeadChannel, mode: PermissionMode, budget: Budget): LeadChannel {
  return {
    emit: link.emit,
    board: (note) => link.board(note),
    news: (closing) => link.news(closing),
    async ask(request, signal) {
      if (mode === "full" || request.reason === ASK_MODE) return link.ask(request, signal);
      return { allow: false, reason: `${request.reason}, and this worker wasn't started with --permissions full.` };
    },
    async reserve(estimate, signal) {
      const own = await budget.reserve(estimate, signal);
      if (!own.ok) return fail(onThisMachine(own.error));
      const shared = await link.reserve(estimate, signal);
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
