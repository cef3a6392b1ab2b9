import { finalAnswer } from "../../../domain/conversation/history.js";
import { taskLines } from "../../../domain/task-list/task-list.js";
import { count, formatCost, formatTokens } from "../../../domain/text/amounts.js";
import { columns } from "../columns.js";
import { describeContext } from "../describe-context.js";
import { describeSpending } from "../describe-cost.js";
import type { SlashCommand } from "./command.js";

export const tasks: SlashCommand = {
  name: "tasks",
  summary: "Show the task list",
  runsAtOnce: true,
  run: (session) => session.say(taskLines(session.agent.conversation.state.tasks) || "No tasks."),
};

export const status: SlashCommand = {
  name: "status",
  summary: "Show the session file, message count, model and mode",
  runsAtOnce: true,
  run(session) {
    const { location, state } = session.agent.conversation;
    const { model, mode, planning, folder, contextTokens, contextWindow } = session.status();
    const rows = [
      ["Session file:", location ?? "(in memory)"],
      ["Conversation:", state.id],
      ["Messages:", `${state.messages.length}`],
      ["Context:", `${formatTokens(contextTokens)} of ${formatTokens(contextWindow)} tokens`],
      ["Model:", model],
      ["Permissions:", planning ? `read-only while planning, then ${mode}` : mode],
      ["Folder:", folder],
    ];
    session.say(columns(rows));
  },
};

export const cost: SlashCommand = {
  name: "cost",
  summary: "Show this conversation's tokens and cost",
  runsAtOnce: true,
  run(session) {
    const { spent, priced, costLeft } = session.status();
    const cap = costLeft === undefined ? "" : ` ${formatCost(costLeft)} of the cap is left.`;
    const { refreshes } = session.agent.conversation.state;
    const warming = refreshes ? ` Of that, ${formatCost(refreshes.cost)} kept the cache warm during pauses.` : "";
    session.say(`This conversation: ${describeSpending(spent, priced)}.${warming}${cap}`);
  },
};

export const context: SlashCommand = {
  name: "context",
  summary: "Show what fills the context window",
  runsAtOnce: true,
  yieldsToSkill: true,
  run: (session) => session.say(describeContext(session.agent.conversation.state, session.status().contextWindow)),
};

export const copy: SlashCommand = {
  name: "copy",
  summary: "Copy the last answer",
  runsAtOnce: true,
  yieldsToSkill: true,
  run(session) {
    const { messages } = session.agent.conversation.state;
    const last = messages.findLastIndex(({ role, blocks }) => role === "assistant" && blocks.at(-1)?.kind === "text");
    const answer = finalAnswer(messages.slice(0, last + 1));
    if (!answer) session.say("There is no answer to copy yet.");
    else if (session.copy(answer)) session.say("Copied the last answer, if your terminal lets programs copy.");
    else session.say("Only the terminal UI can copy. `indusagi sessions export` prints the conversation.", "error");
  },
};

export const mcp: SlashCommand = {
  name: "mcp",
  summary: "Show the MCP servers",
  runsAtOnce: true,
  run(session, _args, services) {
    const lines = services.mcp
      .status()
      .map(({ id, state, tools, detail }) => `${id}: ${state}, ${count(tools, "tool")}${detail ? ` (${detail})` : ""}`);
    session.say(lines.join("\n") || "No MCP servers. Add one with --mcp.");
  },
};
