import { previewRestoration, reportRestoration } from "../../adapters/repl/undo-dialogue.js";
import { unlessAborted } from "../../domain/abort.js";
import { TOKENS } from "../container/tokens.js";
import { print } from "../runners/print.js";
import type { CommandHandler } from "../runners/runner.js";

export const handle: CommandHandler = async (context) => {
  const { container, invocation, signal } = context;
  const [verb, past] = invocation.flags.redo ? ["Redo", "Redone"] : ["Undo", "Undone"];
  const history = container.get(TOKENS.Undo);
  const offer = await (invocation.flags.redo ? history.redo() : history.undo());
  if (!offer.ok) return { exitCode: 1, message: offer.error };
  await print(context, previewRestoration(offer.value));

  if (!invocation.flags.yes) {
    const view = await container.get(TOKENS.View)();
    const asked = view.ask?.({
      style: "confirm",
      title: `${verb} these changes?`,
      choices: [{ value: "yes", label: verb }],
    });
    if (!asked)
      return { exitCode: 1, message: "Nothing was changed, as there is nobody to ask. Pass --yes to go ahead." };
    if ((await unlessAborted(asked, signal)) !== "yes") return { exitCode: 1, message: "Nothing was changed." };
  }
  const done = await offer.value.apply();
  return done.ok
    ? print(context, reportRestoration(past, done.value, offer.value))
    : { exitCode: 1, message: done.error };
};
