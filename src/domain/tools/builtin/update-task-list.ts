import { TASK_ITEM_STATUSES } from "../../../ports/message.js";
import { TASK_LIST_TOOL } from "../../task-list/task-list.js";
import { defineBuiltin } from "../tool-deps.js";

export const updateTaskList = defineBuiltin({
  name: TASK_LIST_TOOL,
  description: "Replace the task list that the user sees. Use it for work of three or more steps, and keep it current.",
  inputSchema: {
    type: "object",
    properties: {
      items: {
        type: "array",
        items: {
          type: "object",
          properties: {
            title: { type: "string" },
            status: { type: "string", enum: TASK_ITEM_STATUSES },
          },
          required: ["title", "status"],
          additionalProperties: false,
        },
      },
    },
    required: ["items"],
    additionalProperties: false,
  },
  effect: "read",
  access: () => ({ kind: "none" }),

  run({ items }) {
    const done = items.filter(({ status }) => status === "completed").length;
    return { output: `Task list updated: ${done} of ${items.length} completed.`, tasks: items };
  },
});
