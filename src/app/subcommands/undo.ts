import {
  describeTurns,
  describeUndoPreview,
  describeUndoResult,
  undoWording,
} from "../../adapters/repl/describe-undo.js";
import { unlessAborted } from "../../domain/abort.js";
import { TOKENS as T } from "../container/tokens.js";
import { defineRunner } from "../runners/runner.js";

const NEEDS = {
  invocation: T.Invocation,
  signal: T.Signal,
  history: T.Undo,
  loadView: T.View,
  print: T.Print,
  clock: T.Clock,
};

export const runner = defineRunner(NEEDS, async ({ invocation, signal, history, loadView, print, clock }) => {
  if (invocation.flags.list) {
    const turns = await history.list();
    return turns.ok ? print(describeTurns(turns.value, clock.now())) : { exitCode: 1, message: turns.error };
  }
  const choice = { to: invocation.flags.to as number | undefined };
  const direction = invocation.flags.redo ? "redo" : "undo";
  const { verb, past, title } = undoWording(direction);
  const offer = await history[direction](choice);
  if (!offer.ok) return { exitCode: 1, message: offer.error };
  await print(describeUndoPreview(offer.value));

  if (!invocation.flags.yes) {
    const view = await loadView();
    const asked = view.ask?.({ style: "confirm", title, choices: [{ value: "yes", label: verb }] });
    if (!asked)
      return { exitCode: 1, message: "Nothing was changed, as there is nobody to ask. Pass --yes to go ahead." };
    if ((await unlessAborted(asked, signal)) !== "yes") return { exitCode: 1, message: "Nothing was changed." };
  }
  const done = await offer.value.apply();
  return done.ok ? print(describeUndoResult(past, done.value, offer.value)) : { exitCode: 1, message: done.error };
});
