import { taskLines } from "../../domain/task-list/task-list.js";
import type { ConversationState } from "../../ports/conversation.js";
import type { Message } from "../../ports/message.js";
import { describeSpending } from "./describe-cost.js";

const HEADINGS = { user: "## User", assistant: "## Assistant", tool: undefined };

export function conversationAsMarkdown({
  id,
  title,
  folder,
  model,
  spent,
  messages,
  tasks,
}: ConversationState): string {
  const facts = [
    `Conversation: ${id}`,
    `Folder: ${folder}`,
    `Model: ${model}`,
    `Usage: ${describeSpending(spent, true)}`,
  ];
  const body = messages.flatMap(({ role, blocks }) => [HEADINGS[role], ...blocks.map(blockAsMarkdown)]);
  const taskList = tasks.length > 0 && `## Tasks\n\n${fenced(taskLines(tasks))}`;
  return [`# ${title}`, facts.map((fact) => `- ${fact}`).join("\n"), ...body, taskList].filter(Boolean).join("\n\n");
}

function blockAsMarkdown(block: Message["blocks"][number]): string {
  switch (block.kind) {
    case "text":
      return block.note ? quoted("Note", block.text) : block.text;
    case "thinking":
      return block.text && quoted("Thinking", block.text);
    case "image":
      return `*(${block.mediaType})*`;
    case "tool_call":
      return `**Call** \`${block.name}\`\n\n${fenced(JSON.stringify(block.input, null, 2), "json")}`;
    case "tool_result":
      return `**${block.isError ? "Error" : "Result"}**\n\n${fenced(block.output)}`;
  }
}

function quoted(label: string, text: string): string {
  return `> *${label}:* ${text.replaceAll("\n", "\n> ")}`;
}

/** The fence is longer than any run of backticks inside. */
function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
