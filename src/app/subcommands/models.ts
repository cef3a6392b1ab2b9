import { columns } from "../../adapters/repl/columns.js";
import { describeCard } from "../../adapters/repl/describe-model.js";
import { modelName } from "../../domain/conversation/usage.js";
import { TOKENS } from "../container/tokens.js";
import { print } from "../runners/print.js";
import type { CommandHandler } from "../runners/runner.js";

const LEGEND =
  "Prices are US dollars per million tokens. provider/id names any model, listed or not, such as ollama/<name>.";

export const handle: CommandHandler = async (context) => {
  const models = context.container.get(TOKENS.Models);
  const rows = models.cards().map(async (card) => {
    const state = (await models.isUsable(card.provider)) ? "usable" : "not set up";
    const name = modelName(card);
    return [
      name,
      name === context.modelId ? `${state}, default` : state,
      describeCard(card),
      card.aliases?.join(", ") ?? "",
    ];
  });
  return print(
    context,
    `${columns([["MODEL", "STATE", "LIMIT AND PRICE", "ALIASES"], ...(await Promise.all(rows))])}\n\n${LEGEND}`,
  );
};
