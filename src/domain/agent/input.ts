import type { UserBlock } from "../../ports/message.js";
import type { ApprovalAnswer } from "../../ports/permission.js";

export type Prompt = string | readonly UserBlock[];

/** What starts a run: a prompt, or the answer to the approval that the conversation waits for. */
export type Input = Prompt | ApprovalAnswer;

export function blocksOf(prompt: Prompt): readonly UserBlock[] {
  return typeof prompt === "string" ? [{ kind: "text", text: prompt }] : prompt;
}

/** With neither part, a run carries on from the last stored step. */
export interface TurnInput {
  readonly blocks?: readonly UserBlock[];
  readonly answer?: ApprovalAnswer;
}

/** Throws on anything else, since types don't reach JavaScript callers. */
export function readInput(input: Input | undefined): TurnInput {
  if (input === undefined) return {};
  if (typeof input === "string") return { blocks: blocksOf(input) };
  if (Array.isArray(input) && input.every(isBlock)) return { blocks: input };
  if (isAnswer(input)) return { answer: input };
  throw new TypeError(
    "a run takes a string, a list of { kind } blocks, or { approval, allow }; earlier messages go in the agent's `history`",
  );
}

export function isBlank({ blocks }: TurnInput): boolean {
  return blocks?.every((block) => block.kind === "text" && block.text.trim() === "") ?? false;
}

function isBlock(block: UserBlock | undefined): boolean {
  if (block?.kind === "image") return typeof block.mediaType === "string" && typeof block.data === "string";
  return block?.kind === "text" && typeof block.text === "string";
}

function isAnswer(input: unknown): input is ApprovalAnswer {
  const { approval, allow, reason = "", always = false } = Object(input);
  const isDecision = typeof allow === "boolean" && typeof reason === "string" && typeof always === "boolean";
  return isDecision && typeof approval === "string";
}
