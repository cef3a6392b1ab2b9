import type { UserMessage } from "../../../ports/message.js";
import type { TeamReport } from "../../../ports/team.js";

/** What the user wrote, without the runtime's notes. */
export function userText({ blocks }: UserMessage): string {
  return blocks.flatMap((block) => (block.kind === "image" ? ["[image]"] : block.note ? [] : [block.text])).join("\n");
}

/** Undefined if the output is not a whole report, as after a refusal or a compaction. */
export function reportIn(output: string): TeamReport | undefined {
  try {
    const report: TeamReport = JSON.parse(output);
    const isWhole = report.tasks.every(({ title, files }) => typeof title === "string" && Array.isArray(files));
    return isWhole ? report : undefined;
  } catch {
    return undefined;
  }
}

/** A report is stored as a JSON object. One that was cut to fit no longer parses, but is still a report. */
export function isStoredReport(output: string): boolean {
  return output.startsWith("{");
}

/**
 * The line that ends a command's output for the model. Its code is only for results that have no `detail`: a
 * background job's, a team's check, and stored ones without it.
 */
export function statusLineOf(output: string): { at: number; exitCode?: number } | undefined {
  const match = /(?:^|\n)\[(?:exit code (\d+)|stopped)\]\s*$/.exec(output);
  return match ? { at: match.index, exitCode: match[1] ? Number(match[1]) : undefined } : undefined;
}
