import type { ToolCallBlock } from "../../ports/message.js";
import type { Tool, ToolResult } from "../../ports/tool.js";
import type { Run } from "../run/run.js";
import type { SpanPlan } from "../tracing/tracing.js";

/** A call's `execute_tool` span. A name that is no tool's is the model's own text, so the span doesn't hold it. */
export function toolSpan(call: ToolCallBlock, tool: Tool | undefined, { state }: Run): SpanPlan<ToolResult> {
  const name = tool?.name ?? "unknown";
  return {
    name: `execute_tool ${name}`,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.conversation.id": state.id,
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.call.id": call.id,
    },
    content: () => ({ "gen_ai.tool.call.arguments": call.input }),
    outcome: (result) => ({
      content: { "gen_ai.tool.call.result": result.output },
      error: result.isError ? { type: tool ? errorType(result) : "unknown_tool" } : undefined,
    }),
  };
}

function errorType({ detail }: ToolResult): string {
  return detail?.kind === "denied" || detail?.kind === "stopped" ? detail.kind : "tool_error";
}
