import { fileURLToPath } from "node:url";
import type { ContentBlock, EmbeddedResourceResource } from "@agentclientprotocol/sdk";
import { note } from "../../domain/conversation/history.js";
import { checkEncodedImage } from "../../domain/files/image.js";
import { fail, ok } from "../../domain/result.js";
import type { UserBlock } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";

/** A prompt as a REPL line, with the editor's attachments. */
export interface EditorPrompt {
  readonly line: string;
  readonly attachments: readonly UserBlock[];
}

export function readPrompt(blocks: readonly ContentBlock[]): Result<EditorPrompt> {
  let line = "";
  const attachments: UserBlock[] = [];
  for (const block of blocks) {
    const part = partOf(block);
    if (!part.ok) return part;
    const touches = /\S/.test(line.at(-1) ?? "") && /^\S/.test(part.value.line);
    line += (touches ? " " : "") + part.value.line;
    attachments.push(...part.value.attachments);
  }
  return ok({ line, attachments });
}

function partOf(block: ContentBlock): Result<EditorPrompt> {
  switch (block.type) {
    case "text":
      return ok({ line: block.text, attachments: [] });
    case "resource_link":
      return ok({ line: mention(block.uri), attachments: [] });
    case "resource":
      return embedded(block.resource);
    case "image":
      return image("[image]", block.data);
    case "audio":
      return fail("audio can't be sent to the model. Send text or an image.");
  }
}

/** A local file becomes an `@` mention, so that it is read through the gate. A fragment names the selected lines. */
function mention(uri: string): string {
  try {
    return `@"${fileURLToPath(uri)}"${new URL(uri).hash}`;
  } catch {
    return link(uri);
  }
}

/** In brackets, so that a name which starts with `!` or `/` is never taken for a command. */
function link(uri: string): string {
  return `<${uri}>`;
}

function embedded(resource: EmbeddedResourceResource): Result<EditorPrompt> {
  if (!("text" in resource)) return image(link(resource.uri), resource.blob);
  return ok({ line: link(resource.uri), attachments: [note(`The user attached ${resource.uri}:\n${resource.text}`)] });
}

function image(name: string, data: string): Result<EditorPrompt> {
  // The check takes the real type from the bytes.
  const checked = checkEncodedImage({ kind: "image", mediaType: "image/png", data });
  return checked.ok
    ? ok({ line: name, attachments: [checked.value] })
    : fail(`can't attach ${name}: ${checked.error}.`);
}
