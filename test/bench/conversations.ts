// Stored conversations for the jobs to resume. The product writes each one's start, so it is in today's format.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { answer } from "./harness/model.js";
import { indusagi, PROMPT, type Site } from "./harness/site.js";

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
