import type { FileDiff, FileFailure } from "../../ports/files.js";
import type { ToolDetail } from "../../ports/message.js";
import type { ToolResult } from "../../ports/tool.js";

export const MAX_RESULT_CHARS = 30_000;

export function toolError(output: string): ToolResult {
  return { output, isError: true };
}

export function stopped(output: string): ToolResult {
  return { ...toolError(output), detail: { kind: "stopped" } };
}

export const NOT_RUN = stopped("Not run: the turn was stopped first.");

/** A model that has guessed a path wrongly needs a next step, or it guesses again. */
export function fileError(verb: string, path: string, { code, message }: FileFailure): ToolResult {
  const advice = code === "missing" ? ". To find it, give search_files a file_pattern." : "";
  return toolError(`Can't ${verb} ${path}: ${message}${advice}`);
}

/** The files that a call changed. */
export function diffsOf(detail: ToolDetail | undefined): readonly FileDiff[] {
  return detail?.kind === "diff" ? [detail] : detail?.kind === "diffs" ? detail.files : [];
}
