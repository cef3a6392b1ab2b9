import type { Message, TaskItem, TextBlock, UserMessage } from "../../ports/message.js";
import { note } from "../agent/history.js";
import { CHARS_PER_TOKEN } from "../agent/tokens.js";
import { clipMiddle } from "../text/clip.js";
import { taskLines } from "../text/task-lines.js";

const OPENING = "Earlier messages were condensed. The user's requests in them follow word for word, oldest first.";
const SUMMARY_HEADING = "Summary of the work so far:\n";
const NO_SUMMARY = "Steps after this were dropped without a summary. Check the files before you rely on memory.";

/** The one message that stands in for the old history. Without a new summary, the last one is carried over. */
export function digest(
  old: readonly Message[],
  { summary, tasks, maxTokens }: { summary?: string; tasks: readonly TaskItem[]; maxTokens: number },
): UserMessage {
  const texts = old.flatMap(({ role, blocks }) =>
    role === "user" ? blocks.filter((block) => block.kind === "text") : [],
  );
  const maxChars = Math.floor(maxTokens * CHARS_PER_TOKEN);
  const requests = withinBudget(
    texts.filter((block) => !block.note),
    Math.floor(maxChars * 0.6),
  );
  const earlier = texts.findLast((block) => block.note && block.text.startsWith(SUMMARY_HEADING))?.text;
  const account = summary === undefined ? earlier : SUMMARY_HEADING + summary;
  const notes = [
    account && clipMiddle(account, Math.floor(maxChars * 0.4)),
    summary === undefined && NO_SUMMARY,
    tasks.length > 0 && `Your task list:\n${taskLines(tasks)}`,
  ];
  return { role: "user", blocks: [note(OPENING), ...requests, ...notes.flatMap((text) => (text ? [note(text)] : []))] };
}

/** The first request, then as many of the latest as fit. */
function withinBudget([first, ...later]: readonly TextBlock[], maxChars: number): TextBlock[] {
  if (!first) return [];
  const opening = { ...first, text: clipMiddle(first.text, maxChars) };
  let left = maxChars - opening.text.length;
  const kept: TextBlock[] = [];
  for (const request of later.toReversed()) {
    const isLatest = kept.length === 0;
    const text = isLatest ? clipMiddle(request.text, Math.max(left, Math.floor(maxChars / 2))) : request.text;
    left -= text.length;
    if (left >= 0 || isLatest) kept.unshift({ ...request, text });
    else left += text.length;
  }
  const omitted = later.length - kept.length;
  return [opening, ...(omitted > 0 ? [note(`(${omitted} other requests are left to the summary.)`)] : []), ...kept];
}
