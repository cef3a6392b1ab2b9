import type { FileDiff, FileFailure } from "../../ports/files.js";
import { TASK_ITEM_STATUSES, type ToolDetail } from "../../ports/message.js";
import type { ToolResult } from "../../ports/tool.js";
import { isObject } from "../json.js";
import { messageOf } from "../result.js";

export const MAX_RESULT_CHARS = 30_000;

const DETAIL_KINDS: readonly ToolDetail["kind"][] = ["diff", "diffs", "command", "denied", "stopped"];

/** What each field of a result may hold. */
const RESULT_FIELDS: Record<keyof ToolResult, (value: unknown) => boolean> = {
  output: (value) => typeof value === "string",
  isError: (value) => typeof value === "boolean",
  leftRunning: (value) => typeof value === "boolean" || value instanceof Promise,
  detail: (value) => DETAIL_KINDS.includes(Object(value).kind),
  images: (value) => Array.isArray(value) && value.every((image) => typeof image?.data === "string"),
  tasks: (value) =>
    Array.isArray(value) &&
    value.every((task) => typeof task?.title === "string" && TASK_ITEM_STATUSES.includes(task.status)),
};

/** What a tool returned, as a result. An object of any other shape is data, so none of it is dropped. */
export function resultOf(returned: unknown): ToolResult {
  if (typeof returned === "string") return { output: returned };
  if (isResult(returned)) return returned;
  try {
    return { output: JSON.stringify(returned) ?? "" };
  } catch (thrown) {
    return toolError(`The tool ran, but what it returned is not JSON: ${messageOf(thrown)}`);
  }
}

function isResult(value: unknown): value is ToolResult {
  if (!isObject(value) || typeof value.output !== "string") return false;
  return Object.entries(value).every(([name, field]) => {
    if (!Object.hasOwn(RESULT_FIELDS, name)) return false;
    return field === undefined || RESULT_FIELDS[name as keyof ToolResult](field);
  });
}

export function toolError(output: string): ToolResult {
  return { output, isError: true };
}

export function denied(reason: string): ToolResult {
  return { ...toolError(reason), detail: { kind: "denied" } };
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
