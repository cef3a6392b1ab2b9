import { systemRandomness } from "../../../src/adapters/base/clock.js";
import { assembleAgent } from "../../../src/domain/agent/assemble.js";
import { toolBoxOf } from "../../../src/domain/tools/compose.js";
import { manualClock } from "../../support/manual-clock.js";
import { ProviderCache } from "./provider-cache.js";

/** The system prompt and tools of a coding agent. */
const PREFIX_TOKENS = 1700;
/** A larger output comes from several calls, since each result is capped. */
const MAX_RESULT_TOKENS = 8000;
const SUMMARY_TOKENS = 2000;
/** The session stays open this long after its last request, so that what is spent on nobody counts. */
const LINGER_MS = 7_200_000;

const textOf = (tokens) => "word ".repeat(Math.max(Math.round(tokens * 0.7), 1));

/** A row is `[seconds since the last request, context tokens, output tokens, tool tokens just added, the user spoke]`. */
function stepsOf(rows) {
  return rows.map(([secs, context, output, tool, user], index) => {
    const [, contextBefore, outputBefore] = rows[index - 1] ?? [];
    // What else the context grew by is the user's words and the agent's notes, which are never dropped.
    const words = index === 0 ? 100 : Math.max(context - contextBefore - outputBefore - tool, 0);
    return { pauseMs: secs * 1000, output, tool, words, isTurn: index === 0 || (user === 1 && tool === 0) };
  });
}

/**
 * Plays one conversation's shape through a real agent, and gives its final state. `recalled` is the share of dropped
 * output that the model reads again.
 */
export async function replay(rows, card, { recalled = 0, ...compaction }) {
  const steps = stepsOf(rows);
  const clock = manualClock();
  const cache = new ProviderCache(card, clock);
  let position = 0;
  let owed = 0;

  function nextReply() {
    const { output } = steps[position++];
    const next = steps[position];
    if (!next || next.isTurn) return { output, blocks: [{ kind: "text", text: textOf(output) }] };
    const blocks: object[] = [{ kind: "text", text: textOf(output + next.words) }];
    let left = next.tool + owed;
    owed = 0;
    do {
      const input = { tokens: Math.min(left, MAX_RESULT_TOKENS), pauseMs: blocks.length === 1 ? next.pauseMs : 0 };
      blocks.push({ kind: "tool_call", id: "", name: "work", input });
      left -= input.tokens;
    } while (left > 0);
    return { output, blocks };
  }

  async function invoke(request) {
    const aside = (output) => ({ output, blocks: [{ kind: "text", text: textOf(output) }] });
    const { output, blocks } = request.oneOff
      ? aside(SUMMARY_TOKENS)
      : request.maxTokens === 1
        ? aside(1)
        : nextReply();
    return { ok: true, value: { blocks, stop: "end", usage: { ...cache.count(request), outputTokens: output } } };
  }

  const run = ({ tokens, pauseMs }) => clock.advance(pauseMs).then(() => textOf(tokens));
  const work = { name: "work", description: "Works.", effect: "change", inputSchema: { type: "object" }, run };
  const validator = { violations: async () => ({ ok: true, value: [] }) };
  const agent = assembleAgent(
    { clock, random: systemRandomness, validator },
    {
      model: { card, origin: "replay", invoke },
      system: { override: textOf(PREFIX_TOKENS) },
      toolBoxes: [toolBoxOf([work])],
      maxIterations: steps.length,
      compaction,
    },
  );
  agent.subscribe((event) => {
    if (event.kind === "compaction") owed += Math.round(Math.max(event.tokensBefore - event.tokensAfter, 0) * recalled);
  });
  while (position < steps.length) {
    await clock.advance(steps[position].pauseMs);
    const { error } = await agent.submit(textOf(Math.min(steps[position].words, card.contextWindow / 4)));
    if (error) throw new Error(error.message);
  }
  await clock.advance(LINGER_MS);
  await agent.close();
  return agent.conversation.state;
}
