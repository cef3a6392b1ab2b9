import type { Spending } from "../../ports/conversation.js";
import type { RunError } from "../../ports/events.js";
import type { ModelCard, ModelFailure, ModelReply, ModelRequest } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import type { Span } from "../../ports/tracer.js";
import { addSpending } from "../conversation/usage.js";
import type { Run } from "../run/run.js";
import { chatMessage, errorOf, modelAttributes, usageAttributes } from "../tracing/gen-ai.js";
import type { SpanPlan } from "../tracing/tracing.js";

type Prompt = Pick<ModelRequest, "system" | "messages">;
type Answer = Result<ModelReply, ModelFailure | RunError>;
type Billed<T> = T & { readonly spent?: Spending };

/** Hears how each attempt at a request ended. */
export type AttemptListener = (attempt: Result<Billed<ModelReply>, Billed<ModelFailure | RunError>>) => void;

/** Makes a request in a `chat` span. As the conventions ask, one span covers all of its attempts. */
export function traceRequest<T extends Answer>(
  run: Run,
  card: ModelCard,
  prompt: Prompt,
  work: (onAttempt?: AttemptListener) => Promise<T>,
): Promise<T> {
  return run.tracing.span<T>(
    () => requestSpan(run, card, prompt),
    (span) => work(span && attemptRecorder(span, card)),
  );
}

function requestSpan({ state }: Run, card: ModelCard, { system, messages }: Prompt): SpanPlan<Answer> {
  // A history is extended in place, and the content is read only when the span ends.
  const sent = [...messages];
  return {
    name: `chat ${card.id}`,
    kind: "client",
    attributes: { "gen_ai.operation.name": "chat", "gen_ai.conversation.id": state.id, ...modelAttributes(card) },
    content: () => ({
      "gen_ai.system_instructions": [{ type: "text", content: system }],
      "gen_ai.input.messages": sent.map(chatMessage),
    }),
    outcome(reply) {
      if (!reply.ok) return { error: errorOf(reply.error) };
      const reason = finishReason(reply.value);
      const message = chatMessage({ role: "assistant", blocks: reply.value.blocks });
      return {
        attributes: { "gen_ai.response.model": reply.value.model, "gen_ai.response.finish_reasons": [reason] },
        content: { "gen_ai.output.messages": [{ ...message, finish_reason: reason }] },
      };
    },
  };
}

/** Keeps the span's usage at the sum of its attempts, since one that broke off is billed too. */
function attemptRecorder(span: Span, card: ModelCard): AttemptListener {
  let total: Spending | undefined;
  return (attempt) => {
    const { spent } = attempt.ok ? attempt.value : attempt.error;
    if (spent) {
      total = total ? addSpending(total, spent) : spent;
      span.setAttributes(usageAttributes(total, card));
    }
    if (attempt.ok) return;
    const { error } = attempt;
    span.addEvent("attempt_failed", { "error.type": errorOf(error).type, "indusagi.request.id": error.requestId });
  };
}

function finishReason({ stop, blocks }: ModelReply): string {
  if (stop !== "end") return stop;
  return blocks.some(({ kind }) => kind === "tool_call") ? "tool_call" : "stop";
}
