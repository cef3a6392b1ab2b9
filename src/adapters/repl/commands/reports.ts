import { taskLines } from "../../../domain/task-list/task-list.js";
import { count, formatCost, formatTokens } from "../../../domain/text/amounts.js";
import { columns } from "../columns.js";
import { describeSpending } from "../describe-cost.js";
import type { SlashCommand } from "./command.js";

export const tasks: SlashCommand = {
  name: "tasks",
  summary: "Show the task list",
  run: (session) => session.say(taskLines(session.agent.conversation.state.tasks) || "No tasks."),
};

export const status: SlashCommand = {
  name: "status",
  summary: "Show the session file, message count, model and mode",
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
  run(session) {
    const { spent, priced, costLeft } = session.status();
    const cap = costLeft === undefined ? "" : ` ${formatCost(costLeft)} of the cap is left.`;
    session.say(`This conversation: ${describeSpending(spent, priced)}.${cap}`);
  },
};

export const mcp: SlashCommand = {
  name: "mcp",
  summary: "Show the MCP servers",
  run(session, _args, services) {
    const lines = services.mcp
      .status()
      .map(({ id, state, tools, detail }) => `${id}: ${state}, ${count(tools, "tool")}${detail ? ` (${detail})` : ""}`);
    session.say(lines.join("\n") || "No MCP servers. Add one with --mcp.");
  },
};
