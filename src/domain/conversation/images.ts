import type { ImageBlock, Message } from "../../ports/message.js";
import { note } from "./history.js";

/** Oldest first. */
export function imagesOf(messages: readonly Message[]): ImageBlock[] {
  return messages
    .flatMap<Message["blocks"][number]>(({ blocks }) => blocks)
    .flatMap((block) => (block.kind === "tool_result" ? (block.images ?? []) : block.kind === "image" ? block : []));
}

/** Swaps images, by default all, for a note that gives the reason. */
export function withoutImages(messages: readonly Message[], reason: string, unwanted = imagesOf(messages)): Message[] {
  const placeholder = `[image removed: ${reason}]`;
  const dropped = new Set(unwanted);
  return messages.map((message): Message => {
    if (message.role === "assistant") return message;
    if (message.role === "user") {
      const blocks = message.blocks.map((block) =>
        block.kind === "image" && dropped.has(block) ? note(placeholder) : block,
      );
      return { ...message, blocks };
    }
    const blocks = message.blocks.map((result) => {
      if (!result.images?.some((image) => dropped.has(image))) return result;
      const images = result.images.filter((image) => !dropped.has(image));
      return { ...result, output: `${result.output}\n${placeholder}`, images: images.length > 0 ? images : undefined };
    });
    return { role: "tool", blocks };
  });
}
