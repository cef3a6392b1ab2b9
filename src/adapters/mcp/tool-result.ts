import { ContentBlockSchema } from "@modelcontextprotocol/sdk/types.js";
import { formatBytes } from "../../domain/text/amounts.js";
import type { ImageBlock, JsonObject } from "../../ports/message.js";
import type { ToolResult } from "../../ports/tool.js";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"] as const;

export function toolResultOf({ content, structuredContent, isError }: JsonObject): ToolResult {
  const parts = [content ?? []].flat().map(partOf);
  const texts = parts.filter((part) => typeof part === "string").filter(Boolean);
  const images = parts.filter((part) => typeof part !== "string");
  if (structuredContent != null && (parts.length === 0 || !isRepeated(structuredContent, content, texts))) {
    texts.push(JSON.stringify(structuredContent));
  }
  return {
    output: texts.join("\n") || (images.length > 0 ? "The result is attached." : "The tool returned nothing."),
    ...(isError === true && { isError }),
    ...(images.length > 0 && { images }),
  };
}

function partOf(given: unknown): string | ImageBlock {
  const block = ContentBlockSchema.safeParse(given).data;
  switch (block?.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return binaryPart(block.data, block.mimeType);
    case "resource_link":
      return [`Resource ${block.name}: ${block.uri}`, block.description].filter(Boolean).join("\n");
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return `Resource ${resource.uri}:\n${resource.text}`;
      return binaryPart(resource.blob, resource.mimeType);
    }
    default:
      return JSON.stringify(given);
  }
}

function binaryPart(data: string, mimeType = "binary data"): string | ImageBlock {
  const mediaType = IMAGE_TYPES.find((type) => type === mimeType);
  if (mediaType) return { kind: "image", mediaType, data };
  return `[${formatBytes(Buffer.byteLength(data, "base64"))} of ${mimeType}, which can't be shown]`;
}

/** Most servers repeat their content as the structured result, bare or under one key. It shouldn't be paid for twice. */
function isRepeated(structured: unknown, content: unknown, texts: readonly string[]): boolean {
  const compact = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value)).replace(/\s/g, "");
  const values = Object.values(structured ?? {});
  const forms = [structured, ...(values.length === 1 ? values : [])].map(compact);
  return [content, ...texts].some((shown) => forms.includes(compact(shown)));
}
