import type { Clock, Randomness } from "../../ports/clock.js";
import type { RunError } from "../../ports/events.js";
import type { AssistantBlock, AssistantMessage, ImageBlock, Message } from "../../ports/message.js";
import type { ModelFailure, ModelReply } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Compactor } from "../compaction/compactor.js";
import { CallIds } from "../conversation/call-ids.js";
import { hasThinking } from "../conversation/fold.js";
import { imagesOf, withoutImages } from "../conversation/images.js";
import { sentMessages } from "../conversation/pruning.js";
import { RequestWriter } from "../conversation/request-writer.js";
import { contextTokens } from "../conversation/tokens.js";
import { asRunError, type ModelClient, type PaidReply, type Prompt } from "../model-call/model-client.js";
import type { OutputLimit } from "../model-call/output-limit.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";
import { oneLine } from "../text/clip.js";
import type { CacheWarmer } from "./cache-warmer.js";

/** Each repair shrinks the request, so this is only a backstop. */
const MAX_REPAIRS = 8;
/** A streaming call's progress is reported every this many characters, so a short call reports none. */
const DRAFTING_STEP_CHARS = 1024;

export interface Reply {
  readonly message: AssistantMessage;
  readonly stop: ModelReply["stop"];
  readonly limit: OutputLimit;
}

/** Gets one conversation's replies from the model, and records them. */
export class ReplyRequester {
  readonly #writer = new RequestWriter();
  readonly #callIds = new CallIds();

  /** `intendedName` corrects a misspelt tool's name. */
  constructor(
    private readonly model: ModelClient,
    private readonly compactor: Compactor,
    private readonly warmer: CacheWarmer | undefined,
    private readonly clock: Clock,
    private readonly random: Randomness,
    private readonly intendedName: (written: string) => string,
  ) {}

  /** Gets the next reply. If the provider refuses the history, that is repaired, and the request made again. */
  async requestWithRepair(run: Run): Promise<Result<Reply, RunError>> {
    const compacted = await this.compactor.compactIfDue(run);
    if (!compacted.ok) return compacted;
    for (let repairs = 0; ; repairs++) {
      const { system, tools, messages: history } = run.state;
      const messages = this.#writer.toModelMessages(history, this.model.gateway, run.state);
      const prompt = { system, tools, messages, tokens: contextTokens(run.state), sender: this.#writer };
      const sentAt = this.clock.now();
      this.warmer?.suspend();
      const reply = await this.#stream(run, prompt);
      if (reply.ok) {
        const message = await this.#record(run, reply.value, sentAt);
        this.warmer?.resume(run.conversation, prompt, reply.value.spent.usage);
        // The limit is worked out afresh, since the gateway may have learned a lower one.
        return ok({ message, stop: reply.value.stop, limit: this.model.outputLimit(prompt.tokens) });
      }
      this.warmer?.resume(run.conversation, prompt);
      if (run.haltedBy || repairs === MAX_REPAIRS) return fail(run.haltedBy ?? asRunError(reply.error));
      const repaired = await repair(run, reply.error, this.compactor);
      if (!repaired.ok) return repaired;
    }
  }

  async #stream(run: Run, prompt: Prompt): ReturnType<ModelClient["request"]> {
    let shown: string[] = [];
    let drafted = 0;
    run.phase = "invoking";
    const reply = await this.model.request(run, prompt, {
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
    // A refusal can come after text, as when a server turns out to have dropped part of the prompt.
    if (!reply.ok && !run.haltedBy && reply.error.kind === "overflow" && shown.length > 0) {
      await run.warn(`Disregard that reply: ${reply.error.message}.`);
    }
    // The user has read the partial answer, so the model must know that it gave it.
    const text = !reply.ok && run.haltedBy ? shown.join("") : "";
    if (text.trim())
      await run.record({ type: "assistant", message: { role: "assistant", blocks: [{ kind: "text", text }] } });
    return reply;
  }

  async #record(run: Run, reply: PaidReply, sentAt: number): Promise<AssistantMessage> {
    const blocks: AssistantBlock[] = [];
    const earlierIds = this.#callIds.in(run.state);
    const isTaken = (id: string) =>
      earlierIds.has(id) || blocks.some((one) => one.kind === "tool_call" && one.id === id);
    /** A duplicate id with a numeric suffix keeps its form, since some models need ids in their own format. */
    const freeId = (id: string): string => {
      if (id !== "" && !isTaken(id)) return id;
      const stem = /^(.*[:_])\d+$/.exec(id)?.[1];
      let count = (run.state.messages.length + (run.state.summarised?.length ?? 0)) >> 1;
      while (stem && isTaken(stem + count)) count++;
      return stem ? stem + count : `call_${this.random.id()}`;
    };
    for (const block of reply.blocks) {
      const isCall = block.kind === "tool_call";
      blocks.push(isCall ? { ...block, id: freeId(block.id), name: this.intendedName(block.name) } : block);
    }
    const message: AssistantMessage = { role: "assistant", blocks, origin: this.model.gateway.origin };
    await run.record({ type: "assistant", message, spent: reply.spent, sentAt });
    await this.model.announce(run, reply.spent);
    return message;
  }
}

/** Succeeds only by changing the history, so the same refused request is never sent again. */
async function repair(
  run: Run,
  failure: ModelFailure | RunError,
  compactor: Compactor,
): Promise<Result<unknown, RunError>> {
  const { messages } = run.state;
  const sent = sentMessages(run.state);
  const images = imagesOf(sent);
  if (images.length > 0 && (failure.kind === "media" || failure.kind === "too_large")) {
    const dropped = imagesToDrop(failure, sent);
    const changes = {
      messages: withoutImages(messages, `the provider refused it (${oneLine(failure.message, 300)})`, dropped),
    };
    await run.record({ type: "rebased", reason: "media", changes });
    const share = `${dropped.length} of ${images.length}`;
    return ok(await run.warn(`Removed ${share} images from the conversation: ${failure.message}`));
  }
  if (failure.kind === "stale_thinking" && messages.some(hasThinking)) {
    return ok(await run.record({ type: "rebased", reason: "thinking", changes: {} }));
  }
  if (failure.kind === "overflow" || failure.kind === "too_large")
    return compactor.compactAfterOverflow(run, failure.message);
  return fail(asRunError(failure));
}

/** The images that the provider names. Otherwise the older half if there are too many, or those never yet accepted. */
function imagesToDrop({ kind, images: named = [] }: ModelFailure, messages: readonly Message[]): ImageBlock[] {
  const all = imagesOf(messages);
  const candidates = [
    all.filter((image) => named.includes(image)),
    kind === "too_large" ? all.slice(0, Math.ceil(all.length / 2)) : [],
    imagesOf(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)),
  ];
  return candidates.find((images) => images.length > 0) ?? all;
}
