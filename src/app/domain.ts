/**
 * The domain and its ports, with no Node import: for building an agent by hand, on any platform.
 * @module
 */
export type { Agent, Input, RunOutcome } from "../domain/agent/agent.js";
export { assembleAgent } from "../domain/agent/assemble.js";
export type { AgentOptions, AgentPorts, WorkspaceConfig } from "../domain/agent/options.js";
export { Conversation } from "../domain/conversation/conversation.js";
export { applyRecord } from "../domain/conversation/fold.js";
export { CostCap } from "../domain/model-call/budget.js";
export { SecretMask } from "../domain/permissions/secret-mask.js";
export { fail, ok } from "../domain/result.js";
export type { RunHook } from "../domain/run/run-hook.js";
export type { RunOptions } from "../domain/run/run-queue.js";
export { runPlan } from "../domain/team/lead/run-plan.js";
export type { TeamPorts } from "../domain/team/lead/team-lead.js";
export { LocalExecutor, TeamLead } from "../domain/team/on-demand.js";
export { composeToolBoxes, defineTool, type InputOf, toolBoxOf } from "../domain/tools/compose.js";
export type * from "../ports/agents.js";
export type * from "../ports/budget.js";
export type * from "../ports/clock.js";
export type * from "../ports/conversation.js";
export type * from "../ports/credentials.js";
export type * from "../ports/diagnostics.js";
export type * from "../ports/events.js";
export type * from "../ports/executor.js";
export type * from "../ports/files.js";
export type * from "../ports/io.js";
export type * from "../ports/jobs.js";
export type * from "../ports/message.js";
export type * from "../ports/model.js";
export type * from "../ports/permission.js";
export type * from "../ports/remedy.js";
export type * from "../ports/result.js";
export type * from "../ports/settings.js";
export type * from "../ports/shell.js";
export type * from "../ports/skills.js";
export type * from "../ports/snapshots.js";
export type * from "../ports/team.js";
export type * from "../ports/team-store.js";
export type * from "../ports/tool.js";
export type * from "../ports/tracer.js";
export type * from "../ports/undo.js";
export type * from "../ports/view.js";
export type * from "../ports/web.js";
