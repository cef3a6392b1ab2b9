import type { Message } from "../../ports/message.js";
import { note } from "./history.js";

export function countImages(messages: readonly Message[]): number {
  let total = 0;
  for (const block of messages.flatMap<Message["blocks"][number]>(({ blocks }) => blocks)) {
    if (block.kind === "image") total += 1;
    if (block.kind === "tool_result") total += block.images?.length ?? 0;
  }
  return total;
}

/** Swaps the oldest `limit` images for a note that gives the reason. */
export function withoutImages(messages: readonly Message[], reason: string, limit = Infinity): Message[] {
  const placeholder = `[image removed: ${reason}]`;
  let left = limit;
  return messages.map((message): Message => {
    if (message.role === "assistant") return message;
    if (message.role === "user") {
      const blocks = message.blocks.map((block) => (block.kind === "image" && left-- > 0 ? note(placeholder) : block));
      return { ...message, blocks };
    }
    const blocks = message.blocks.map((result) => {
      if (!result.images?.length || left <= 0) return result;
      const images = result.images.filter(() => left-- <= 0);
      return { ...result, output: `${result.output}\n${placeholder}`, images: images.length > 0 ? images : undefined };
    });
    return { role: "tool", blocks };
  });
}
