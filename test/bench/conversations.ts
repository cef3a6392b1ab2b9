// Stored conversations for the jobs to resume. The product writes each one's start, so it is in today's format.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { times } from "./harness/job.js";
import { answer } from "./harness/model.js";
import { indusagi, PROMPT, type Site, sourceMark, sourceText } from "./harness/site.js";

/** Large enough that no stored conversation is compacted. */
export const HUGE_WINDOW = 20_000_000;

export const said = (role, text) => ({ role, blocks: [{ kind: "text", text }] });

/** Gives the path for a conversation of one real turn and then these messages, and the text to put there. */
export async function storedConversation(site: Site, format: "journal" | "document", messages) {
  const path = join(site.root, format === "journal" ? "stored.jsonl" : "stored.json");
  await site.converse(indusagi("--session", path, "-p", PROMPT), [answer]);
  const start = readFileSync(path, "utf8");
  if (format === "journal") {
    const records = messages.map((message) => `${JSON.stringify({ type: message.role, message })}\n`);
    return { path, text: start + records.join("") };
  }
  const document = JSON.parse(start);
  return { path, text: JSON.stringify({ ...document, messages: [...document.messages, ...messages] }, null, 2) };
}

/** The same for a conversation of this size, with the mark in its last prompt. */
export async function longConversation(site: Site, format: "journal" | "document", megabytes) {
  site.useWindow(HUGE_WINDOW);
  const round = (index) => [said("user", sourceText(index)), said("assistant", "Noted.")];
  const rounds = Math.round((megabytes * 2 ** 20) / JSON.stringify(round(0)).length);
  return { ...(await storedConversation(site, format, times(rounds, round).flat())), lastMark: sourceMark(rounds - 1) };
}
