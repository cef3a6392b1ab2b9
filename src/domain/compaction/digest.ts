import type { Message, TaskItem, TextBlock, UserMessage } from "../../ports/message.js";
import { note } from "../conversation/history.js";
import { SUMMARY_HEADING } from "../conversation/markers.js";
import { CHARS_PER_TOKEN } from "../conversation/tokens.js";
import { taskLines } from "../task-list/task-list.js";
import { clipMiddle } from "../text/clip.js";

const OPENING = "Earlier messages were condensed. The user's requests in them follow word for word, oldest first.";
const FIRST_REQUEST_SHARE = 1.3;
const NO_SUMMARY = "Steps after this were dropped without a summary. Check the files before you rely on memory.";

/** The one message that stands in for the old history. Without a new summary, the last one is carried over. */
export function digest(
  old: readonly Message[],
  { summary, tasks, maxTokens }: { summary?: string; tasks: readonly TaskItem[]; maxTokens: number },
): { message: UserMessage; cutsFirstRequest: boolean } {
  const texts = old.flatMap(({ role, blocks }) =>
    role === "user" ? blocks.filter((block) => block.kind === "text") : [],
  );
  const maxChars = Math.floor(maxTokens * CHARS_PER_TOKEN);
  const [first, ...later] = texts.filter((block) => !block.note);
  // The first request is the task itself, so it may overrun the digest's room.
  const opening = first && { ...first, text: clipMiddle(first.text, Math.floor(maxChars * FIRST_REQUEST_SHARE)) };
  const laterChars = Math.max(maxChars * 0.6 - (opening?.text.length ?? 0), maxChars * 0.15);
  const requests = [...(opening ? [opening] : []), ...latestWithin(later, Math.floor(laterChars))];
  const earlier = texts.findLast((block) => block.note && block.text.startsWith(SUMMARY_HEADING))?.text;
  const account = summary === undefined ? earlier : SUMMARY_HEADING + summary;
  const notes = [
    account && clipMiddle(account, Math.floor(maxChars * 0.4)),
    summary === undefined && NO_SUMMARY,
    tasks.length > 0 && `Your task list:\n${taskLines(tasks)}`,
  ];
  const blocks = [note(OPENING), ...requests, ...notes.flatMap((text) => (text ? [note(text)] : []))];
  return { message: { role: "user", blocks }, cutsFirstRequest: opening?.text !== first?.text };
}

/** As many of the latest requests as fit. The very latest always stays, if only in part. */
function latestWithin(requests: readonly TextBlock[], maxChars: number): TextBlock[] {
  const kept: TextBlock[] = [];
  let left = maxChars;
  for (const request of requests.toReversed()) {
    const text = kept.length === 0 ? clipMiddle(request.text, maxChars) : request.text;
    if (text.length > left && kept.length > 0) continue;
    left -= text.length;
    kept.unshift({ ...request, text });
  }
  const omitted = requests.length - kept.length;
  return omitted > 0 ? [note(`(${omitted} other requests are left to the summary.)`), ...kept] : kept;
}
