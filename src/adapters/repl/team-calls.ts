import { TEAM_TOOLS } from "../../domain/tools/builtin/collections.js";
import type { Message } from "../../ports/message.js";
import type { TeamReport } from "../../ports/team.js";

export function isTeamTool(name: string): boolean {
  return TEAM_TOOLS.some((tool) => tool.name === name);
}

/** A report is a JSON object. One that was cut to fit no longer parses, but is still a report. */
export function isReport(output: string): boolean {
  return output.startsWith("{");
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

/** A team that ends while its lead waits in no call reports in a note. */
export function reportsNotedIn({ blocks }: Message): TeamReport[] {
  return blocks.flatMap((block) => (block.kind === "text" && block.note ? (reportIn(block.text) ?? []) : []));
}
