import type { RunError } from "../../ports/events.js";
import type { Usage } from "../../ports/message.js";
import type { Effort, ModelCard, ModelFailure, ModelGateway, ModelReply } from "../../ports/model.js";
import type { Result } from "../../ports/result.js";
import { costOf, totalTokens } from "../conversation/usage.js";
import { worstCaseCost } from "../model-call/output-limit.js";
import { fail, ok } from "../result.js";
import { toolBoxOf } from "../tools/compose.js";
import { defineTool } from "../tools/define-tool.js";
import { assembleAgent } from "./assemble.js";
import type { AgentPorts } from "./options.js";

/** Prompt sizes in tokens, each just over some provider's minimum for caching. The last needs no padding. */
const PROMPT_SIZES = [4400, 1300, 700];
const UNPRICED_PROMPT = 1300;
const OUTPUT_TOKENS = { least: 100, ample: 300, most: 2000 };
/** The first reply holds the thinking, so it gets most of the two replies' output budget. */
const FIRST_REPLY_SHARE = 0.7;
/** What the prompt and the tool take without padding. */
const OWN_TOKENS = 200;
/** About ten tokens. */
const PADDING = "This line is here to fill the cache.\n";
const PROMPT =
  "Think briefly: what is 17 times 23? Call get_password with that number, then reply with only the password.";

export interface CheckedRequest {
  /** How many pieces the reply arrived in. */
  readonly deltas: number;
  readonly reply: Result<ModelReply, ModelFailure>;
}

export interface LiveCheck {
  readonly requests: readonly CheckedRequest[];
  readonly toolRan: boolean;
  /** The answer held what only the tool's result could have told the model. */
  readonly usedResult: boolean;
  readonly notices: readonly string[];
  readonly spent: { readonly usage: Usage; readonly cost: number };
  readonly error?: RunError;
}

export interface LiveCheckOptions {
  /** US dollars. */
  readonly maxCost: number;
  readonly effort?: Effort;
  readonly signal: AbortSignal;
}

/**
 * Has a model make one call and use its result, through the real loop, with nothing of the user's in the prompt. It
 * fails, with the least that it could cost, if that is more than `maxCost`.
 */
export async function checkLive(
  gateway: ModelGateway,
  ports: AgentPorts,
  { maxCost, effort, signal }: LiveCheckOptions,
): Promise<Result<LiveCheck, number>> {
  await gateway.discoverLimits?.(signal);
  const { card } = gateway;
  const costAt = (prompt: number, output: number) =>
    (worstCaseCost(card, prompt, 0) ?? 0) + (costOf({ inputTokens: prompt, outputTokens: output }, card) ?? 0);
  const smallest = Math.min(...PROMPT_SIZES);
  const sizes = PROMPT_SIZES.filter((size) => size < card.contextWindow / 2 && (card.price || size <= UNPRICED_PROMPT));
  const promptSize = sizes.find((size) => costAt(size, OUTPUT_TOKENS.ample) <= maxCost) ?? smallest;
  if (costAt(promptSize, OUTPUT_TOKENS.least) > maxCost) return fail(costAt(promptSize, OUTPUT_TOKENS.ample));

  const requests: CheckedRequest[] = [];
  const model: ModelGateway = {
    card,
    origin: gateway.origin,
    async invoke(request, onDelta, stop) {
      const [first] = requests;
      const usage = first?.reply.ok ? first.reply.value.usage : undefined;
      const committed = usage
        ? (costOf(usage, card) ?? 0) + (costOf({ inputTokens: totalTokens(usage) + 50, outputTokens: 0 }, card) ?? 0)
        : costAt(promptSize, 0);
      const maxTokens = outputFor(card, (maxCost - committed) * (first ? 1 : FIRST_REPLY_SHARE));
      let deltas = 0;
      const counting: typeof onDelta = (delta) => {
        if (delta.kind !== "activity" && delta.kind !== "notice") deltas++;
        return onDelta(delta);
      };
      const reply = await gateway.invoke(
        { ...request, maxTokens: Math.min(maxTokens, request.maxTokens) },
        counting,
        stop,
      );
      requests.push({ deltas, reply });
      // The loop would repair some refusals, and this must report them.
      return reply.ok ? reply : fail({ ...reply.error, kind: "fatal" });
    },
  };

  const password = `pine-${ports.random.id().slice(-6)}`;
  let toolRan = false;
  const tool = defineTool({
    name: "get_password",
    description: "Gives the password for a number.",
    effect: "read",
    inputSchema: {
      type: "object",
      properties: { number: { type: "integer" } },
      required: ["number"],
      additionalProperties: false,
    },
    run() {
      toolRan = true;
      return { output: password };
    },
  });
  const padding = PADDING.repeat(promptSize === smallest ? 0 : (promptSize - OWN_TOKENS) / 10);
  const system = { override: `You are testing a connection.\n${padding}` };
  const agent = assembleAgent(ports, {
    model,
    system,
    toolBoxes: [toolBoxOf([tool])],
    effort,
    maxIterations: 2,
  });
  const notices: string[] = [];
  agent.subscribe((event) => void (event.kind === "notice" && notices.push(event.text)));
  const { answer, error } = await agent.submit(PROMPT, { signal });
  const { spent } = agent.conversation.state;
  await agent.close();
  return ok({ requests, toolRan, usedResult: answer.includes(password), notices, spent, error });
}

function outputFor({ price }: ModelCard, dollars: number): number {
  const affordable = price?.output ? Math.floor((dollars * 1_000_000) / price.output) : Infinity;
  return Math.max(Math.min(affordable, OUTPUT_TOKENS.most), 16);
}
