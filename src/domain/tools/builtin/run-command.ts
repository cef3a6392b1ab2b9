import type { Grant } from "../../../ports/permission.js";
import type { ToolResult } from "../../../ports/tool.js";
import { resolvePath } from "../../paths.js";
import { jobStarted } from "../../text/result-wording.js";
import { describeEnd, type FinishedCommand, succeeded, withState } from "../command-results.js";
import type { Job } from "../jobs.js";
import { toolError } from "../results.js";
import { sandboxHint } from "../sandbox-hint.js";
import { defineBuiltin, type ToolDeps } from "../tool-deps.js";

const DEFAULT_TIMEOUT_SECS = 120;
const NOT_FOUND = 127;

export const runCommand = defineBuiltin({
  name: "run_command",
  description:
    "Run a bash command in the working folder, with no input or terminal. cd and variables don't carry over. To read, search or edit files, prefer the other tools.",
  inputSchema: {
    type: "object",
    properties: {
      command: { type: "string", minLength: 1 },
      timeout_secs: { type: "number", exclusiveMinimum: 0, description: "Default 120; none in the background" },
      background: { type: "boolean", description: "For servers and watchers: returns a job id for manage_job" },
      unsandboxed: { type: "boolean", description: "Ask the user to lift the sandbox, after it blocked this command" },
    },
    required: ["command"],
    additionalProperties: false,
  },
  effect: "change",
  access: ({ command, unsandboxed }) => ({ kind: "command", command, unsandboxed }),

  async run({ command, timeout_secs, background }, { callId, grant, folder, signal, progress }, deps) {
    const launch = async (from: string): Promise<ToolResult | undefined> => {
      const spec = { command, folder: from, confinement: grant.confinement, onlyReads: grant.onlyReads };
      const origin = { command, call: callId };
      let isAwaited = true;
      const onOutput = (text: string) => isAwaited && progress(text);
      const timeoutMs = (timeout_secs ?? DEFAULT_TIMEOUT_SECS) * 1000;
      const outcome = background
        ? await deps.commands.startJob({ ...spec, timeoutMs: timeout_secs && timeoutMs }, origin, signal)
        : await deps.commands.runInForeground({ ...spec, timeoutMs, onOutput }, origin, signal);
      isAwaited = false;
      if (!outcome.ok) return (await isFolder(from, deps)) ? toolError(`Can't run it: ${outcome.error}`) : undefined;
      const { value } = outcome;
      const result = "id" in value ? reportStart(value, command, grant, !background) : report(value, command, grant);
      const leftRunning = deps.commands.jobs.endOf("id" in value ? value.id : value.jobId);
      return { ...result, output: [result.output, ...deps.commands.takeNotes()].join("\n"), leftRunning };
    };
    return (await launch(folder)) ?? withoutFolder(folder, launch, deps);
  },
});

function reportStart(job: Job, command: string, grant: Grant, wasSentByUser: boolean): ToolResult {
  const { id, running, exit } = job;
  const output = running.takeOutput();
  job.isReported = exit !== undefined;
  const opening = jobStarted(id, wasSentByUser);
  const state = exit ? report({ ...exit, output }, command, grant) : { output: withState(output, "still running") };
  return { ...state, output: `${opening}\n${state.output}` };
}

function report(finished: FinishedCommand, command: string, { confinement, locked }: Grant): ToolResult {
  const { ending, code, durationMs, jobId } = finished;
  const lines = [describeEnd(finished)];
  if (jobId) lines.push(`What it left running is job ${jobId}.`);
  if (ending === "timed_out") lines.push("Raise timeout_secs, or use background for what doesn't end by itself.");
  if (code === NOT_FOUND && /^\s*apply_patch\b/m.test(command)) lines.push("apply_patch is a tool. Call it as one.");
  const hint = confinement && sandboxHint(command, finished, confinement, locked);
  if (hint) lines.push(hint);
  const exitCode = ending === "exited" ? code : undefined;
  const detail =
    ending === "stopped" ? ({ kind: "stopped" } as const) : ({ kind: "command", exitCode, durationMs } as const);
  return { output: lines.join("\n"), isError: !succeeded(finished), detail };
}

/** Commands move to the nearest folder that is left, but only once the model knows: its paths were meant for the old one. */
async function withoutFolder(
  folder: string,
  launch: (from: string) => Promise<ToolResult | undefined>,
  deps: ToolDeps,
): Promise<ToolResult> {
  let nearest = folder;
  while (nearest !== "/" && !(await isFolder(nearest, deps))) nearest = resolvePath(nearest, "..");
  const warning = `The working folder ${folder} no longer exists. Until it does, commands start in ${nearest}.`;
  const result = deps.commands.noteFolderGone() ? await launch(nearest) : undefined;
  return result ? { ...result, output: `[${warning}]\n${result.output}` } : toolError(`Not run. ${warning}`);
}

async function isFolder(path: string, { files }: ToolDeps): Promise<boolean> {
  return (await files.kindOf(path)) === "directory";
}
