import type { Agent } from "../../domain/agent/agent.js";
import { note } from "../../domain/conversation/history.js";
import type { RunOptions } from "../../domain/run/run-queue.js";
import type { UserBlock } from "../../ports/message.js";

const MENTION = /(?<=^|\s)@(?:"([^"\n]+)"|(\S+))/g;
const MAX_ATTACHMENTS = 20;

/** A prompt, with the files that it mentions as `@path`. They are read through the gate, like any other. */
export async function withAttachments(
  text: string,
  agent: Agent,
  isFile: (path: string) => Promise<boolean>,
  options: RunOptions,
): Promise<UserBlock[]> {
  const paths = new Set<string>();
  for (const [, quoted, bare = ""] of text.matchAll(MENTION)) {
    // A bare path may end a sentence.
    for (const path of quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)]+$/, "")]) {
      if (paths.size < MAX_ATTACHMENTS && (await isFile(path))) paths.add(path);
    }
  }
  const blocks: UserBlock[] = [{ kind: "text", text }];
  for (const path of paths) {
    const { output, images = [] } = await agent.callTool("read_file", { path }, { ...options, title: text });
    blocks.push(note(`The user attached ${path}:\n${output}`), ...images);
  }
  return blocks;
}
