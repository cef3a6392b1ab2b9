import { columns } from "../../adapters/repl/columns.js";
import { describeSpending } from "../../adapters/repl/describe-cost.js";
import { commandLineRemedy } from "../../adapters/repl/remedies.js";
import { checkLive, type LiveCheck } from "../../domain/agent/live-check.js";
import { callsOf } from "../../domain/conversation/history.js";
import { modelName } from "../../domain/conversation/usage.js";
import { withRemedy } from "../../domain/remedy.js";
import { count, formatCost } from "../../domain/text/amounts.js";
import { oneLine } from "../../domain/text/clip.js";
import type { ModelReply } from "../../ports/model.js";
import { badUsage, fault } from "../boot/context.js";
import { NO_CREDENTIAL } from "../boot/model-choice.js";
import type { Resolved } from "../container/module.js";
import { TOKENS as T } from "../container/tokens.js";
import { numberFlag, textFlag } from "../invocation/parse.js";
import type { Outcome } from "../runners/runner.js";

const UNDER_A_CENT = 0.0095;

export const LIVE_NEEDS = {
  invocation: T.Invocation,
  signal: T.Signal,
  chosen: T.ChosenModel,
  gateway: T.ModelGateway,
  clock: T.Clock,
  random: T.Randomness,
  validator: T.Validator,
  mask: T.Mask,
  print: T.Print,
};

/** Tries the model for real, and reports what worked. It exits 1 unless the tool call did. */
export async function tryModel(deps: Resolved<typeof LIVE_NEEDS>): Outcome {
  const { invocation, signal, chosen, gateway, clock, random, validator, mask, print } = deps;
  if (chosen.choice === "keyless") return fault(NO_CREDENTIAL);
  const modelId = modelName(gateway.card);
  const maxCost = numberFlag(invocation, "max-cost") ?? UNDER_A_CENT;
  const effort = textFlag<"low">(invocation, "effort") ?? (gateway.card.thinking && "low");
  const check = await checkLive(gateway, { clock, random, validator, mask }, { maxCost, effort, signal });
  if (!check.ok) {
    const cents = Math.ceil(check.error * 100) / 100;
    return badUsage(
      `A check of ${modelId} could cost more than ${formatCost(maxCost)}. Pass --max-cost ${cents} to run it.`,
    );
  }

  const { requests, notices, spent, usedResult } = check.value;
  const replies = requests.flatMap(({ reply }) => (reply.ok ? reply.value : []));
  const rows = [
    ["Model", modelId],
    ["Endpoint", gateway.origin.slice(modelId.length + 1)],
    [
      "Window",
      `${gateway.card.contextWindow} tokens${gateway.card.guessed?.includes("contextWindow") ? ", a guess" : ""}`,
    ],
    ["Streaming", streaming(check.value)],
    ["Tools", tools(check.value, replies)],
    ["Thinking replay", thinkingReplay(check.value, replies)],
    ["Caching", caching(replies)],
    ["Spent", describeSpending(spent, gateway.card.price !== undefined)],
    ...notices.map((notice) => ["Notice", notice]),
    ...requests.flatMap(({ reply }, index) =>
      reply.ok ? [] : [["Refusal", `request ${index + 1}: ${withRemedy(reply.error, commandLineRemedy).message}`]],
    ),
  ];
  await print(mask.apply(columns(rows)));
  return usedResult ? 0 : 1;
}

function streaming({ requests }: LiveCheck): string {
  const answered = requests.filter(({ reply }) => reply.ok);
  if (answered.length === 0) return "failed: no reply came";
  return `works: ${count(
    answered.reduce((sum, { deltas }) => sum + deltas, 0),
    "piece",
  )} in ${count(answered.length, "request")}`;
}

function tools({ toolRan, usedResult, error }: LiveCheck, replies: readonly ModelReply[]): string {
  const last = replies.at(-1);
  if (usedResult) return "works: the model made the call, and used its result";
  if (!last) return "not tried";
  if (last.stop === "length") return "failed: the reply reached this check's small output limit. Raise --max-cost";
  if (toolRan)
    return replies.length > 1
      ? "failed: the model didn't use the call's result"
      : "failed: the call's result was refused";
  if (callsOf({ role: "assistant", blocks: last.blocks }).length > 0) return "failed: the model's call was not valid";
  const said = last.blocks.flatMap((block) => (block.kind === "text" ? block.text : [])).join("");
  return `failed: the model made no call, and said "${oneLine(said, 200)}"${error?.kind === "model_failed" ? ` (${error.message})` : ""}`;
}

function thinkingReplay({ requests }: LiveCheck, [first]: readonly ModelReply[]): string {
  const second = requests[1]?.reply;
  if (!first || !second) return "not tried";
  const isReplayed = first.blocks.some((block) =>
    block.kind === "thinking" ? block.signature || block.native : block.native?.thoughtSignature,
  );
  if (!isReplayed) return "not tried: the model gave no thinking to send back";
  return second.ok ? "works: its thinking was sent back, and taken" : "failed: the request that held it was refused";
}

function caching([, second]: readonly ModelReply[]): string {
  if (!second) return "not tried";
  if (!second.usage) return "unknown: the server reports no usage";
  const read = second.usage.cacheReadTokens;
  return read
    ? `works: ${read} tokens were read from the cache`
    : "not seen: this prompt may be too short to be cached";
}
