import { CHARS_PER_TOKEN, estimateTokens, overheadTokens } from "../../domain/conversation/tokens.js";
import { promptTokens } from "../../domain/conversation/usage.js";
import type { Message, Usage } from "../../ports/message.js";
import type { ModelRequest } from "../../ports/model.js";
import type { Compat } from "../../ports/settings.js";

/** A smaller prompt count means that the server left out cached tokens, and not that it truncated the prompt. */
const MIN_WINDOW = 1000;
/** Each match costs at least about one token, which gives a lower bound on a text's tokens. */
const WORD_PART = /[\p{L}\p{N}]{1,8}/gu;

/** Our own count of a request's prompt. */
export function estimatePrompt(request: ModelRequest): number {
  return overheadTokens(request) + estimateTokens(request.messages);
}

/** The window that the server truncated the prompt to, if it counted fewer tokens than the prompt must have. */
export function truncatingWindow(request: ModelRequest, usage: Usage, { truncates }: Compat): number | undefined {
  const counted = promptTokens(usage);
  const nearestPower = 2 ** Math.round(Math.log2(counted));
  const fillsWindow = Math.abs(counted - nearestPower) <= nearestPower / 100;
  if (counted < MIN_WINDOW || !(truncates || fillsWindow)) return undefined;
  if (counted * 5 > estimatePrompt(request) * CHARS_PER_TOKEN) return undefined;
  const texts = [request.system, ...request.messages.flatMap(textsOf)];
  const atLeast = texts.reduce((sum, text) => sum + (text.match(WORD_PART)?.length ?? 0), 0);
  return counted < atLeast * 0.8 ? 2 ** Math.ceil(Math.log2(counted)) : undefined;
}

/** Thinking is left out, because chat templates drop earlier turns' thinking. */
function textsOf({ blocks }: Message): string[] {
  return blocks.flatMap((block) => {
    if (block.kind === "tool_call") return JSON.stringify(block.input);
    if (block.kind === "tool_result") return block.output;
    return block.kind === "text" ? block.text : [];
  });
}
