import { cacheShare, promptTokens } from "../../domain/conversation/usage.js";
import { formatCost, formatTokens } from "../../domain/text/amounts.js";
import type { Spending } from "../../ports/conversation.js";
import type { ModelCard } from "../../ports/model.js";

export function describeCard({ contextWindow, price }: ModelCard): string {
  const rates = price ? `${formatRate(price.input)} in, ${formatRate(price.output)} out` : "no known price";
  return `${formatTokens(contextWindow)} context, ${rates}`;
}

/** Always with cents, and with finer digits where a price has them. */
function formatRate(usd: number): string {
  return `$${usd.toFixed(4).replace(/0?0$/, "")}`;
}

/** Tokens, the share read from the cache, and the cost. */
export function describeSpending({ usage, cost }: Spending, priced: boolean): string {
  const cached = usage.cacheReadTokens ? ` (${Math.round(cacheShare(usage) * 100)}% from cache)` : "";
  const price = priced ? formatCost(cost) : `${cost > 0 ? `${formatCost(cost)} and some of ` : ""}no known price`;
  return `${formatTokens(promptTokens(usage))} tokens in${cached}, ${formatTokens(usage.outputTokens)} out, ${price}`;
}
