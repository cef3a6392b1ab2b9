import type { Result } from "../../../ports/result.js";
import type { UndoOffer } from "../../../ports/undo.js";
import { describeUndoPreview, describeUndoResult } from "../describe-undo.js";
import type { Session } from "../session.js";
import type { SlashCommand } from "./command.js";

export const diff: SlashCommand = {
  name: "diff",
  summary: "Show what this conversation changed",
  async run(session, _args, { history }) {
    const text = await history.diff(session.runIds);
    session.say(text.ok ? text.value : text.error, text.ok ? "diff" : "info");
  },
};

export const undo: SlashCommand = {
  name: "undo",
  args: "[--yes]",
  summary: "Revert the last turn's changes to files, commands' too",
  run: async (session, args, { history }) => offerToRestore(session, "Undo", "Undone", await history.undo(), args),
};

export const redo: SlashCommand = {
  name: "redo",
  args: "[--yes]",
  summary: "Bring back what /undo reverted",
  run: async (session, args, { history }) => offerToRestore(session, "Redo", "Redone", await history.redo(), args),
};

async function offerToRestore(session: Session, verb: string, past: string, offer: Result<UndoOffer>, args: string) {
  if (!offer.ok) return session.say(offer.error);
  const preview = describeUndoPreview(offer.value);
  const agreed = args === "--yes";
  if (agreed || !session.attended) session.say(preview);
  if (!agreed && !session.attended) return session.say(`To go ahead: /${verb.toLowerCase()} --yes`);
  if (!agreed && !(await session.confirm(`${verb} these changes?`, preview, verb)))
    return session.say("No file was changed.");
  // Otherwise the model would build on files that are no longer as it left them.
  if (await restore(session, past, offer.value)) await session.agent.tell(`The user ran ${verb}:\n${preview}`);
}

export async function restore(session: Session, past: string, offer: UndoOffer): Promise<boolean> {
  const done = await offer.apply();
  session.say(done.ok ? describeUndoResult(past, done.value, offer) : done.error, done.ok ? "info" : "error");
  return done.ok;
}
