import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { causeOf } from "../../adapters/base/files/file-failures.js";
import { projectOf } from "../../adapters/base/files/project.js";
import { Locator } from "../../adapters/base/locator.js";
import { assembleAgent } from "../../domain/agent/assemble.js";
import { modelName } from "../../domain/conversation/usage.js";
import { CostCap } from "../../domain/model-call/budget.js";
import { fail, ok } from "../../domain/result.js";
import type { Result } from "../../ports/result.js";
import { createContainer } from "../container/create-container.js";
import { TOKENS } from "../container/tokens.js";
import { numberFlag, type ParsedInvocation, textFlag } from "../invocation/parse.js";
import { loadConfigurationStage } from "./configuration.js";
import { type AgentDeps, type BootContext, badUsage, type Stage } from "./context.js";
import type { BootIo } from "./io.js";
import { chooseModel } from "./model-choice.js";
import { Notices } from "./notices.js";
import { assembleToolsStage, waitForServers } from "./tools.js";

const resolveLocator: Stage<BootContext> = {
  name: "resolveLocator",
  apply(context) {
    const { invocation, io, container, locator } = context;
    const cwd = workingFolder(io.cwd, textFlag(invocation, "cwd") ?? textFlag(invocation, "dir"));
    if (!cwd.ok) return { ...context, stop: badUsage(cwd.error) };
    const project = projectOf(cwd.value);
    container.bind(TOKENS.Paths).toConstantValue({ locator, folder: cwd.value, project, spillDir: locator.spillDir() });
    return { ...context, cwd: cwd.value, project };
  },
};

const resolveModel: Stage<BootContext> = {
  name: "resolveModel",
  async apply(context) {
    const chosen = await chooseModel(context, context.container.get(TOKENS.Models));
    if (!chosen.ok) return { ...context, stop: badUsage(chosen.error) };
    return { ...context, modelId: modelName(chosen.value.card), modelChoice: chosen.value.choice };
  },
};

const buildAgentFactory: Stage<BootContext> = {
  name: "buildAgentFactory",
  apply(context) {
    const { container, invocation, settings, modelId, fleet, closables } = context;
    const models = container.get(TOKENS.Models);
    const card = models.find(modelId);
    if (!card.ok) return { ...context, stop: badUsage(card.error) };
    const budget = new CostCap(settings.maxCost);
    const makeAgent = (deps: AgentDeps = {}) => {
      const agent = assembleAgent(container.get(TOKENS.AgentPorts), {
        ...container.get(TOKENS.WorkspaceConfig),
        model: models.open(card.value),
        collection: invocation.flags["no-tools"] ? "none" : settings.tools?.collection,
        toolBoxes: fleet ? [fleet] : [],
        budget,
        maxIterations: numberFlag(invocation, "max-iterations"),
        maxTokens: numberFlag(invocation, "max-tokens"),
        effort: textFlag(invocation, "effort"),
        ...deps,
        runHooks: [...(fleet ? [waitForServers(fleet, context)] : []), ...(deps.runHooks ?? [])],
      });
      closables.push(() => agent.close());
      return agent;
    };
    return { ...context, budget, makeAgent, makeDefaultAgent: () => makeAgent() };
  },
};

export const BOOT_STAGES: readonly Stage<BootContext>[] = [
  resolveLocator,
  loadConfigurationStage,
  resolveModel,
  assembleToolsStage,
  buildAgentFactory,
];

/** Threads a context through the stages, from left to right, until one sets `stop`. */
export async function runStages<Context extends object>(
  stages: readonly Stage<Context>[],
  seed: Context,
): Promise<Context> {
  let context = seed;
  for (const stage of stages) {
    if (!("stop" in context)) context = await stage.apply(context);
  }
  return context;
}

/** Never fails: a context that can't be used says why in `stop`. Run its `closables` either way. */
export function buildBootContext(
  invocation: ParsedInvocation,
  io: BootIo,
  closables: BootContext["closables"] = [],
): Promise<BootContext> {
  const env = io.env ?? process.env;
  const notices = new Notices();
  const container = createContainer(invocation.mode, { env, closables, notify: notices.post }, { io, invocation });
  return runStages(BOOT_STAGES, {
    invocation,
    io,
    signal: io.signal ?? new AbortController().signal,
    notices,
    closables,
    container,
    locator: new Locator(env),
    cwd: "",
    project: "",
    settings: {},
    settingsFiles: [],
    modelId: "",
    modelChoice: "default",
    budget: new CostCap(),
    makeAgent: unfinished,
    makeDefaultAgent: unfinished,
  });
}

function unfinished(): never {
  throw new Error("boot has stopped, or has not finished; see the context's `stop`");
}

function workingFolder(start: string | undefined, given = "."): Result<string> {
  try {
    const folder = realpathSync.native(resolve(start ?? ".", given));
    return statSync(folder).isDirectory() ? ok(folder) : fail(`the working folder "${given}" is not a folder.`);
  } catch (thrown) {
    return fail(`can't work in the folder "${given}": ${causeOf(thrown)}. Start in another, or name one.`);
  }
}
