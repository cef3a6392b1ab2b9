import type { ModelCard } from "../../ports/model.js";
import { formatTokens } from "./amounts.js";

export function describeCard({ contextWindow, price }: ModelCard): string {
  const rates = price ? `$${price.input} in, $${price.output} out` : "no known price";
  return `${formatTokens(contextWindow)} context, ${rates}`;
}
