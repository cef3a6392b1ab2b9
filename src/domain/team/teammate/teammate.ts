import type { RunEvent } from "../../../ports/events.js";
import type { Claim, LeadChannel, TaskOutcome, WorkJob } from "../../../ports/executor.js";
import type { Message } from "../../../ports/message.js";
import type { PermissionMode } from "../../../ports/permission.js";
import { BOARD_SCHEMA, OUTCOME_SCHEMA } from "../../../ports/plan-schema.js";
import type { WorkingCopy } from "../../../ports/snapshots.js";
import type { Tool } from "../../../ports/tool.js";
import type { Agent } from "../../agent/agent.js";
import { blocksOf } from "../../agent/input.js";
import { callsOf, note, promptsOf, requestOf } from "../../conversation/history.js";
import { displayPath, isInside, resolvePath } from "../../paths.js";
import type { Gate } from "../../permissions/gate.js";
import { narrower } from "../../permissions/policy.js";
import { matchesPath } from "../../permissions/wildcards.js";
import { ok } from "../../result.js";
import { withoutHistory } from "../../run/events.js";
import type { RunHook } from "../../run/run-hook.js";
import { defineTool } from "../../tools/define-tool.js";
import { diffsOf } from "../../tools/results.js";
import { HOW_TO_RENAME, wasRenameRefused } from "./folder-renames.js";

/** How often a teammate is asked to fix a copy that can't be captured. */
const MAX_CAPTURE_RETRIES = 2;
const COPY_WAS_LOST =
  "Your copy of the project was lost, and this one is fresh. Your earlier changes are gone: redo them.";

/** Where a teammate works, and the most that it may do there. */
export interface TeammateScope {
  readonly copy: WorkingCopy;
  /** The working folder, inside the copy. */
  readonly folder: string;
  /** The user's own tree, if it is on this machine. */
  readonly original?: string;
  readonly maxMode: PermissionMode;
}

export function boardTool(channel: LeadChannel): Tool {
  return defineTool({
    name: "team_board",
    description:
      "See the team's tasks and shared notes. Post a note when others need to know something, such as an interface.",
    inputSchema: BOARD_SCHEMA,
    effect: "read",
    access: () => ({ kind: "none" }),
    run: async ({ note }) => ({ output: await channel.board(note) }),
  });
}

export const outcomeTool: Tool = defineTool({
  name: "report_outcome",
  description:
    "Tell the lead that you are blocked, with what you need or your question; or that nothing needs doing, and why. Don't call it when you have done the task.",
  inputSchema: OUTCOME_SCHEMA,
  effect: "read",
  access: () => ({ kind: "none" }),
  run: () => ({ output: "Noted. Now give your final answer." }),
});

/** Gives a teammate its lead's messages and mode, and keeps it off files that aren't its own. */
export function teammateHook(job: WorkJob, channel: LeadChannel, scope: TeammateScope, gate: () => Gate): RunHook {
  const { original, maxMode } = scope;
  const { root } = scope.copy;
  async function news(closing: boolean): Promise<string | undefined> {
    const { messages, mode } = await channel.news(closing);
    gate().update({ mode: narrower(mode, maxMode) });
    return messages.join("\n\n") || undefined;
  }
  return {
    async beforeStep(run) {
      const text = await news(false);
      if (text) await run.tell(text);
    },
    beforeSettle: async () => ok(await news(true)),
    afterTool: async (_call, { detail, output }) =>
      detail?.kind === "command" && (await wasRenameRefused(scope.copy, output)) ? HOW_TO_RENAME : undefined,
    async beforeTool({ access }, run) {
      // Without its workspace, a teammate would only spend its steps on errors that it can't mend.
      const ready = access.kind === "none" ? ok() : await scope.copy.ready();
      if (!ready.ok) {
        run.halt({ kind: "invalid_state", message: ready.error });
        return "Not run, as your workspace couldn't be made. Make the call again.";
      }
      const path = access.kind === "write" || access.kind === "read" ? await gate().realPathOf(access) : undefined;
      if (!path?.ok) return undefined;
      if (isInside(path.value, root)) {
        if (access.kind === "read") return undefined;
        const file = displayPath(path.value, root);
        if (job.protect?.some((glob) => matchesPath(glob, file))) return `Refused: the plan protects ${file}.`;
        return job.offLimits.includes(file)
          ? `Refused: another task owns ${file}. Post a note on the board.`
          : undefined;
      }
      const isOriginal = original !== undefined && isInside(path.value, original);
      return isOriginal ? `Refused: that is the user's tree. Use your own copy, in ${root}.` : undefined;
    },
  };
}

/** Runs or resumes a job, and captures what the teammate leaves in its copy. */
export async function runTeammate(
  agent: Agent,
  job: WorkJob,
  scope: TeammateScope,
  channel: LeadChannel,
  signal: AbortSignal,
): Promise<TaskOutcome> {
  const { copy } = scope;
  const options = { signal, onEvent: (event: RunEvent) => channel.emit(withoutHistory(event)) };
  agent.gate.update({ planning: job.drafting });
  let prompt = firstPrompt(job, agent.conversation.state.messages, copy);
  for (let retries = 0; ; retries++) {
    const place = note(`Working folder: ${scope.folder}\nPermissions: ${agent.gate.describePermissions()}`);
    const blocks = prompt === undefined ? undefined : [...blocksOf(prompt), place];
    const { answer: text, error, messages } = await agent.submit(blocks, options);
    const claim = claimIn(messages);
    if (job.drafting) return { text, tree: job.tree, claim, error };
    const tree = await copy.capture([...job.include, ...filesCreated(messages, scope)]);
    if (tree.ok) {
      const kept = await copy.keepLeftovers();
      if (kept.ok) return { text, tree: tree.value, leftovers: kept.value, claim, error };
      return { text, error: { kind: "invalid_state", message: kept.error } };
    }
    if (error || retries === MAX_CAPTURE_RETRIES) {
      return { text, error: { kind: "invalid_state", message: `${tree.error} The copy is in ${copy.root}.` } };
    }
    prompt = `Your work can't be taken as it is: ${tree.error}\nMend that, then answer again.\n\n${job.instruction}`;
  }
}

/** Undefined if the job is already under way. Stored messages hold no job id, so the instruction identifies it. */
function firstPrompt({ brief, instruction }: WorkJob, messages: readonly Message[], copy: WorkingCopy) {
  if (messages.length === 0) return `${brief}\n\n${instruction}`;
  const lastPrompt = promptsOf(messages).at(-1);
  if (!lastPrompt || !requestOf(lastPrompt).endsWith(instruction)) return instruction;
  const hasActed = messages.slice(messages.indexOf(lastPrompt)).some(({ role }) => role === "tool");
  return hasActed && !copy.resumed ? `${COPY_WAS_LOST}\n\n${instruction}` : undefined;
}

/** The last that the teammate reported since its latest instruction. */
function claimIn(messages: readonly Message[]): Claim | undefined {
  const prompt = promptsOf(messages).at(-1);
  const replies = messages
    .slice(prompt ? messages.indexOf(prompt) : 0)
    .filter((message) => message.role === "assistant");
  const { status, reason } = replies.flatMap(callsOf).findLast(({ name }) => name === outcomeTool.name)?.input ?? {};
  return status === "blocked" || status === "nothing_to_do" ? { status, reason: String(reason ?? "") } : undefined;
}

/** The files that the file tools created, except dependencies. They are captured even if git ignores them. */
function filesCreated(messages: readonly Message[], { copy, folder }: TeammateScope): string[] {
  const results = messages.flatMap(({ role, blocks }) => (role === "tool" ? blocks : []));
  const diffs = results.flatMap(({ detail }) => diffsOf(detail));
  const paths = diffs.flatMap(({ path, created }) => (created ? resolvePath(folder, path) : []));
  const inCopy = paths.filter((path) => isInside(path, copy.root)).map((path) => displayPath(path, copy.root));
  return [...new Set(inCopy)].filter((path) => !/(^|\/)(node_modules|\.venv|\.git)\//.test(path));
}
