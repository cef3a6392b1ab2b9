import type { Spending } from "../../ports/conversation.js";
import { cacheShare, promptTokens } from "../agent/usage.js";
import { formatCost, formatTokens } from "./amounts.js";

/** Tokens, the share read from the cache, and the cost. */
export function describeSpending({ usage, cost }: Spending, priced: boolean): string {
  const cached = usage.cacheReadTokens ? ` (${Math.round(cacheShare(usage) * 100)}% from cache)` : "";
  const price = priced ? formatCost(cost) : `${cost > 0 ? `${formatCost(cost)} and some of ` : ""}no known price`;
  return `${formatTokens(promptTokens(usage))} tokens in${cached}, ${formatTokens(usage.outputTokens)} out, ${price}`;
}
