import type { Message } from "../../../ports/message.js";
import type { Tool } from "../../../ports/tool.js";
import { RECALL_TOOL } from "../../conversation/pruning.js";
import { defineTool } from "../define-tool.js";
import { toolError } from "../results.js";

export function recallOutput(history: () => readonly Message[]): Tool {
  return defineTool({
    name: RECALL_TOOL,
    description: "Get back a tool's output that was dropped, as it was then. For a file as it is now, read it again.",
    inputSchema: {
      type: "object",
      properties: { id: { type: "string" } },
      required: ["id"],
      additionalProperties: false,
    },
    effect: "read",
    access: () => ({ kind: "none" }),
    run({ id }) {
      const results = history().flatMap(({ role, blocks }) => (role === "tool" ? blocks : []));
      const found = results.find(({ callId }) => callId === id);
      return found ? { output: found.output, images: found.images } : toolError(`No output has the id ${id}.`);
    },
  });
}
