import type { FileFailure } from "../../../ports/files.js";
import type { ToolResult } from "../../../ports/tool.js";
import { toolError } from "../pipeline.js";

/** A model that has guessed a path wrongly needs a next step, or it guesses again. */
export function fileError(verb: string, path: string, { code, message }: FileFailure): ToolResult {
  const advice = code === "missing" ? ". To find it, give search_files a file_pattern." : "";
  return toolError(`Can't ${verb} ${path}: ${message}${advice}`);
}
