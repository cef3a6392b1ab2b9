import type { Message } from "../../../ports/message.js";
import type { Tool, ToolResult } from "../../../ports/tool.js";
import { callOf, RECALL_TOOL } from "../../conversation/pruning.js";
import { oneLine } from "../../text/clip.js";
import { defineTool } from "../define-tool.js";
import { toolError } from "../results.js";

const MAX_MATCHES = 20;
const EXCERPT_CHARS = 200;

/** A tool's output, or something that the user said. */
interface Item extends Pick<ToolResult, "output" | "images"> {
  readonly id: string;
  readonly source: string;
}

export function recallOutput(history: () => readonly Message[]): Tool {
  return defineTool({
    name: RECALL_TOOL,
    description:
      "Get back dropped or summarised tool output, or the user's earlier words, by id. To find ids, give text to search for. For a file as it is now, read it again.",
    inputSchema: {
      type: "object",
      properties: { id: { type: "string" }, search: { type: "string" } },
      additionalProperties: false,
    },
    effect: "read",
    access: () => ({ kind: "none" }),
    run({ id, search = "" }): ToolResult {
      const items = itemsOf(history());
      if (!id) return { output: matches(items, search.toLowerCase()).join("\n") || "Nothing matches." };
      const found = items.findLast((item) => item.id === id);
      return found ? { output: found.output, images: found.images } : toolError(`Nothing has the id ${id}.`);
    },
  });
}

function itemsOf(messages: readonly Message[]): Item[] {
  return messages.flatMap(({ role, blocks }, index): Item[] => {
    if (role === "assistant") return [];
    if (role === "user") {
      const output = blocks.flatMap((block) => (block.kind === "text" ? block.text : [])).join("\n\n");
      const images = blocks.filter((block) => block.kind === "image");
      return [{ id: `user_${index}`, source: "the user", output, images }];
    }
    return blocks.flatMap((result) => {
      const call = callOf(result, messages[index - 1]);
      const source = oneLine(`${call?.name} ${JSON.stringify(call?.input)}`, EXCERPT_CHARS);
      return call?.name === RECALL_TOOL
        ? []
        : { id: result.callId, source, output: result.output, images: result.images };
    });
  });
}

/** One line for each match, newest first. */
function matches(items: readonly Item[], wanted: string): string[] {
  const lines = items.toReversed().flatMap(({ id, source, output }) => {
    const at = output.toLowerCase().indexOf(wanted);
    if (at < 0 && !source.toLowerCase().includes(wanted)) return [];
    const start = Math.max(at - EXCERPT_CHARS / 2, 0);
    return `${id}, from ${source}: ${oneLine(output.slice(start, start + EXCERPT_CHARS), EXCERPT_CHARS)}`;
  });
  const surplus = lines.splice(MAX_MATCHES).length;
  return surplus > 0 ? [...lines, `${surplus} older ones match too. Search for something narrower.`] : lines;
}
