import { columns } from "../../adapters/repl/columns.js";
import { describeCard } from "../../adapters/repl/describe-cost.js";
import { modelName } from "../../domain/conversation/usage.js";
import { TOKENS as T } from "../container/tokens.js";
import { defineRunner } from "../runners/runner.js";

const LEGEND =
  "Prices are US dollars per million tokens. provider/id names any model, listed or not, such as ollama/<name>.";

const NEEDS = { models: T.Models, chosen: T.ChosenModel, print: T.Print };

export const runner = defineRunner(NEEDS, async ({ models, chosen, print }) => {
  const rows = models.cards().map(async (card) => {
    const name = modelName(card);
    const usable = (await models.isUsable(card.provider)) ? "usable" : "not set up";
    const state = name === modelName(chosen.card) ? `${usable}, default` : usable;
    return [name, state, describeCard(card), card.aliases?.join(", ") ?? ""];
  });
  const table = columns([["MODEL", "STATE", "LIMIT AND PRICE", "ALIASES"], ...(await Promise.all(rows))]);
  return print(`${table}\n\n${LEGEND}`);
});
