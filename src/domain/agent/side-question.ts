import type { RunError } from "../../ports/events.js";
import type { Message } from "../../ports/message.js";
import type { Result } from "../../ports/result.js";
import { note, pendingCalls, textOf } from "../conversation/history.js";
import { RequestWriter } from "../conversation/request-writer.js";
import { contextTokens, estimateTokens } from "../conversation/tokens.js";
import { asRunError, type ModelClient } from "../model-call/model-client.js";
import { fail, ok } from "../result.js";
import type { Run } from "../run/run.js";

const ASIDE = `This is a side question. Answer it briefly, in plain text without Markdown, from what you already know. \
Call no tool. Your work goes on separately, and neither the question nor your answer is kept.`;

/** Answers from the conversation as it stands, and records only the cost. The prefix is the same, so the cache holds. */
export async function answerAside(run: Run, model: ModelClient, question: string): Promise<Result<string, RunError>> {
  const { system, tools, messages: history } = run.state;
  const asked: Message = { role: "user", blocks: [note(ASIDE), { kind: "text", text: run.masked(question) }] };
  const messages = new RequestWriter().toModelMessages(
    [...withOpenCallsNoted(history), asked],
    model.gateway,
    run.state,
  );
  const tokens = contextTokens(run.state) + estimateTokens([asked]);
  const reply = await model.request(run, { system, tools, messages, tokens });
  if (!reply.ok) return fail(asRunError(reply.error));
  await run.record({ type: "spent", spent: reply.value.spent });
  const answer = textOf({ role: "assistant", blocks: reply.value.blocks }).trim();
  if (answer) return ok(answer);
  return fail({ kind: "model_failed", message: "the model gave no answer without tools. Ask it as a prompt." });
}

/** A call without a result would otherwise be reported as interrupted. */
function withOpenCallsNoted(history: readonly Message[]): readonly Message[] {
  const open = pendingCalls(history).map(
    ({ id }) => ({ kind: "tool_result", callId: id, output: "(No result yet.)", isError: false }) as const,
  );
  const last = history.at(-1);
  if (open.length === 0) return history;
  return last?.role === "tool"
    ? history.with(-1, { role: "tool", blocks: [...last.blocks, ...open] })
    : [...history, { role: "tool", blocks: open }];
}
