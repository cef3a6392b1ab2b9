import type { RunError } from "../../ports/events.js";
import type { UserBlock } from "../../ports/message.js";
import type { ModelCard } from "../../ports/model.js";
import type { Run } from "../run/run.js";
import { chatMessage, errorOf, modelAttributes } from "../tracing/gen-ai.js";
import type { SpanPlan } from "../tracing/tracing.js";

interface Ending {
  readonly answer: string;
  readonly error?: RunError;
}

/** Does a run's work in an `invoke_agent` span. Usage is left to the requests' spans, so that a sum counts it once. */
export function traceRun<T extends Ending>(
  run: Run,
  card: ModelCard,
  prompt: readonly UserBlock[] | undefined,
  work: () => Promise<T>,
): Promise<T> {
  return run.tracing.span<T>(() => runSpan(run, card, prompt), work);
}

function runSpan({ id, state, tracing }: Run, card: ModelCard, blocks?: readonly UserBlock[]): SpanPlan<Ending> {
  return {
    name: `invoke_agent ${tracing.agent}`,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": tracing.agent,
      "gen_ai.conversation.id": state.id,
      ...modelAttributes(card),
      "indusagi.run.id": id,
    },
    content: () => ({ "gen_ai.input.messages": blocks && [chatMessage({ role: "user", blocks })] }),
    outcome({ answer, error }) {
      if (error) return { error: errorOf(error) };
      const message = chatMessage({ role: "assistant", blocks: [{ kind: "text", text: answer }] });
      return { content: { "gen_ai.output.messages": [{ ...message, finish_reason: "stop" }] } };
    },
  };
}
