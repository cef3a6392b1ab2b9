import type { Randomness } from "../../ports/clock.js";
import type { RunError } from "../../ports/events.js";
import type { AssistantBlock, AssistantMessage, Message } from "../../ports/message.js";
import type { ModelFailure, ModelReply } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Compactor } from "../compaction/compactor.js";
import { fail, ok } from "../result.js";
import { countImages, withoutImages } from "./images.js";
import { asRunError, type ModelClient, type PaidReply } from "./model-client.js";
import { sendable } from "./request.js";
import type { Run } from "./run.js";
import { contextTokens } from "./tokens.js";

/** Each repair shrinks the request, so this is only a backstop. */
const MAX_REPAIRS = 8;
/** A call's progress is reported this often, and so a short call's never. */
const DRAFTING_STEP_CHARS = 1024;

export interface ReplyParts {
  readonly model: ModelClient;
  readonly compactor: Compactor;
  readonly random: Randomness;
}

export interface Reply {
  readonly message: AssistantMessage;
  readonly stop: ModelReply["stop"];
}

/** Gets and records the model's next reply, repairing the history if the provider refuses it. */
export async function nextReply(run: Run, parts: ReplyParts): Promise<Result<Reply, RunError>> {
  const roomMade = await parts.compactor.compactIfDue(run);
  if (!roomMade.ok) return roomMade;
  for (let repairs = 0; ; repairs++) {
    const reply = await stream(run, parts.model);
    if (reply.ok) return ok(await keep(run, reply.value, parts));
    if (run.haltedBy || repairs === MAX_REPAIRS) return fail(run.haltedBy ?? asRunError(reply.error));
    const repaired = await repair(run, reply.error, parts.compactor);
    if (!repaired.ok) return repaired;
  }
}

async function stream(run: Run, model: ModelClient): ReturnType<ModelClient["request"]> {
  const { system, tools, messages } = run.state;
  const prompt = { system, tools, messages: sendable(messages, model.gateway), tokens: contextTokens(run.state) };
  let shown: string[] = [];
  let drafted = 0;
  run.phase = "invoking";
  const reply = await model.request(run, prompt, {
    onDelta(delta) {
      run.phase = "streaming";
      if (delta.kind === "activity" || delta.text === "") return;
      if (delta.kind === "tool_call") {
        const completesStep = (drafted % DRAFTING_STEP_CHARS) + delta.text.length >= DRAFTING_STEP_CHARS;
        drafted += delta.text.length;
        return completesStep ? run.emit({ kind: "tool_drafting", name: delta.name, chars: drafted }) : undefined;
      }
      if (delta.kind === "text") shown.push(delta.text);
      return run.emit({ kind: delta.kind === "text" ? "text_delta" : "thinking_delta", delta: delta.text });
    },
    onWithdrawn() {
      shown = [];
      drafted = 0;
    },
  });
  // The user has read the partial answer, so the model must know that it gave it.
  const text = !reply.ok && run.haltedBy ? shown.join("") : "";
  if (text.trim())
    await run.record({ type: "assistant", message: { role: "assistant", blocks: [{ kind: "text", text }] } });
  return reply;
}

async function keep(run: Run, reply: PaidReply, { model, random }: ReplyParts): Promise<Reply> {
  const blocks: AssistantBlock[] = [];
  const isTaken = (id: string) =>
    id === "" || hasCall({ blocks }, id) || run.state.messages.some((one) => hasCall(one, id));
  for (const block of reply.blocks) {
    blocks.push(block.kind === "tool_call" && isTaken(block.id) ? { ...block, id: `call_${random.id()}` } : block);
  }
  const message: AssistantMessage = { role: "assistant", blocks, origin: model.gateway.origin };
  await run.record({ type: "assistant", message, spent: reply.spent });
  await model.announce(run, reply.spent);
  return { message, stop: reply.stop };
}

function hasCall({ blocks }: Pick<Message, "blocks">, id: string): boolean {
  return blocks.some((block) => block.kind === "tool_call" && block.id === id);
}

/** Succeeds only by changing the history, so the same refused request is never sent again. */
async function repair(
  run: Run,
  failure: ModelFailure | RunError,
  compactor: Compactor,
): Promise<Result<unknown, RunError>> {
  const { messages } = run.state;
  const images = countImages(messages);
  if (images > 0 && (failure.kind === "media" || failure.kind === "too_large")) {
    const dropped = failure.kind === "media" ? images : Math.ceil(images / 2);
    const changes = { messages: withoutImages(messages, "the provider refused it", dropped) };
    await run.record({ type: "rebased", reason: "media", changes });
    return ok(await run.warn(`Removed ${dropped} of ${images} images from the conversation: ${failure.message}`));
  }
  if (failure.kind === "stale_thinking" && messages.some((message) => "origin" in message)) {
    return ok(await run.record({ type: "rebased", reason: "thinking", changes: {} }));
  }
  if (failure.kind === "overflow" || failure.kind === "too_large") return compactor.relieve(run, failure.message);
  return fail(asRunError(failure));
}
