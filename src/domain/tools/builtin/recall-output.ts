import type { Message, ToolCallBlock, UserBlock } from "../../../ports/message.js";
import type { Tool, ToolResult } from "../../../ports/tool.js";
import { callOf, RECALL_TOOL } from "../../conversation/pruning.js";
import type { Gate } from "../../permissions/gate.js";
import type { SecretMask } from "../../permissions/secret-mask.js";
import { head, oneLine } from "../../text/clip.js";
import { defineTool } from "../define-tool.js";
import { MAX_RESULT_CHARS, toolError } from "../results.js";

const MAX_MATCHES = 20;
const EXCERPT_CHARS = 200;
/** It leaves room for the line that says how to go on. */
const PART_CHARS = MAX_RESULT_CHARS - 100;

/** A tool's output, something that the user said, or a note of the runtime's. */
interface Item extends Pick<ToolResult, "output" | "images"> {
  readonly id: string;
  readonly source: ToolCallBlock | string;
}

/** The history may be older than a rule or a known secret, so both are applied again. */
interface Guards {
  readonly gate: Gate;
  readonly mask: SecretMask;
}

export function recallOutput(history: () => readonly Message[], guards: Guards): Tool {
  return defineTool({
    name: RECALL_TOOL,
    description:
      "Get back dropped or summarised tool output, or the user's earlier words, by id. To find ids, give text to search for. For a file as it is now, read it again.",
    inputSchema: {
      type: "object",
      properties: { id: { type: "string" }, offset: { type: "integer", minimum: 0 }, search: { type: "string" } },
      additionalProperties: false,
    },
    effect: "read",
    access: () => ({ kind: "none" }),
    async run({ id, offset = 0, search = "" }): Promise<ToolResult> {
      const items = itemsOf(history());
      if (!id) return { output: (await matches(items, search.toLowerCase(), guards)) || "Nothing matches." };
      const found = items.findLast((item) => item.id === id);
      if (!found) return toolError(`Nothing has the id ${id}.`);
      if (await isWithheld(found, guards.gate)) return toolError("Refused: a rule now denies reading that file.");
      return { output: partOf(guards.mask.apply(found.output), offset), images: offset ? undefined : found.images };
    },
  });
}

function itemsOf(messages: readonly Message[]): Item[] {
  return messages.flatMap(({ role, blocks }, index): Item[] => {
    if (role === "assistant") return [];
    if (role === "tool") {
      return blocks.map((result) => {
        const { callId: id, output, images } = result;
        return { id, source: callOf(result, messages[index - 1]) ?? "a tool", output, images };
      });
    }
    // A note may quote a hook, a file or a server, so it must not pass for the user's words.
    const notes = blocks.filter((block) => block.kind === "text" && block.note);
    const words = blocks.filter((block) => !notes.includes(block));
    return [...itemOf(notes, `note_${index}`, "a note"), ...itemOf(words, `user_${index}`, "the user")];
  });
}

function itemOf(blocks: readonly UserBlock[], id: string, source: string): Item[] {
  const output = blocks.flatMap((block) => (block.kind === "text" ? block.text : [])).join("\n\n");
  return blocks.length > 0 ? [{ id, source, output, images: blocks.filter((block) => block.kind === "image") }] : [];
}

async function isWithheld({ source }: Item, gate: Gate): Promise<boolean> {
  if (typeof source === "string") return false;
  const { path, command } = source.input;
  if (typeof command === "string") return gate.deniesReading({ kind: "command", command });
  return typeof path === "string" && gate.deniesReading({ kind: "read", path });
}

function partOf(output: string, offset: number): string {
  const part = head(output.slice(offset), PART_CHARS);
  const end = offset + part.length;
  return end < output.length ? `${part}\n[${output.length - end} characters follow; give offset ${end}]` : part;
}

/** One line for each match, newest first. Earlier recalls are left out, since they repeat other items. */
async function matches(items: readonly Item[], wanted: string, { gate, mask }: Guards): Promise<string> {
  const lines: string[] = [];
  for (const item of items.toReversed()) {
    const isRecall = typeof item.source !== "string" && item.source.name === RECALL_TOOL;
    if (isRecall || !matchIn(item, wanted) || (await isWithheld(item, gate))) continue;
    // An excerpt could cut a secret in two, and the mask would not know either half.
    const line = matchIn(item, wanted, (text) => mask.apply(text));
    if (line && lines.length === MAX_MATCHES) {
      return [...lines, "Older ones match too. Search for something narrower."].join("\n");
    }
    if (line) lines.push(line);
  }
  return lines.join("\n");
}

function matchIn({ id, source, output }: Item, wanted: string, masked = (text: string) => text): string | undefined {
  const from = masked(typeof source === "string" ? source : `${source.name} ${JSON.stringify(source.input)}`);
  const [name, text] = [oneLine(from, EXCERPT_CHARS), masked(output)];
  const at = text.toLowerCase().indexOf(wanted);
  if (at < 0 && !name.toLowerCase().includes(wanted)) return undefined;
  const start = Math.max(at - EXCERPT_CHARS / 2, 0);
  const place = at >= PART_CHARS ? `, at offset ${start}` : "";
  return `${id}, from ${name}${place}: ${oneLine(text.slice(start, start + EXCERPT_CHARS), EXCERPT_CHARS)}`;
}
