import type { UserMessage } from "../../../ports/message.js";
import type { TeamReport } from "../../../ports/team.js";

/** What the user wrote, without the runtime's notes. */
export function wordsOf({ blocks }: UserMessage): string {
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
