import { formatTokens } from "../../domain/text/amounts.js";
import type { RunEvent } from "../../ports/events.js";

const STRATEGIES = {
  prune: "dropping old tool output",
  summarise: "summarising",
  truncate: "dropping old steps, as no summary could be made",
};

export function describeCompaction({ strategy, tokensBefore, tokensAfter }: RunEvent & { kind: "compaction" }): string {
  return `Compacted by ${STRATEGIES[strategy]}: ${formatTokens(tokensBefore)} to ${formatTokens(tokensAfter)} tokens.`;
}
