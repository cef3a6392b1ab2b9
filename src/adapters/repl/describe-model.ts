import { formatTokens } from "../../domain/text/amounts.js";
import type { ModelCard } from "../../ports/model.js";

export function describeCard({ contextWindow, price }: ModelCard): string {
  const rates = price ? `${formatRate(price.input)} in, ${formatRate(price.output)} out` : "no known price";
  return `${formatTokens(contextWindow)} context, ${rates}`;
}

/** Always with cents, and with finer digits where a price has them. */
function formatRate(usd: number): string {
  return `$${usd.toFixed(4).replace(/0?0$/, "")}`;
}
